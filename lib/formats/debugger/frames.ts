import { firstNotBefore } from '@/lib/base/sorted';
import type { Triple } from '@/lib/profile/debugger';

/** A frame as the debugger printed it. */
export interface PrintedFrame {
  level: number;
  address: bigint | null;
  /** Null for `??`, and for a frame filter's `???`. */
  name: string | null;
  arguments: string;
  file?: string;
  line?: number;
  /** What follows `from`: a library's path, or a GPU code object's URI. */
  object?: string;
  /** From where `object` was loaded, as systemd gives it. */
  objectOffset?: bigint;
  /** cuda-gdb's `<<<grid, block>>>`. */
  launch?: { gridSize: Triple; blockSize: Triple };
}

export const NUMBERED_FRAME = /^\\?#(\d+)\s+(?=\S)/;
/** amd-dbgapi prints its own stack on a fatal error, in a shape of its own. */
export const DEBUGGERS_OWN_FRAME = /^#\d+ 0x[\da-f]+ (?!in\b)/;
const PROGRAM_COUNTER = /^(?:0x([\da-f]{1,16})|<unavailable>)(?: \[PAC\])?\s+in\s+/i;
const PSEUDO_FRAME = /^<(?:signal handler called|function called from gdb|cross-architecture call)>$/;
const LAUNCH = /<<<\((\d+),\s?(\d+),\s?(\d+)\),\s?\((\d+),\s?(\d+),\s?(\d+)\)>>>$/;

/** A signature in a name has brackets too, but only the arguments open with `name=`. */
const NAMED_ARGUMENTS = /\s\(\s*(?:[\w$#.~]{0,200}(?:@entry)?=|\.\.\.\)|<(?:error|optimized) )/;
const NO_ARGUMENTS = /\s\(\)(?=$|\s+(?:at|from)\s)/;
const ARGUMENT_TOKEN = /"(?:[^"\\]|\\.)*(?:"|\\?$)|'(?:\\.\d{0,2}|[^'\\])'|[()]/gs;
/** Under a frame filter, gdb has `at` before a library too. */
const LOCATION = /^(?:\s+at\s+(\S.*?):(\d+)(?: in \S.*)?|\s+from\s+(\S.*)|\s+at\s+(\S.*))?$/s;
const LIBRARY = /\.so(?:\.[\w.-]{1,255})?(?: \(deleted\))?$|^(?:file|memory):\/\/|^system-supplied DSO/;

const LONGEST_ARGUMENTS = 400;

/** The index of the bracket that closes the one at `open`, or -1. Brackets in quoted values do not count. */
function closingBracket(text: string, open: number): number {
  let depth = 0;
  ARGUMENT_TOKEN.lastIndex = open;
  for (let token = ARGUMENT_TOKEN.exec(text); token; token = ARGUMENT_TOKEN.exec(text)) {
    if (token[0] === '(') depth++;
    else if (token[0] === ')' && --depth === 0) return token.index;
  }
  return -1;
}

/** Parses `[0xPC in ]NAME (ARGS)[ at FILE:LINE | from OBJECT]`. Null if it is anything else, or unfinished. */
export function parseFrameBody(body: string, level = 0): PrintedFrame | null {
  const counter = PROGRAM_COUNTER.exec(body);
  const address = counter?.[1] ? BigInt(`0x${counter[1]}`) : null;
  const rest = body.slice(counter?.[0].length ?? 0);
  // Under a frame filter, some releases of gdb print nothing at all for a name that it lacks.
  const text = counter && /^\(\)(?:$| at )/.test(rest) ? `?? ${rest}` : rest;
  if (PSEUDO_FRAME.test(text)) return { level, address, name: text, arguments: '' };

  const open = (NAMED_ARGUMENTS.exec(text) ?? NO_ARGUMENTS.exec(text))?.index;
  const close = open ? closingBracket(text, open) : -1;
  const location = close < 0 ? null : LOCATION.exec(text.slice(close + 1));
  if (!open || !location) return null;

  const launch = LAUNCH.exec(text.slice(0, open));
  const name = text.slice(0, launch?.index ?? open).trim();
  const values = text.slice(open + 2, close).trim();
  const [, file, line, from, at] = location;
  // Anything else after `at` is a source file whose line was wrapped or cut off.
  if (at && !LIBRARY.test(at)) return null;
  const frame: PrintedFrame = {
    level,
    address,
    name: /^\?{2,3}$/.test(name) ? null : name,
    arguments: values.length > LONGEST_ARGUMENTS ? `${values.slice(0, LONGEST_ARGUMENTS)}…` : values,
    file,
    line: file ? Number(line) : undefined,
    object: from ?? at,
  };
  if (launch) {
    const sizes = launch.slice(1).map(Number);
    frame.launch = { gridSize: sizes.slice(0, 3) as Triple, blockSize: sizes.slice(3) as Triple };
  }
  return frame;
}

/** Parses a backtrace's line, which begins with `#N`. */
export function parseFrame(text: string): PrintedFrame | null {
  const number = NUMBERED_FRAME.exec(text);
  return number && parseFrameBody(text.slice(number[0].length), Number(number[1]));
}

/** Gives frames at one address the same strings, of which thousands of threads would each keep their own. */
export class SharedPlaces {
  private readonly firstAt = new Map<bigint | string | null, PrintedFrame>();

  share(frame: PrintedFrame): void {
    const first = this.firstAt.get(frame.address ?? frame.name);
    if (!first) this.firstAt.set(frame.address ?? frame.name, frame);
    else if (isSamePlace(first, frame)) {
      frame.address = first.address;
      frame.name = first.name;
      frame.file = first.file;
      frame.object = first.object;
    }
  }
}

export function isSamePlace(a: PrintedFrame, b: PrintedFrame): boolean {
  return (
    a.address === b.address && a.name === b.name && a.file === b.file && a.line === b.line && a.object === b.object
  );
}

/** Whether the text opens as the line that shows where a thread has stopped does. */
export function startsWithCounter(text: string): boolean {
  return PROGRAM_COUNTER.test(text);
}

export function isCodeObjectUri(object: string | undefined): boolean {
  return /^(?:file|memory):\/\//.test(object ?? '');
}

/** Where a backtrace has the frame of this level, or would have it. After a stack overflow it has 100,000. */
export function indexOfLevel(frames: PrintedFrame[], level: number): number {
  return firstNotBefore(frames.length, (at) => frames[at].level < level);
}

/** Whether the frames that both backtraces have are the same, so that they are one stack printed twice. */
export function agree(a: PrintedFrame[], b: PrintedFrame[]): boolean {
  return b.every((frame) => {
    const other = a.at(indexOfLevel(a, frame.level));
    if (other?.level !== frame.level) return true;
    if (frame.address !== null && other.address !== null) return frame.address === other.address;
    return frame.name === other.name && frame.line === other.line;
  });
}
