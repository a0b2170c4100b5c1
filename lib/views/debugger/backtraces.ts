import { append } from '@/lib/base/lists';
import type {
  Backtrace,
  DebuggerLog,
  DebuggerTool,
  Fault,
  GpuPosition,
  LaneMasks,
  LogMessage,
} from '@/lib/profile/debugger';
import { NONE } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import type { Filter, Query } from '@/lib/query/filter';
import { IndexedReport } from '@/lib/query/indexed-report';
import { PAGE_PARAMETERS, pageOf, type Page } from '@/lib/query/paging';
import { choiceParameter } from '@/lib/query/parameters';
import { select } from '@/lib/query/selection';
import { declareView } from '../view';
import { SIDES } from './describe';
import { describeFrame, type FrameDescription } from './frames';

export type Side = (typeof SIDES)[number];

export interface Lanes extends LaneMasks {
  activeCount: number;
  /** The lanes that hold a thread, else the wave's width, where the log shows either. */
  laneCount: number | null;
}

export interface GroupedThread {
  number: string | null;
  tid: number | null;
  /** Null on the GPU. */
  name: string | null;
  /** Counted from 1. */
  stop: number;
  /** The line of the log. */
  line: number;
  faulted: boolean;
  gpu: (Omit<GpuPosition, 'kernelFrame' | 'lanes'> & { lanes: Lanes | null }) | null;
}

/** Threads or waves with the same stack. */
export interface BacktraceGroup {
  side: Side;
  /** A thread counts once for each stop at which it had this stack. */
  threadCount: number;
  distinctThreads: number;
  /** The first 256, those that faulted first. Arguments are of the first. */
  threads: GroupedThread[];
  kernel: string | null;
  /** Leaf first. `level` is null for a stand-in for frames that the log leaves out. */
  frames: (FrameDescription & { level: number | null; arguments: string; faulting: boolean })[];
  ending: Backtrace['ending'];
  /** Where the fault was, if the thread had gone on from there when it was stopped. */
  faultElsewhere: FrameDescription | null;
}

export interface FaultDescription extends Pick<Fault, 'signal' | 'description' | 'line' | 'text'> {
  side: Side;
  at: FrameDescription | null;
  /** The backtrace's leaf, where that is a later instruction than `at`. */
  stoppedAt: FrameDescription | null;
  thread: GroupedThread | null;
  kernel: string | null;
}

export interface Backtraces extends Page<BacktraceGroup> {
  tool: DebuggerTool;
  side: Side;
  threadCounts: Record<Side, number>;
  /** How many times the program was stopped for a backtrace. */
  stops: number;
  areSnapshots: boolean;
  faults: FaultDescription[];
  /** The lines that findings rest on. Their text is empty behind a redacted link. */
  messages: LogMessage[];
}

const MOST_THREADS = 256;

function lanesOf(masks: LaneMasks): Lanes {
  const count = (hex: string): number => BigInt(`0x${hex}`).toString(2).replaceAll('0', '').length;
  return { ...masks, activeCount: count(masks.active), laneCount: masks.valid ? count(masks.valid) : masks.width };
}

function threadOf({ profile }: Report, log: DebuggerLog, row: number): GroupedThread {
  const { number, stop, line, gpu } = log.backtraces[row];
  const { tid, name } = profile.threads[profile.events[0].samples.thread[row]];
  const faulted = log.faults.some((fault) => fault.backtrace === row);
  const position = gpu && { ...gpu, kernelFrame: undefined, lanes: gpu.lanes ? lanesOf(gpu.lanes) : null };
  return { number, tid, name: gpu ? null : name || null, stop: stop + 1, line, faulted, gpu: position };
}

function kernelOf(report: Report, backtrace: Backtrace | undefined): string | null {
  const frame = backtrace?.gpu?.kernelFrame;
  const kernel = frame === undefined ? null : describeFrame(report, frame);
  return kernel && !kernel.unknown ? kernel.name : null;
}

function groupOf(report: Report, log: DebuggerLog, rows: number[]): BacktraceGroup {
  const fault = log.faults.find(({ backtrace }) => rows.includes(backtrace));
  const rank = (row: number): number => (row === fault?.backtrace ? -1 : Number(log.backtraces[row].number));
  const ordered = rows.toSorted((a, b) => rank(a) - rank(b));
  const first = log.backtraces[ordered[0]];
  const isElsewhere = fault && fault.frame !== NONE && fault.frame !== first.frames[0].frame;
  return {
    side: first.gpu ? 'gpu' : 'host',
    threadCount: rows.length,
    distinctThreads: new Set(rows.map((row) => report.profile.events[0].samples.thread[row])).size,
    threads: ordered.slice(0, MOST_THREADS).map((row) => threadOf(report, log, row)),
    kernel: kernelOf(report, first),
    frames: first.frames.map((frame, at) => ({
      ...describeFrame(report, frame.frame),
      ...frame,
      faulting: at === 0 && fault?.frame === frame.frame,
    })),
    ending: first.ending,
    faultElsewhere: isElsewhere ? describeFrame(report, fault.frame) : null,
  };
}

/** The selected backtraces, with identical ones together: those that faulted, then those with callers, the largest first. */
export function backtraceGroups(report: IndexedReport, log: DebuggerLog, filter: Filter): BacktraceGroup[] {
  const rowsByStack = new Map<string, number[]>();
  for (const row of select(report, filter).rows) {
    const key = log.backtraces[row].frames.map(({ frame }) => frame).join();
    append(rowsByStack, key, row);
  }
  const groups = [...rowsByStack.values()].map((rows) => groupOf(report, log, rows));
  const numberOf = ({ threads }: BacktraceGroup): number => Number(threads[0].number ?? 0);
  return groups.sort(
    (a, b) =>
      Number(b.threads[0].faulted) - Number(a.threads[0].faulted) ||
      Number(a.ending === 'top-frame-only') - Number(b.ending === 'top-frame-only') ||
      b.threadCount - a.threadCount ||
      numberOf(a) - numberOf(b),
  );
}

/** Whether whole stacks were taken at several stops without a fault, as by pstack in a loop. They are then samples. */
export function areSnapshots({ backtraces, faults }: DebuggerLog): boolean {
  const whole = backtraces.filter(({ ending }) => ending !== 'top-frame-only');
  return faults.length === 0 && whole.some(({ stop }) => stop !== whole[0].stop);
}

export function faultsOf(report: Report, log: DebuggerLog): FaultDescription[] {
  return log.faults.map(({ frame, backtrace: row, ...fault }) => {
    const backtrace = log.backtraces[row] as Backtrace | undefined;
    const leaf = backtrace?.frames[0].frame;
    return {
      ...fault,
      side: backtrace?.gpu || fault.signal.startsWith('CUDA') ? 'gpu' : 'host',
      at: frame === NONE ? null : describeFrame(report, frame),
      stoppedAt: frame === NONE || leaf === undefined || leaf === frame ? null : describeFrame(report, leaf),
      thread: backtrace ? threadOf(report, log, row) : null,
      kernel: kernelOf(report, backtrace),
    };
  });
}

/** Without `side`, that of the first fault, else the GPU's if there is one. */
const BACKTRACE_PARAMETERS = { ...PAGE_PARAMETERS, side: choiceParameter(SIDES) };

export const backtracesView = declareView(
  { parameters: BACKTRACE_PARAMETERS, needs: ['debugger'], tab: { id: 'backtraces', label: 'Backtraces' } },
  backtracesOf,
);

function backtracesOf(report: IndexedReport, query: Query<typeof BACKTRACE_PARAMETERS>): Backtraces {
  const log = report.profile.debugger!;
  const groups = backtraceGroups(report, log, query.filter);
  const faults = faultsOf(report, log);
  const count = (side: Side): number =>
    groups.reduce((sum, group) => sum + (group.side === side ? group.threadCount : 0), 0);
  const threadCounts = { host: count('host'), gpu: count('gpu') };
  const usual = faults.find((fault) => threadCounts[fault.side] > 0)?.side ?? (threadCounts.gpu > 0 ? 'gpu' : 'host');
  const side = query.side ?? usual;
  const ranks = new Map(groups.map((group, at) => [group, -at]));
  const page = pageOf(
    groups.filter((group) => group.side === side),
    query,
    {
      sorts: { rank: (group) => ranks.get(group)! },
      texts: ({ frames, threads }) => [
        ...frames.flatMap(({ name, file, object }) => [name, file, object]),
        ...threads.map(({ name }) => name),
      ],
    },
  );
  return {
    ...page,
    tool: log.tool,
    side,
    threadCounts,
    stops: (log.backtraces.at(-1)?.stop ?? -1) + 1,
    areSnapshots: areSnapshots(log),
    faults,
    messages: log.messages,
  };
}
