import type { Finding } from '@/lib/profile/finding';
import type { HostFacts, Recording, SpaceName, StateName } from '@/lib/profile/profile';
import type { Reason, Remedy } from '@/lib/profile/reasons';
import type { ObjectKind } from '@/lib/profile/report';
import type { KernelComparison } from './gpu/compare';

/** In place of a result that the input cannot feed: a sentence that says why. */
export interface Unavailable {
  unavailable: string;
}

export type StateValues = Record<StateName, number>;

/** What the values of a result count. Values are weights where samples have them, and otherwise samples. */
export interface Measure {
  /** `samples`, or a weight's unit such as `cycles`, `nanoseconds` or `bytes`. */
  unit: string;
  /** The value of all that the filter selects, without idle unless that is shown: the whole of every share. */
  total: number;
  /** The same with every state in it, idle too, whatever the filter's `state`. */
  all: number;
}

/** A function, or the frames without a name that share an object and a reason. */
export interface FunctionInfo {
  /** See `functionKey`. */
  key: string;
  name: string;
  space: SpaceName;
  object: string | null;
  objectKind: ObjectKind | null;
  /** Set for the frames of one reason; null for named functions and for a whole UNKNOWN bucket. */
  reason: Reason | null;
  unknown: boolean;
  unverified: boolean;
}

/** Query: `offset` (0), `limit` (200), `sort`, `order` (asc or desc), `search`, and `regex=1` to search by pattern. */
export interface Page<Row> {
  rows: Row[];
  offset: number;
  /** Rows on all pages. */
  rowCount: number;
}

export interface FunctionRow extends FunctionInfo {
  state: StateName;
  self: number;
  total: number;
  selfSamples: number;
  totalSamples: number;
  /** For an UNKNOWN row: what it is made of, largest first. */
  reasons?: UnknownRow[];
}

export interface UnknownRow extends FunctionRow {
  reason: Reason;
  remedy: Remedy;
}

/** `functions`. Sorts: self (the default), total, name, object, state. */
export interface FunctionsResult extends Page<FunctionRow> {
  measure: Measure;
}

/** A process, thread, container or object. */
export interface GroupRow {
  key: string;
  name: string;
  /** The query parameters that select it; null for objects, and where the format has no ids or names. */
  filter: Record<string, string> | null;
  /** The value that counts in shares. For an object, of the samples whose leaf is in it. */
  value: number;
  states: StateValues;
  /** The part of `value` whose leaf has a name. */
  named: number;
}

export interface ProcessRow extends GroupRow {
  pid: number | null;
  commandLine: string | null;
  user: string | null;
  container: string | null;
  /** Threads with samples. */
  threads: number;
}

export interface ThreadRow extends GroupRow {
  pid: number | null;
  tid: number | null;
  process: string;
}

export interface ContainerRow extends GroupRow {
  id: string | null;
  processes: number;
}

export interface ObjectRow extends GroupRow {
  /** Null for JIT code and for addresses in no known object. */
  object: string | null;
  kind: ObjectKind | null;
  space: SpaceName;
  /** Of the samples that have it anywhere in their stack. */
  total: number;
  unverified: boolean;
}

/** `processes`, `threads`, `containers`, `objects`. Sorts: value (the default), name, named, a state, pid, tid, total. */
export interface GroupsResult<Row> extends Page<Row> {
  measure: Measure;
}

/** Which views a report can feed. */
export interface Capabilities {
  samples: boolean;
  states: boolean;
  times: boolean;
  cpus: boolean;
  threads: boolean;
  containers: boolean;
  scheduler: boolean;
  inlined: boolean;
  lines: boolean;
  gpu: boolean;
  debugger: boolean;
}

/** `about`: what no filter changes, apart from `event`. */
export interface About {
  format: string;
  name: string;
  host: HostFacts;
  recording: Recording;
  warnings: string[];
  has: Capabilities;
  event: string;
  events: { name: string; samples: number; unit: string }[];
  /** Of the event, unfiltered. */
  heldSamples: number;
  /** What the duration, rate and number of CPUs imply; null where one is unknown. */
  impliedSamples: number | null;
}

export interface CpuRow extends StateValues {
  cpu: number;
  node: number | null;
}

export interface ReasonShare {
  state: StateName;
  reason: Reason;
  value: number;
  /** The largest objects, with the remedy of the first. */
  objects: string[];
  remedy: Remedy;
}

/** `overview`. */
export interface Overview extends About {
  measure: Measure;
  /** Selected samples, idle included. */
  samples: number;
  /** Idle included. */
  states: StateValues;
  /** Null where the format has no CPUs. */
  cpus: CpuRow[] | null;
  /** Parts of `measure.total`, by the leaf. `unverified` is a part of `named`. */
  naming: { named: number; unverified: number; unknown: StateValues; reasons: ReasonShare[] };
  topProcesses: ProcessRow[];
  topFunctions: FunctionRow[];
}

/** `stateSplit`: a part of the overview, for a chart that must not be narrowed by its own choice of state. */
export interface StateSplitResult extends Pick<Overview, 'measure' | 'states'> {
  unknown: StateValues;
}

/** `cpuSplit`: the same for the choice of CPUs. */
export type CpuSplitResult = Pick<Overview, 'measure' | 'cpus'>;

/** `findings`: of the whole report, whatever the filter, the most severe first. */
export interface FindingsResult {
  findings: Finding[];
}

/** `timeline`: always of the whole recording, so `from` and `to` are ignored. Query: `buckets` (at most; 240). */
export interface Timeline {
  unit: string;
  durationSeconds: number;
  /** The last bucket ends at `durationSeconds`, and may be shorter. */
  bucketSeconds: number;
  states: Record<StateName, number[]>;
}

/** `cpuHeatmap`: of the selected time. Query: `buckets` (at most; 120). */
export interface CpuHeatmap {
  unit: string;
  fromSeconds: number;
  bucketSeconds: number;
  /** By NUMA node, then CPU. A value for each bucket. */
  rows: { cpu: number; node: number | null; values: number[] }[];
  largest: number;
  /** The value of a CPU that is busy for a whole bucket, where the rate is known. */
  full: number | null;
}

/** `subsecondHeatmap`: of the whole recording, so `from` and `to` are ignored. Query: `rows` (at most; 50). */
export interface SubsecondHeatmap {
  unit: string;
  /** 1, unless the recording is too long for that. */
  columnSeconds: number;
  rowSeconds: number;
  /** `columns[c][r]` starts at `c * columnSeconds + r * rowSeconds`. */
  columns: number[][];
  largest: number;
}

/** What a node of a flame graph stands for. */
export type FlameLabel =
  | ({ kind: 'function'; inlined: boolean } & FunctionInfo)
  | { kind: 'root' | 'process' | 'thread' | 'container'; key: string; name: string };

/**
 * Columns with a row for each node, in depth-first order with siblings by name. Node 0 is the root. Values are exact;
 * nodes too narrow to see are left out, so `total - self` can exceed the children's sum until one zooms in.
 */
export interface FlameNodes {
  length: number;
  /** -1 for the root. */
  parent: number[];
  /** Index into `labels`. */
  label: number[];
  total: number[];
  /** In an inverted graph: the stacks that end, at their outermost caller, in this node. */
  self: number[];
  /** A frame of the report that this node stands for, for the address inspector; -1 for roots and groups. */
  frame: number[];
}

/**
 * `flame`. Query:
 * - `inverted=1`; `group` (process, thread or container); `inlined=0`; `collapse=1` for recursion
 * - `focus`: a function's key; `subtree`: a path from `encodePath`, of a graph that is not inverted
 * - `hide`: a function's key, and `hideObject`: an object's path; both can be repeated
 * - `zoom`: a path from `encodePath`; `search`, with `regex=1`; `nodes` (at most 50,000: without it, nodes
 *   narrower than half a pixel are left out too)
 */
export interface FlameGraph {
  measure: Measure;
  labels: FlameLabel[];
  nodes: FlameNodes & {
    /** Each node's total by state. States without any are absent, as are all in an off-CPU graph. */
    states: Partial<Record<StateName, number[]>>;
    /** In an off-CPU graph: the uninterruptible part of each node's total. */
    uninterruptible?: number[];
  };
  /** The node that `zoom` leads to, or the nearest to it; 0 without. Only its ancestors and descendants are sent. */
  zoom: number;
  /** Whether nodes were left out below `zoom`. If not, zooming in needs no further query. */
  pruned: boolean;
  /** `matched` is the exact value of the stacks that hold a match at or below the zoomed node. */
  search: { matched: number; labels: number[] } | null;
}

/** `flameByState`: a graph for each state with samples. Takes the query of `flame`. */
export interface FlameByState {
  graphs: { state: StateName; graph: FlameGraph }[];
}

/** `function`. Query: `function`, a key. Unavailable when the report has no such function. */
export interface FunctionDetail {
  measure: Measure;
  function: FunctionInfo & { mangledName: string | null; remedy: Remedy | null; frame: number };
  self: number;
  total: number;
  /** Of `total`. */
  states: StateValues;
  /** In both, node 1 is the function itself. They take `callersZoom` and `calleesZoom`. */
  callers: FlameGraph;
  callees: FlameGraph;
  /** The 100 with the largest total; null where the format has no threads. */
  threads: { pid: number | null; tid: number | null; name: string; self: number; total: number }[] | null;
  /** Of the samples that hold the function; null where the format has no times. */
  timeline: Timeline | null;
  /** The 100 hottest; empty without line information. */
  lines: { file: string; line: number; self: number; total: number; frame: number }[];
}

export interface ThreadTimes {
  runSeconds: number;
  runQueueSeconds: number;
  /** Ordinary and uninterruptible together. */
  sleepSeconds: number;
  uninterruptibleSeconds: number;
}

export interface WaitingRow extends ThreadTimes {
  pid: number | null;
  tid: number | null;
  name: string;
  process: string;
  switches: number;
  wakeups: number;
  /** Who woke it most: up to five. A waker without a tid is an interrupt. */
  wakers: { pid: number | null; tid: number | null; name: string; wakeups: number }[];
}

export interface SleepRow {
  /** Null for sleep outside a system call, as in kernel threads and page faults. */
  syscall: number | null;
  name: string;
  sleeps: number;
  sleepSeconds: number;
  uninterruptibleSeconds: number;
}

/**
 * `waiting`. Sorts: runSeconds (the default), runQueueSeconds, sleepSeconds, uninterruptibleSeconds, switches, wakeups,
 * name, pid, tid. `state` and `event` describe samples, and are ignored; `cpu` is the CPU that the thread ran on last.
 * `offCpuFlame` takes the query of `flame`, with `sleep` (ordinary or uninterruptible) and `syscall` (a name).
 */
export interface Waiting extends Page<WaitingRow> {
  totals: ThreadTimes;
  syscalls: SleepRow[];
}

/** Shares are in percent of each side's non-idle total. */
export interface ChangeRow extends FunctionInfo {
  state: StateName;
  before: number;
  after: number;
  delta: number;
  totalBefore: number;
  totalAfter: number;
  totalDelta: number;
  /** `delta` is no larger than chance would give with this many samples. */
  withinNoise: boolean;
}

export interface ComparedSide {
  name: string;
  hostname: string | null;
  /** Non-idle. */
  samples: number;
  measure: Measure;
  /** Percent. */
  namedShare: number;
}

/** A flame graph of both sides' stacks. `total` and `self` are the mean of the sides' shares, so what vanished shows. */
export interface DiffFlameGraph extends Omit<FlameGraph, 'nodes'> {
  /** `before` and `after` are each node's total in percent. `frame` is of the later side, or -1. */
  nodes: FlameNodes & { before: number[]; after: number[]; withinNoise: boolean[] };
}

/**
 * `compareView`. The filter holds for both sides; `before.from`, `after.pid` and the like hold for one. Takes the
 * queries of `flame` and of a page. Sorts: delta (the default), change (its size), before, after, totalDelta, name.
 */
export interface Comparison extends Page<ChangeRow> {
  before: ComparedSide;
  after: ComparedSide;
  /** In percent of all samples, idle included. */
  states: { state: StateName; before: number; after: number; delta: number; withinNoise: boolean }[];
  flame: DiffFlameGraph;
  /** Null unless a side is a GPU run. */
  kernels: KernelComparison | null;
  warnings: string[];
}
