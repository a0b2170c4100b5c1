import { InputError } from '@/lib/base/errors';
import { splitByCore } from '@/lib/profile/event-names';
import { Space, type Profile, type SampledEvent } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { stateOfSample, unitOfEvent } from '../common/perf-conventions';
import { TaskTable } from '../common/task-table';
import type { Who } from './fields';
import { ScriptStacks } from './stacks';

/** Who ran, ready to store. */
export interface Runner {
  thread: number;
  process: number;
  /** Null also for a thread that is gone, which has -1. */
  tid: number | null;
  hasId: boolean;
  cpu: number | null;
  /** What its line said. */
  who: Who;
  /** Null without a process id. */
  program: Program | null;
}

/** A process for as long as its main thread keeps one name. */
interface Program {
  process: number;
  mainName: string | null;
  isReplaced: boolean;
}

export interface EventRows {
  name: string;
  /** Made for its first sample, with the columns that this has. */
  rows: SampleBuilder | null;
  /** Tracepoints fire in the kernel, so their samples are its even without a frame. */
  isTracepoint: boolean;
  hasChains: boolean;
}

/** A kernel has a few thousand tracepoints, and each event here takes a table. */
const MOST_EVENTS = 4096;

/** Collects the samples of `perf script`. */
export class ScriptSamples {
  readonly tasks = new TaskTable();
  readonly stacks = new ScriptStacks(this.tasks);
  private readonly events = new Map<string, EventRows>();
  private readonly programs = new Map<number, Program>();
  /** Times count from the first sample's second, which keeps nanoseconds exact in a double. */
  private baseSeconds: number | null = null;
  /** From the first sample to the last. */
  readonly span = { fromNs: Infinity, toNs: -Infinity };
  private sawState = false;

  constructor(private readonly file: string) {}

  runner(who: Who): Runner {
    const tid = who.tid !== null && who.tid >= 0 ? who.tid : null;
    const pid = who.pid !== null && who.pid >= 0 ? who.pid : null;
    // Without `-F +pid`, each thread has to stand for its process.
    const program = pid === null ? null : this.programOf(pid, who);
    const process = program?.process ?? this.tasks.process(tid, who.comm);
    const isIdle = who.tid === null && who.comm === 'swapper';
    return {
      thread: this.tasks.thread(process, tid, who.comm),
      process,
      tid: isIdle ? 0 : tid,
      hasId: who.tid !== null,
      cpu: who.cpu,
      who,
      program,
    };
  }

  /** Brings a runner that was kept from an earlier line up to date, in place. */
  current(runner: Runner): Runner {
    return runner.program?.isReplaced ? Object.assign(runner, this.runner(runner.who)) : runner;
  }

  event(given: string | null): EventRows {
    const name = given ?? 'samples';
    // One event, counted on each kind of a hybrid CPU's cores, has a name for each.
    const key = splitByCore(name)?.event ?? name;
    if (!this.events.has(key)) {
      if (this.events.size === MOST_EVENTS)
        throw new InputError(`${this.file}: more than ${MOST_EVENTS} different events.`);
      const isTracepoint = /^\w+:\w+$/.test(name) && !/:[ukhIGHpPSDWe]+$|^(sdt|probe)_/.test(name);
      this.events.set(key, { name, rows: null, isTracepoint, hasChains: false });
    }
    const event = this.events.get(key)!;
    if (event.name !== name) event.name = key;
    return event;
  }

  timeOf(seconds: number, nanoseconds: number): number {
    return (seconds - (this.baseSeconds ??= seconds)) * 1e9 + nanoseconds;
  }

  /** `period` is negative where there is none. */
  add(event: EventRows, runner: Runner, timeNs: number, period: number, stack: number, leafSpace: number | null): void {
    event.rows ??= new SampleBuilder({
      time: this.baseSeconds !== null,
      cpu: runner.cpu !== null,
      weight: period >= 0,
    });
    const { span } = this;
    if (timeNs < span.fromNs) span.fromNs = timeNs;
    if (timeNs > span.toNs) span.toNs = timeNs;
    const inKernel = leafSpace !== null ? leafSpace === Space.KERNEL : event.isTracepoint || runner.tid === 0;
    if (leafSpace !== null || event.isTracepoint) this.sawState = true;
    event.rows.add(
      stateOfSample(inKernel, runner.tid),
      stack,
      runner.thread,
      timeNs,
      runner.cpu ?? 0,
      period < 0 ? 1 : period,
    );
  }

  get hasTimes(): boolean {
    return this.baseSeconds !== null;
  }

  /** Events come in the order of their first samples. Those that `isReplaced` are left out unless they have call chains. */
  finish(
    startNs: number,
    isReplaced: (event: string) => boolean,
  ): Partial<Profile> & Pick<Profile, 'events' | 'stateRule'> {
    const events = [...this.events.values()].flatMap(({ name, rows, hasChains }): SampledEvent[] => {
      if (!hasChains && isReplaced(name)) return [];
      const samples = rows?.finish(startNs);
      return samples ? [{ name, weightUnit: samples.weight && unitOfEvent(name), samples }] : [];
    });
    return {
      events,
      stateRule: this.sawState ? 'from-stack' : 'unknown',
      ...this.stacks.builder.finish(),
      ...this.tasks.finish(),
    };
  }

  /** A process is named after its main thread, or until that shows, after another. A new name means an exec. */
  private programOf(pid: number, { tid, comm }: Who): Program {
    let program = this.programs.get(pid);
    if (!program || (tid === pid && program.mainName !== null && program.mainName !== comm)) {
      if (program) program.isReplaced = true;
      program = { process: this.tasks.process(pid, comm), mainName: null, isReplaced: false };
      this.programs.set(pid, program);
    }
    if (tid === pid) this.tasks.rename(program.process, (program.mainName = comm));
    return program;
  }
}
