// Perf maps spell Java's methods as the JVM does inside: `Lshop/Item;::price`, `Lshop/Item;.price(I)V`.

const CLASS = String.raw`[\w$]+(?:[/.][\w$]+)*`;
const METHOD = String.raw`(?<method>[\w$-]+|<(?:cl)?init>)(?<signature>\([\w$/[;:|)]*)?`;
const SPELLINGS = [
  // perf-map-agent, and perf's own JVMTI agent. FlameGraph turns the semicolon into a colon.
  String.raw`L(?<type>${CLASS})(?:;(?:::|\.)?|:::|:\.)${METHOD}`,
  // FlameGraph also drops the L.
  String.raw`(?<type>[a-z]\w*\/${CLASS})(?::::|:\.)${METHOD}`,
  // perf-map-agent's dottedclass.
  String.raw`(?<type>(?:[a-z]\w*[./])+[A-Z][\w$]*(?:[/.]\d\w*)?)(?:::|:::)${METHOD}`,
].map((source) => new RegExp(`^${source}$`));

const PRIMITIVES: Record<string, string> = {
  B: 'byte',
  C: 'char',
  D: 'double',
  F: 'float',
  I: 'int',
  J: 'long',
  S: 'short',
  Z: 'boolean',
};
const PARAMETER = /(\[*)(?:([BCDFIJSZ])|L([^;:|)]+)[;:|])/gy;

/** A hidden class, such as a lambda's, keeps the slash before its number, as in Java's own stack traces. */
function dotted(type: string): string {
  return type.replace(/\/(?!\d)/g, '.');
}

/** `(I[Ljava/lang/String;)V` is `(int, java.lang.String[])`. Maps cut long names, which leaves `(int, …)`. */
function parametersOf(signature: string): string {
  const matches = [...signature.slice(1).matchAll(PARAMETER)];
  const types = matches.map(
    ([, arrays, code, type]) => (PRIMITIVES[code] ?? dotted(type)) + '[]'.repeat(arrays.length),
  );
  const end = 1 + matches.reduce((length, [text]) => length + text.length, 0);
  return `(${[...types, ...(signature[end] === ')' ? [] : ['…'])].join(', ')})`;
}

/** The method as Java's programmers write it, or null where the symbol is not a Java method's. */
export function javaName(symbol: string): string | null {
  if (!/[;:]/.test(symbol)) return null;
  for (const spelling of SPELLINGS) {
    const { type, method, signature } = spelling.exec(symbol)?.groups ?? {};
    if (type) return `${dotted(type)}.${method}${signature ? parametersOf(signature) : ''}`;
  }
  return null;
}

/**
 * The method that a perf map's symbol is in, then those inlined into it; null where it names only one.
 * perf-map-agent writes `outer->middle->inner`, or `inner in outer`.
 */
export function inlinedJavaCalls(symbol: string, isGenerated: boolean): string[] | null {
  if (symbol.includes('->')) {
    const chain = symbol.split('->').filter(Boolean);
    const isChain = javaName(chain[0] ?? '') !== null || (isGenerated && !/\s|operator/.test(symbol));
    return isChain && chain.length > 1 ? chain : null;
  }
  const pair = symbol.includes(' in ') ? symbol.split(' in ') : [];
  return pair.length === 2 && pair.every(javaName) ? pair.reverse() : null;
}
