import type { DebuggerLog } from './debugger';
import type { Doubt } from './doubts';
import type { EventTables } from './event-kinds';
import { isApartFromCpu, measuresCpuTime } from './event-names';
import type { GpuRun } from './gpu';
import type { HostCounters } from './host-counters';
import type { Device, Resource } from './resources';
import type { SavedStacks } from './saved-stacks';

/** In every index column: no parent, no stack, no such thing. */
export const NONE = -1;

export const STATE_NAMES = ['USER', 'SYS', 'INTR', 'IDLE'] as const;
export type StateName = (typeof STATE_NAMES)[number];
/** Values of a `state` column: indexes into STATE_NAMES. */
export const State = { USER: 0, SYS: 1, INTR: 2, IDLE: 3 } as const;

export const SPACE_NAMES = ['user', 'kernel', 'gpu'] as const;
export type SpaceName = (typeof SPACE_NAMES)[number];
/** Values of a `space` column: indexes into SPACE_NAMES. The space, never the state, picks the resolver. */
export const Space = { USER: 0, KERNEL: 1, GPU: 2 } as const;

export const FrameFlag = {
  /** The address follows a call, so it is looked up minus one. */
  RETURN_ADDRESS: 1,
  /** The input gave only a label. */
  NO_ADDRESS: 2,
} as const;

/** One capture as it was recorded: raw addresses, no names. */
export interface Profile {
  /** The importer's id, such as `linuxki` or `perf-data`. */
  format: string;
  /** What `--capture` takes, such as `shop1.1225_0900`. */
  name: string;
  host: HostFacts;
  hostCounters?: HostCounters;
  recording: Recording;
  warnings: string[];
  /** Never empty. Reports are of `defaultEvent`, unless the filter picks another. */
  events: SampledEvent[];
  /** The tool that took the samples, where its habits matter to repairs and remedies. */
  collector: 'linuxki' | null;
  stateRule: StateRule;
  stacks: StackTable;
  frames: FrameTable;
  labels: FrameLabel[];
  threads: Thread[];
  processes: Process[];
  addressSpaces: AddressSpace[];
  kernel: KernelLayout;
  /** What the trace logs besides samples, such as switches and wakeups. */
  tables: EventTables;
  /** The files, sockets and locks that system calls act on. */
  resources: Resource[];
  devices: Device[];
  savedStacks: SavedStacks | null;
  gpu: GpuRun | null;
  debugger: DebuggerLog | null;
}

/**
 * How far the `state` column can be trusted before symbols are applied.
 * - `logged`: logged by the collector, and corrected where its own timer frames hide user code.
 * - `from-stack`: USER, IDLE and SYS are set; SYS and IDLE become INTR where kernel names show interrupt handling.
 * - `recorded`: final.
 * - `unknown`: the format cannot tell, and every sample counts as USER.
 */
export type StateRule = 'logged' | 'from-stack' | 'recorded' | 'unknown';

/** What the capture says of the traced machine. Anything may be absent. */
export interface HostFacts {
  hostname?: string;
  kernelRelease?: string;
  /** The build text of `uname -v`. */
  kernelVersion?: string;
  /** As `uname -m` spells it. */
  architecture?: string;
  /** `ID`, `VERSION_ID` and `PRETTY_NAME` of os-release. */
  distribution?: { id: string; version: string; name: string };
  cpuModel?: string;
  cpuCount?: number;
  numaNodes?: { node: number; cpus: number[] }[];
  clockSource?: string;
  kernelCommandLine?: string;
}

export interface Recording {
  /** All times are nanoseconds from 0 to this. Null where the format has no times. */
  durationNs: number | null;
  /** Wall clock at time 0, in milliseconds since 1970. */
  startedAtMs?: number;
  /** CLOCK_MONOTONIC at time 0, where the samples were timed by it. Runtimes date their generated code by it too. */
  monotonicStartNs?: number;
  /** Samples a second on each CPU. */
  frequencyHz?: number;
  /** For how long samples were taken, where the collector logged other events before it began. */
  sampledNs?: number;
  /** For how long a command that the collector started ran, with or without samples. */
  commandNs?: number;
  /** Set where the collector was told to log only some of them. */
  limitedTo?: 'threads' | 'cpus';
  records?: number;
  lostRecords?: number;
  /** When each CPU's records are missing, in order of time. A CPU that was not traced has one from start to end. */
  losses?: Loss[];
  /** When calls that change memory layouts may have gone unlogged. Absent where the input logs no paths for them. */
  callGaps?: CallGap[];
  /** The collector's command line. */
  command?: string;
  comment?: string;
}

export interface Loss {
  cpu: number;
  fromNs: number;
  toNs: number;
}

export interface CallGap {
  fromNs: number;
  toNs: number;
  /** Set where it concerns only this process. */
  pid?: number;
}

export interface SampledEvent {
  /** Such as `hardclock`, `cycles` or `alloc_space`. */
  name: string;
  /** What a weight counts, such as `cycles`, `nanoseconds` or `bytes`; null without weights. */
  weightUnit: string | null;
  /** The input says that viewers are to open on this one. */
  isPreferred?: boolean;
  samples: SampleTable;
}

/** A row is one index into these columns. Rows are in no particular order; a column the format lacks is null. */
export interface SampleTable {
  length: number;
  state: Uint8Array;
  /** Index into `stacks`, or NONE. */
  stack: Int32Array;
  /** Index into `threads`. */
  thread: Int32Array;
  timeNs: Float64Array | null;
  cpu: Uint16Array | null;
  /** How many samples the row stands for, as in folded stacks. Null means one each. */
  count: Float64Array | null;
  /** The row's whole weight, such as perf's period. */
  weight: Amounts | null;
}

/** Half as wide where all are whole numbers that fit. */
export type Amounts = Uint32Array | Float64Array;

/** A stack is its leaf frame and the stack of its callers. A parent always has a lower index than its children. */
export interface StackTable {
  length: number;
  frame: Int32Array;
  parent: Int32Array;
}

/** Addresses are kept in halves: a double loses bits of every kernel address. */
export interface FrameTable {
  length: number;
  addressLow: Uint32Array;
  addressHigh: Uint32Array;
  space: Uint8Array;
  /** FrameFlag bits. */
  flags: Uint8Array;
  /** Index into `addressSpaces`; NONE for kernel frames and where there is no process. */
  addressSpace: Int32Array;
  /** Index into `labels`, or NONE. */
  label: Int32Array;
}

/** What the input itself says about a frame, where another tool has already been at it. */
export interface FrameLabel {
  /** Null for `[unknown]` and `??`. May be mangled. */
  name: string | null;
  /** A path, `vmlinux`, a module's name, or a pseudo-file such as `[vdso]`. */
  object: string | null;
  /** The address's distance from the start of `name`. */
  offset?: number;
  file?: string;
  line?: number;
  /** The frame is a call that was inlined into its parent frame. */
  inlined?: boolean;
  jit?: boolean;
  /** For generated code, whose addresses are reused: a CLOCK_MONOTONIC time at which this frame's code was there. */
  monotonicNs?: number;
  /** The tool that gave the name could not prove it. */
  unverified?: boolean;
  /** Of functions that share its code. */
  otherNames?: string[];
  /** Why it has no name, where the input says so: one of the reasons of ./reasons. */
  reason?: string;
  /**
   * Set when the frame's address is not a virtual address but already relative to `object`.
   * `load-offset` counts from where its first segment was loaded.
   */
  addressKind?: 'file-offset' | 'elf-address' | 'load-offset';
  /** Of `object`, where the input gives one without a mapping. */
  buildId?: string;
}

export interface Thread {
  /** 0 is the idle task. Null where the format has no threads. */
  tid: number | null;
  /** Empty when unknown. */
  name: string;
  /** Index into `processes`. */
  process: number;
}

export interface Process {
  pid: number | null;
  /** The short command name; empty when unknown. */
  name: string;
  commandLine?: string;
  user?: string;
  parentPid?: number;
  container?: { id: string; name: string };
}

/** A process's memory layout. Where that changes over time, the process has one for each layout. */
export interface AddressSpace {
  /** Index into `processes`. */
  process: number;
  /** Sorted and not overlapping. Null when the recording has none; a maps file may then supply them. */
  mappings: Mapping[] | null;
  /** Why these may not be the mappings of the time. */
  doubt?: Doubt;
  /** Why the process's own maps, taken after the trace, do not hold for it. `replaced`: by an exec, or a new process. */
  past?: 'exited' | 'replaced' | 'unloaded';
  /** Set where replay gave the mappings: the rows of `tables.syscalls`, and any maps, that they rest on. */
  basis?: { calls: number[]; mapsOfPid?: number };
}

export interface Mapping {
  start: bigint;
  end: bigint;
  offset: bigint;
  executable: boolean;
  /** Without " (deleted)"; empty for anonymous memory. */
  path: string;
  deleted?: boolean;
  /** `major:minor` in hex, as in /proc/PID/maps. */
  device?: string;
  inode?: string;
  /** Lower-case hex. */
  buildId?: string;
  /**
   * Set where the id was read from the path afterwards, not from the file as it was mapped.
   * `contested-path`: the recording shows that another file may have been there by then.
   */
  buildIdFrom?: 'path' | 'contested-path';
  /** When the recording first shows this file, which tells it from a later one with its inode number. */
  firstMappedNs?: number;
  /** `start` is the run-time address of the file's `.text`, as gdb lists libraries, and `offset` is unknown. */
  startsAtText?: boolean;
  /**
   * `start` and `end` only bound the program's code, and `offset` is unknown. Its own headers place it: at the addresses
   * that it was linked for, or so that its PT_GNU_RELRO, of this size in whole pages, starts at `end`.
   */
  bounds?: 'as-linked' | { relroBytes: number };
  /** The path is of another mount namespace than the host's. */
  isForeign?: boolean;
}

/** What the recording itself says of where the kernel was loaded. */
export interface KernelLayout {
  buildId?: string;
  /** A symbol whose run-time address is known, such as `_text`: it gives the KASLR slide. */
  anchor?: { symbol: string; address: bigint };
  modules: KernelModule[];
}

export interface KernelModule {
  name: string;
  size?: number;
  base?: bigint;
  buildId?: string;
  /** In the letters of /proc/modules, such as `OE`. */
  taint?: string;
  /** Set by naming: it was loaded, and no kallsyms or .ko at hand covers it. */
  lacksSymbols?: boolean;
}

export function frameAddress(frames: FrameTable, frame: number): bigint {
  return (BigInt(frames.addressHigh[frame]) << 32n) | BigInt(frames.addressLow[frame]);
}

/** The frames of a stack, leaf first. */
export function framesOfStack(stacks: StackTable, stack: number): number[] {
  const frames: number[] = [];
  for (let at = stack; at !== NONE; at = stacks.parent[at]) frames.push(stacks.frame[at]);
  return frames;
}

/** How fit an event is to open a report on. */
function rankOf({ name, isPreferred, samples }: SampledEvent): number {
  if (samples.length === 0) return 0;
  if (isPreferred) return 4;
  if (measuresCpuTime(name)) return 3;
  return isApartFromCpu(name) ? 1 : 2;
}

/** The event that a report is of when none is asked for. Of equally fit ones, the first with the most samples. */
export function defaultEvent({ events }: Pick<Profile, 'events'>): SampledEvent {
  return events.reduce((best, event) => {
    const lead = rankOf(event) - rankOf(best) || event.samples.length - best.samples.length;
    return lead > 0 ? event : best;
  });
}
