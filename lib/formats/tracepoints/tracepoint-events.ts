import { formatCount, plural } from '@/lib/base/format';
import { SchedulerKind } from '@/lib/profile/event-kinds';
import { NONE, type Loss, type Profile, type Recording } from '@/lib/profile/profile';
import { NARROW_CALLS } from '@/lib/profile/syscall-names';
import { lossesFrom } from '../trace/printed-losses';
import { RequestStep } from '../trace/request-builder';
import { TraceEvents, type TraceFacts } from '../trace/trace-events';
import { CallNumbers, type CallScope } from './call-numbers';
import { SchedulerLog, SchedulerRecord, type SchedulerGaps } from './scheduler-log';
import { ThreadLives, type MentionedThread } from './thread-lives';

/** Where a tracepoint fired. A reader keeps one, and sets it for each record. */
export class Origin {
  timeNs = 0;
  cpu = 0;
  /** The running thread, as `ThreadLives.idOf` numbers it. */
  id = NONE;
  stack = NONE;
  isInInterrupt = false;
}

export type Span = Pick<Loss, 'fromNs' | 'toNs'>;

export interface TracepointFacts
  extends Pick<TraceFacts, 'threads' | 'processes' | 'startNs' | 'linesOf' | 'lacksSomeCalls'>, CallScope {
  /** In the records' own times, like `startNs`. */
  losses: Loss[];
  /** Undefined where the source does not say. */
  isPerTask: boolean | undefined;
  /** Given for a note about the CPUs that are lost from start to end. */
  endNs?: number;
  /** They count as losses unless only some threads were followed. */
  unseenCpus?: Loss[];
  /** Adds it to `threads`, and returns its index. */
  addThread(thread: MentionedThread): number;
}

export interface TracepointTables {
  parts: Partial<Pick<Profile, 'tables' | 'resources' | 'devices'>>;
  recording: Pick<Recording, 'losses' | 'limitedTo'>;
  /** What the tables lack. Each completes "FILE: ". */
  notes: string[];
}

const SECTOR_BYTES = 512;
/** Below this share of switches, arrivals that were not seen change no figure. */
const NOTABLE_SHARE = 0.01;

/** Takes the tracepoints of ftrace and perf. Those of one CPU must come in order of time. */
export class TracepointEvents {
  readonly lives = new ThreadLives();
  readonly scheduler = new SchedulerLog();
  private readonly events = new TraceEvents();
  /** A reader puts a call's arguments here before `enterCall`. */
  readonly arguments = this.events.calls.arguments;
  /** By CPU: the times of its first and last switch. */
  readonly switchSpans = new Map<number, Span>();
  private readonly requestSteps = new Set<number>();

  /** `kind` is a SchedulerKind, and `next` an id or NONE. */
  addSwitch({ timeNs, cpu, id, stack }: Origin, kind: number, next: number): void {
    // A filter on the tracepoint may have kept other switches out.
    this.noteBreak();
    const span = this.switchSpans.get(cpu);
    if (span) span.toNs = timeNs;
    else this.switchSpans.set(cpu, { fromNs: timeNs, toNs: timeNs });
    if (kind === SchedulerKind.EXIT) this.lives.noteExit(id, timeNs);
    this.scheduler.add(timeNs, cpu, id, stack, kind, next);
  }

  /** The thread got the CPU, by a record of `--switch-events`. */
  addArrival({ timeNs, cpu, id }: Origin): void {
    this.scheduler.add(timeNs, cpu, NONE, NONE, SchedulerRecord.SWITCH_IN, id);
  }

  /** `record` is a SchedulerRecord. */
  addWakeup({ timeNs, cpu, id, isInInterrupt }: Origin, record: number, woken: number): void {
    if (record === SchedulerRecord.BORN) this.lives.noteBirth(woken, timeNs);
    this.scheduler.add(timeNs, cpu, isInInterrupt ? NONE : id, NONE, record, woken);
  }

  /** `number` is one of `rawNumber` or `numberOfNamedCall`. */
  enterCall({ timeNs, cpu, id }: Origin, number: number): void {
    this.events.calls.enter(timeNs, cpu, id, number);
  }

  exitCall({ timeNs, cpu, id }: Origin, number: number, result: number): void {
    this.events.calls.exit(timeNs, cpu, id, number, result);
  }

  /** `step` is a RequestStep, `device` is `major << 20 | minor`, and `operation` a DiskOperation. */
  addRequest(origin: Origin, step: number, device: number, operation: number, sector: number, sectors: number): void {
    const { timeNs, cpu, id, isInInterrupt } = origin;
    this.requestSteps.add(step);
    // A request without data is issued at sector 0, and completes at sector -1.
    const place = sectors === 0 ? 0 : sector;
    const bytes = sectors * SECTOR_BYTES;
    this.events.requests.add(step, timeNs, cpu, isInInterrupt ? NONE : id, device, operation, place, bytes);
  }

  /** `kind` is an InterruptKind. */
  enterInterrupt({ timeNs, cpu, id }: Origin, kind: number, number: number, name?: string): void {
    const { interrupts } = this.events;
    interrupts.enter(timeNs, cpu, id, kind, number, name === undefined ? NONE : interrupts.nameIndex(name));
  }

  exitInterrupt({ timeNs, cpu }: Origin, kind: number, number: number): void {
    this.events.interrupts.exit(timeNs, cpu, kind, number);
  }

  /** Call where the next record need not follow the last one in time. */
  noteBreak(): void {
    this.events.calls.noteBreak();
  }

  finish(facts: TracepointFacts): TracepointTables {
    const { events, scheduler, requestSteps } = this;
    const { startNs, threads, addThread } = facts;
    const threadAt = (id: number, timeNs: number): number => this.lives.threadAt(id, timeNs, addThread);
    scheduler.close(threadAt);
    events.renumberThreads(threadAt);
    const isPerTask = facts.isPerTask ?? scheduler.looksPerTask(threads);
    const known = [...facts.losses, ...((!isPerTask && facts.unseenCpus) || [])];
    const gaps = scheduler.writeTo(events, { threads, isPerTask, losses: known });
    const notes = schedulerNotes(gaps, isPerTask);
    const untraced = known.filter(({ fromNs, toNs }) => fromNs === startNs && toNs === facts.endNs).length;
    if (untraced > 0 && facts.endNs !== undefined) {
      notes.push(
        `it has no records of ${plural(untraced, 'CPU')}. Calls and sleeps during which a thread could have run there are not counted.`,
      );
    }
    if (scheduler.lacksCpus)
      notes.push('its switches name no CPU, so all are shown on CPU 0. Record with --sample-cpu.');

    if (requestSteps.size > 0) {
      const hasBothEnds = requestSteps.has(RequestStep.ISSUE) && requestSteps.has(RequestStep.COMPLETE);
      if (isPerTask) notes.push('its block requests are left out: they complete in other threads. Record with -a.');
      else if (!hasBothEnds)
        notes.push('its block requests are left out: they need block_rq_issue and block_rq_complete.');
      if (isPerTask || !hasBothEnds) events.requests.clear();
    }

    const losses = lossesFrom(startNs, [...known, ...gaps.losses]);
    const numbers = new CallNumbers(facts);
    events.calls.settleNumbers((calls, rows) => numbers.settle(calls, rows));
    const parts = events.finish({ ...facts, losses, lacksSomeCalls: facts.lacksSomeCalls || numbers.lacksSomeCalls });
    if (numbers.unsure > 0) {
      notes.push(
        `${plural(numbers.unsure, 'system call')} have a number and no name. Nothing shows whether their programs are ` +
          '32-bit or 64-bit, and the two number their calls differently.',
      );
    }
    const recording = { ...(losses.length > 0 && { losses }), ...(isPerTask && { limitedTo: 'threads' as const }) };
    return { parts, recording, notes };
  }
}

/** For a call's number in `sys_enter` or `sys_exit`. Below -1 for one that no call has, such as an x32 program's. */
export function rawNumber(logged: number): number {
  return logged < NARROW_CALLS ? logged : -2;
}

function schedulerNotes({ losses, switches, unseenArrivals, hasWakeups }: SchedulerGaps, isPerTask: boolean): string[] {
  const notes: string[] = [];
  if (losses.length > 0) {
    notes.push(`switches are missing in ${plural(losses.length, 'place')}, so counts are low and some waits too long.`);
  }
  const lacksArrivals = unseenArrivals > switches * NOTABLE_SHARE;
  if (lacksArrivals) {
    notes.push(
      `for ${formatCount(unseenArrivals)} of ${plural(switches, 'switch', 'switches')}, it does not say when the thread had got its CPU. ` +
        `That time is unknown${hasWakeups ? ', or counts as running from the wakeup on' : ''}. ` +
        `Record with --switch-events${isPerTask ? ', or with -a' : ''}.`,
    );
  }
  if (switches > 0 && !hasWakeups) {
    notes.push(
      'it has no wakeups, so a sleep includes the wait for a CPU that follows it, and nothing says who ended it. ' +
        'Record with -e sched:sched_waking too.',
    );
  }
  return notes;
}
