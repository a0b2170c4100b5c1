import type { Backtrace, GpuPosition, LaneMasks } from '@/lib/profile/debugger';
import { AddressTables } from './address-tables';
import { agree, indexOfLevel, type PrintedFrame } from './frames';
import type { LogLine } from './lines';
import { defined, type ThreadFacts } from './threads';

/** One run of a program, with its own threads and addresses. A log may hold several. */
export class ProgramRun {
  readonly tables = new AddressTables();
  pid?: number;
  commandLine?: string;
  hasBacktraces = false;
  /** The debugger let it go on, so a later run with its id is the same process. */
  wasDetached = false;
  /** By the name of the file. */
  readonly buildIds = new Map<string, string>();
  private readonly threads = new Map<string, ThreadFacts>();

  constructor(public program?: string) {}

  /** The thread that the facts are about, which learns them. `sameAs` is a thread that they are known to be about. */
  thread(facts: ThreadFacts, sameAs?: ThreadFacts): ThreadFacts {
    const keysOf = ({ number, tid, waveId }: ThreadFacts): string[] =>
      [number && `number ${number}`, tid && `tid ${tid}`, waveId && `wave ${waveId}`].filter(
        (key) => typeof key === 'string',
      );
    const fits = (known: ThreadFacts | undefined): boolean =>
      known !== undefined &&
      (['number', 'tid', 'waveId'] as const).every((id) => (known[id] ?? facts[id]) === (facts[id] ?? known[id]));
    const thread = [...keysOf(facts).map((key) => this.threads.get(key)), sameAs].find(fits) ?? {};
    const learnt = { ...(fits(sameAs) && sameAs), ...defined(facts) };
    Object.assign(thread, learnt, learnt.gpu && { gpu: { ...thread.gpu, ...learnt.gpu } });
    for (const key of keysOf(thread)) this.threads.set(key, thread);
    return thread;
  }

  /** cuda-gdb gives GPU threads no numbers. */
  cudaThread(gpu: GpuPosition): ThreadFacts {
    const key = JSON.stringify(gpu);
    if (!this.threads.has(key)) this.threads.set(key, { gpu });
    return this.threads.get(key)!;
  }
}

/** The time from when the program stops until it goes on. */
export interface Stop {
  run: ProgramRun;
  /** By thread, or for CUDA by `multiprocessor:warp`. */
  lanes: Map<ThreadFacts | string, LaneMasks>;
  backtraces: Map<ThreadFacts, PrintedBacktrace[]>;
  /** The log shows how it came about, or commands that were typed at it. pstack prints only the stacks. */
  isAnnounced: boolean;
}

export interface PrintedBacktrace {
  stop: Stop;
  thread: ThreadFacts;
  line: number;
  frames: PrintedFrame[];
  ending: Backtrace['ending'];
}

export interface PrintedFault {
  stop: Stop;
  thread: ThreadFacts;
  signal: string;
  description: string;
  /** cuda-gdb's own word on where it happened. */
  place?: PrintedFrame;
  line: LogLine;
}

/** An address whose distance from the start of a GPU function the log gives. */
export interface Anchor {
  run: ProgramRun;
  name: string | null;
  address: bigint;
  offset: number;
}

/** All that was read from a log, before it becomes a profile. */
export interface Transcript {
  stops: Stop[];
  faults: PrintedFault[];
  anchors: Anchor[];
  architectures: Set<string>;
}

/** Keeps a backtrace, or merges it with the one that it repeats: a stop line, `info threads` and `bt` show one stack. */
export function record(backtrace: PrintedBacktrace): void {
  const { stop, thread, frames } = backtrace;
  stop.run.hasBacktraces = true;
  if (!stop.backtraces.has(thread)) stop.backtraces.set(thread, []);
  const earlier = stop.backtraces.get(thread)!;
  const repeated = earlier.at(-1);
  if (!repeated || !agree(repeated.frames, frames)) return void earlier.push(backtrace);

  const deepest = (each: PrintedBacktrace): number => each.frames.at(-1)!.level;
  if (deepest(backtrace) >= deepest(repeated) && backtrace.ending !== 'top-frame-only') {
    repeated.ending = backtrace.ending;
    repeated.line = backtrace.line;
  }
  for (const frame of frames) {
    const at = indexOfLevel(repeated.frames, frame.level);
    const other = repeated.frames.at(at);
    if (other?.level !== frame.level) repeated.frames.splice(at, 0, frame);
    else repeated.frames[at] = { ...other, ...defined(frame), address: frame.address ?? other.address };
  }
}
