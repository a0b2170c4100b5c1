/** The fields before the time. */
export interface Who {
  comm: string;
  pid: number | null;
  tid: number | null;
  cpu: number | null;
}

/** The fields after the time and period. */
export interface What {
  event: string | null;
  /** The sampled instruction, where there is no call chain. */
  frame: FrameText | null;
}

export interface FrameText {
  address: string;
  /** Null for `[unknown]`. */
  symbol: string | null;
  offset?: number;
  /** As perf wrote it. Null where that field is absent. */
  object: string | null;
  /** With `-F +dsoff`. */
  objectOffset?: string;
}

export interface SourceText {
  file?: string;
  line?: number;
  inlined: boolean;
}

/** A sample's first line in a layout without times. */
export interface UntimedLine extends Who, What {
  period: number;
}

const LARGEST_CPU = 0xffff;
const IDS = /^(-?\d{1,10})(?:\/(-?\d{1,10}))?$/;
const CPU = /^\[(-?\d+)\]$/;
/** An address in a sample's first line fills exactly sixteen columns. */
const ADDRESS_FIELD = /(?<= )(?=[ 0-9a-f]{15}[0-9a-f](?: |$)) {0,15}[0-9a-f]+(?![0-9a-f])(?<= [ 0-9a-f]{16})/g;

function lastWord(text: string): string {
  return text.slice(Math.max(text.lastIndexOf(' '), text.lastIndexOf('\t')) + 1);
}

function withoutLastWord(text: string): string {
  return text.slice(0, text.length - lastWord(text).length).trimEnd();
}

/** From the right, because a command's name can hold anything: `COMM PID/TID [CPU] MODE TIME-OF-DAY`. */
export function parseWho(text: string): Who {
  let rest = text
    .trim()
    .replace(/ ?\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[.,]\d+$/, '')
    .trimEnd();
  const beforeMode = lastWord(withoutLastWord(rest));
  if (/^[KUHGgMESp]{1,3}$/.test(lastWord(rest)) && (CPU.test(beforeMode) || IDS.test(beforeMode)))
    rest = withoutLastWord(rest);
  const cpuField = CPU.exec(lastWord(rest));
  if (cpuField) rest = withoutLastWord(rest);
  const ids = IDS.exec(lastWord(rest));
  if (ids) rest = withoutLastWord(rest);
  const cpu = Number(cpuField?.[1]);
  return {
    // perf writes `:TID` for a command that it does not know.
    comm: /^:-?\d+$/.test(rest) ? '' : rest,
    pid: ids?.[2] === undefined ? null : Number(ids[1]),
    tid: ids ? Number(ids[2] ?? ids[1]) : null,
    cpu: cpu >= 0 && cpu <= LARGEST_CPU ? cpu : null,
  };
}

/** Where the sampled address starts. A data address (`-F +addr`) looks the same, and comes before it. */
function findAddressField(text: string): number {
  let start = -1;
  for (const match of text.matchAll(ADDRESS_FIELD)) if (match[0].length === 16) start = match.index;
  return start;
}

export function parseWhat(text: string): What {
  const named = /^\s*(\S+):(?=\s|$)/.exec(text);
  const rest = text.slice(named?.[0].length ?? 0);
  const start = findAddressField(rest);
  const frame = parseFrame(rest.slice(Math.max(0, start)));
  // Where the columns were lost in pasting, only the object tells a frame from a tracepoint's arguments.
  return { event: named?.[1] ?? null, frame: start >= 0 || frame?.object ? frame : null };
}

export function parseUntimed(line: string): UntimedLine {
  const addressAt = findAddressField(line);
  const fields = addressAt < 0 ? line : line.slice(0, addressAt);
  const eventAt = fields.search(/(?<=^|\s)\S+:(\s|$)/);
  const whatAt = eventAt < 0 ? fields.length : eventAt;
  let who = line.slice(0, whatAt).trimEnd();
  const [word, before] = [lastWord(who), withoutLastWord(who)];
  const fillsPeriodColumns = who.length - before.length >= 10;
  const isPeriod =
    /^\d+$/.test(word) && (fillsPeriodColumns || (/(\]|\d\/\d+)$/.test(before) && parseWho(before).tid !== null));
  if (isPeriod) who = before;
  return { ...parseWho(who), ...parseWhat(` ${line.slice(whatAt)}`), period: isPeriod ? Number(word) : -1 };
}

/** Where the bracket opens that the text's last character closes, or -1. */
function findOpeningBracket(text: string): number {
  if (!text.endsWith(')')) return -1;
  for (let at = text.length - 1, depth = 0; at >= 0; at--) {
    if (text[at] === ')') depth++;
    else if (text[at] === '(' && --depth === 0) return at;
  }
  return -1;
}

/** `ADDRESS SYMBOL+0xOFFSET (OBJECT)`, in which all but the address may be absent. */
export function parseFrame(line: string): FrameText | null {
  const text = line.trim();
  const address = /^[0-9a-f]{1,16}(?=\s|$)/.exec(text)?.[0];
  if (address === undefined) return null;
  const frame: FrameText = { address, symbol: null, object: null };
  // Registers, instruction bytes and branches can follow the object.
  let rest = text.slice(address.length).replace(/(?<=\))\s+(ABI:\d|insn: |ilen: |0x[0-9a-f]+[/(]).*/, '');
  const bracket = findOpeningBracket(rest);
  const object = rest.slice(bracket + 1, -1);
  if (bracket > 0 && rest[bracket - 1] === ' ' && /^([/[.]|[^\s,*&]+$)/.test(object)) {
    frame.objectOffset = /\+0x([0-9a-f]{1,16})$/.exec(object)?.[1];
    frame.object = frame.objectOffset ? object.slice(0, -frame.objectOffset.length - 3) : object;
    rest = rest.slice(0, bracket);
  }
  rest = rest.trim();
  const offset = /\+0x([0-9a-f]{1,16})$/.exec(rest);
  // Some versions of perf print offsets that have wrapped around.
  if (offset && offset[1].length <= 8) frame.offset = parseInt(offset[1], 16);
  const symbol = offset ? rest.slice(0, offset.index) : rest;
  if (symbol !== '' && symbol !== '[unknown]') frame.symbol = symbol;
  return frame;
}

/** The line that `-F +srcline` adds under a frame: `FILE:LINE`, or `OBJECT[ADDRESS]` where there is none. */
export function parseSource(text: string): SourceText | null {
  const match =
    /^ {2}(?:(\S.*):(\d{1,9})(?: \(discriminator \d+\))?|\S.*\[[0-9a-f]+\]|\S+\+\d+|:0)( \(inlined\))?$/.exec(text);
  if (!match) return null;
  const inlined = match[3] !== undefined;
  return Number(match[2]) > 0 ? { file: match[1], line: Number(match[2]), inlined } : { inlined };
}
