// What other tools write where they have no name. Every reader of their names asks here first.
import type { FrameLabel } from '@/lib/profile/profile';
import { moduleOfPath } from './perf-conventions';

/** All that a placeholder says about its frame. */
export interface Placeholder {
  /** A path, a file's name, `vmlinux` or a module's name. */
  object?: string;
  address?: bigint;
  /** Absent for an address as it was in memory. */
  addressKind?: FrameLabel['addressKind'];
  inKernel?: boolean;
  jit?: boolean;
  /** What the tool means by it, and what to do, for a warning. */
  advice?: string;
}

const NO_NAME = String.raw`(?:\?{1,3}|n/a|\(nil\)|[[<(]?(?:[Uu]nknown|UNKNOWN|unresolved|redacted|no symbol)(?: function| symbol)?[\]>)]?)`;
const NO_OBJECT = new RegExp(`^(?:|${NO_NAME})$`);
const HEX = '[0-9a-fA-F]{1,16}';
/** Without `0x`, only the lengths of kernel addresses and of those where libraries and programs are loaded. */
const ADDRESS = `(?:0x(?<address>${HEX})|(?<bareAddress>(?:ffff|0000)[0-9a-f]{12}|[57][0-9a-f]{11}))`;
const BINARY_SUFFIX = /\.(so(\.[\w.-]+)?|ko(\.\w+)?|dylib|dll)( \(deleted\))?$/;
/** A method can be called `node` too, so these count only in a path or before an offset. */
const LIKELY_SUFFIX = /\.(exe|node|oat|odex|apk)$/;
const PROGRAM_PATH = /^\/(.*\/)?(s?bin|libexec|lib(32|64)?|opt)\/(.*\/)?[^/.]+(\.\d+)*( \(deleted\))?$/;
const PSEUDO_FILE = /^\[(vdso|vsyscall|heap|stack|anon[^\]]*)\]$/;
const KERNEL_IMAGE = /^\[?kernel\.kallsyms\]?$|^\[kernel\]$|(^|\/)vmlinux[^/]*$/;
const MAP_OR_ANONYMOUS = /^\/tmp\/perf-\d+\.map$|^\/\/anon$/;
const GENERATED_CODE = /(^|\/)perf-\d+\.map$|^\/\/anon$|^\[?anon\b|^\/?memfd:|^\[?JIT\b/;

const JAVA_STACK_LOST =
  'async-profiler could not walk some Java stacks. A newer version, with --cstack vm, walks more of them.';
const BPF_STACK_LOST = 'bcc had no room for some stacks. Run it again with a larger --stack-storage-size.';

interface Shape {
  /** Its groups: `object`; `address` or `bareAddress`; `offset`, which is of the kind that `offsetKind` says. */
  pattern: RegExp;
  offsetKind?: FrameLabel['addressKind'];
  /** A function's name has the same shape, so the object must look like a binary. */
  needsBinary?: boolean;
  facts?: Placeholder;
}

const shape = (source: string, rest: Omit<Shape, 'pattern'> = {}): Shape => ({
  pattern: new RegExp(`^(?:${source})$`),
  ...rest,
});

/** The first that fits decides. */
const SHAPES: Shape[] = [
  shape(`|${NO_NAME}|<unwind failure>|stack information lost`),
  shape(String.raw`[[<]?${ADDRESS}[\]>]?`),
  // py-spy, simpleperf and bpftrace; bcc has square brackets.
  shape(String.raw`(?:${ADDRESS}|${NO_NAME}) (?:\((?<object>.*?)(?::\d+)?\)|\[(?<bracketed>.*)\])`),
  // simpleperf.
  shape(String.raw`\*?(?<object>\S.*)\[\+(?<offset>${HEX})\]`, { offsetKind: 'elf-address' }),
  // glibc's backtrace().
  shape(String.raw`(?<object>[^\s()]+)\(\+0x(?<offset>${HEX})\)(?: ?\[0x${HEX}\])?`, { offsetKind: 'load-offset' }),
  // Sanitizers, systemd, the JVM's crash log and Windows tools.
  shape(String.raw`\(?(?<object>[^\s()]+) \+ 0x(?<offset>${HEX})\)?`, { offsetKind: 'load-offset' }),
  shape(String.raw`\(?(?<object>[^()]+)\+0x(?<offset>${HEX})\)?`, { offsetKind: 'load-offset', needsBinary: true }),
  shape(String.raw`\[(?<object>[^\s+]\S*)\+0x(?<offset>${HEX})\]`, { offsetKind: 'load-offset' }),
  // DTrace, and async-profiler with --lib.
  shape(`(?<object>[^\\s\`!]+)[\`!](?:${ADDRESS}|${NO_NAME})`),
  // FlameGraph with --addrs, which repeats perf's offset in the file.
  shape(String.raw`\[(?<object>\S+) <(?<offset>${HEX})>\]`, { offsetKind: 'file-offset' }),
  shape(String.raw`\[Missed Kernel Stack\]`, { facts: { inKernel: true, advice: BPF_STACK_LOST } }),
  shape(String.raw`\[Missed User Stack\](?: -?\d+)?`, { facts: { advice: BPF_STACK_LOST } }),
  shape(String.raw`\[(?:unknown_\w+|not_walkable_\w+|break_\w+|unexpected_state)\]`, {
    facts: { advice: JAVA_STACK_LOST },
  }),
  shape(String.raw`\[(?:no_Java_frame|no_class_load|GC_active|safepoint|deopt(?:imization)?|skipped|thread_exit)\]`),
  shape(String.raw`\[(?:truncated|storage_overflow|frame_buffer_overflow)\]`),
  // async-profiler writes the library where it has no symbol.
  shape('(?<object>[^\\s`!]+|/.*)', { needsBinary: true }),
  // So does FlameGraph, in brackets. async-profiler has its CPUs and scheduling policies in them.
  shape(String.raw`\[(?!CPU-\d|SCHED_)(?<object>\[[\w.:-]+\]|[\w.+:-]+)\]`),
];

/** Most names have none of these, and need not be tried against the table. */
const MAY_BE_ONE = /^$|[?[<(/.]|0x|^n\/a|^[Uu]n|^UNK|^[0-9a-f]{12}|^stack |^vmlinux|^redacted|^no symbol/;
/** No placeholder is longer than a path, and some patterns would be slow on a long name. */
const LONGEST = 1024;

function isBinary(object: string, hasOffset: boolean): boolean {
  if (LIKELY_SUFFIX.test(object)) return hasOffset || object.startsWith('/');
  return [BINARY_SUFFIX, PROGRAM_PATH, PSEUDO_FILE, KERNEL_IMAGE, MAP_OR_ANONYMOUS].some((kind) => kind.test(object));
}

/** What an object's name, as a tool printed it, says of a frame in it. */
export function placeOfObject(printed: string): Placeholder {
  if (NO_OBJECT.test(printed)) return {};
  if (KERNEL_IMAGE.test(printed)) return { object: 'vmlinux', inKernel: true };
  if (GENERATED_CODE.test(printed)) return { jit: true };
  const module = moduleOfPath(printed) ?? (PSEUDO_FILE.test(printed) ? null : /^\[([\w-]+)\]$/.exec(printed)?.[1]);
  return module ? { object: module, inKernel: true } : { object: printed };
}

/** Null for a name. `program` is the name of the program that ran, if known: `app+0x1e10` is then no function. */
export function parsePlaceholder(text: string, program?: string): Placeholder | null {
  if (text.length > LONGEST || !MAY_BE_ONE.test(text)) return null;
  for (const { pattern, offsetKind, needsBinary, facts } of SHAPES) {
    const match = pattern.exec(text);
    if (!match) continue;
    const { bracketed, object = bracketed ?? '', bareAddress, address = bareAddress, offset } = match.groups ?? {};
    if (needsBinary && !isBinary(object, offset !== undefined) && !(offset && object === program)) continue;
    const place = { ...placeOfObject(bracketed === 'kernel' ? '[kernel]' : object), ...facts };
    const number = address ?? offset;
    if (number === undefined) return place;
    const value = BigInt(`0x${number}`);
    // An offset needs an object to count from, and is never as large as an address in memory.
    const isOffset = offset !== undefined && place.object !== undefined && !place.inKernel && value < 2n ** 32n;
    return { ...place, address: value, addressKind: isOffset ? offsetKind : undefined };
  }
  return null;
}

/** bcc parts kernel from user frames with one of these, and a sleeper's frames from its waker's. */
export function isDivider(text: string): boolean {
  return text === '-' || text === '--';
}
