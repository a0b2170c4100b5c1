/** A class as the JVM spells it, and the semicolon that ends it. */
const CLASS = String.raw`L[\w$/.]+;`;
const TYPE = String.raw`\[*(?:[BCDFIJSZV]|${CLASS})`;
const METHOD = String.raw`[\w$<>-]+`;
/** A return type counts only where it is whole: perf maps cut long names anywhere. */
const SIGNATURE = String.raw`\((?:${TYPE})*\)(?:${TYPE}(?=$|;|->|_\[| in ))?`;
const CUT_SIGNATURE = String.raw`\((?:\[*[BCDFIJSZ]|\[*${CLASS}(?=[[BCDFIJSZ]*L[a-z]+\/)(?!${CLASS}(?:::|\.)))*`;
const JAVA_METHOD = String.raw`(?<=^|;|->| in )${CLASS}(?:(?:::|\.)[\w$<]+>?(?:${SIGNATURE}|${CUT_SIGNATURE})?|${METHOD}${SIGNATURE})`;
const RUST_ARRAY_LENGTH = String.raw`; \w+\]`;
const HOLDS_SEMICOLONS = new RegExp(`${JAVA_METHOD}|${RUST_ARRAY_LENGTH}`, 'g');
const MAY_HOLD_SEMICOLONS = /;[:. ]|\(L|\(\)|\([[BCDFIJSZ]+[L)]/;

/** Splits at the semicolons that part frames. Tools that do not tidy names leave others, as in `Lshop/Item;::price`. */
export function splitFrames(stack: string): string[] {
  if (!MAY_HOLD_SEMICOLONS.test(stack)) return stack.split(';');
  // A line has no line feed, so one can stand in.
  const marked = stack.replace(HOLDS_SEMICOLONS, (name) => name.replaceAll(';', '\n'));
  return marked.split(';').map((frame) => frame.replaceAll('\n', ';'));
}
