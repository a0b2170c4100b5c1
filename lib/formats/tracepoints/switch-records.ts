import { GrowingTable } from '@/lib/base/columns';
import { append } from '@/lib/base/lists';
import { SchedulerKind } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import { SchedulerRecord } from './scheduler-log';
import { Origin, type Span, type TracepointEvents } from './tracepoint-events';

/** What perf gives for the id of a thread that is already gone. */
const GONE = -1;
/** A later sleep is that of a new thread with the same id. */
const EXITING_NS = 1e9;
const NO_SPAN: Span = { fromNs: Infinity, toNs: -Infinity };

/**
 * The records of `perf record --switch-events`. A switch is two of them: one thread leaves, and then another arrives.
 * They wait here, because what they are good for depends on the rest of the recording.
 */
export class SwitchRecords {
  private readonly log = new GrowingTable({
    timeNs: new Float64Array(),
    cpu: new Int32Array(),
    tid: new Int32Array(),
    thread: new Int32Array(),
    kind: new Uint8Array(),
    nextTid: new Int32Array(),
  });
  /** By thread id: when a thread with it began to exit, and on which CPU. */
  private readonly exits = new Map<number, { timeNs: number; cpu: number }[]>();

  get length(): number {
    return this.log.length;
  }

  /**
   * `kind` is PREEMPTED, SLEEP or SWITCH_IN. `thread` is an index into the profile's threads. Only a recording of whole
   * CPUs says who comes next, and not all give a `cpu`.
   */
  add(timeNs: number, cpu: number, tid: number, thread: number, kind: number, nextTid = NONE): void {
    const row = this.log.addRow();
    const { columns } = this.log;
    columns.timeNs[row] = timeNs;
    columns.cpu[row] = cpu;
    columns.tid[row] = tid;
    columns.thread[row] = thread;
    columns.kind[row] = kind;
    columns.nextTid[row] = nextTid;
  }

  noteExit(timeNs: number, cpu: number, tid: number): void {
    append(this.exits, tid, { timeNs, cpu });
  }

  /** `idOf` numbers one of perf's thread ids as `ThreadLives` does. Returns `sampled`, widened to the records that count. */
  writeTo(events: TracepointEvents, isPerTask: boolean, sampled: Span, idOf: (tid: number) => number): Span {
    const { timeNs, cpu, tid, thread, kind, nextTid } = this.log.columns;
    // `sched_switch` tells of the same departures, with the state and the stack.
    const needsDepartures = events.switchSpans.size === 0;
    let { fromNs, toNs } = sampled;
    const origin = new Origin();
    const runningOn = new Map<number, number>();
    for (let row = 0; row < this.length; row++) {
      const own = tid[row] === GONE ? runningOn.get(cpu[row]) : tid[row];
      if (own === undefined) continue;
      // On whole CPUs, perf turns these records on well before the tracepoints, and off after them.
      const span = needsDepartures || isPerTask ? undefined : (events.switchSpans.get(cpu[row]) ?? NO_SPAN);
      if (span && (timeNs[row] < span.fromNs || timeNs[row] > span.toNs)) continue;
      [fromNs, toNs] = [Math.min(fromNs, timeNs[row]), Math.max(toNs, timeNs[row])];
      Object.assign(origin, { timeNs: timeNs[row], cpu: cpu[row], id: idOf(own) });
      if (tid[row] !== GONE) events.lives.noteThread(origin.id, thread[row], origin.timeNs);
      if (kind[row] === SchedulerRecord.SWITCH_IN) {
        runningOn.set(origin.cpu, own);
        events.addArrival(origin);
      } else if (needsDepartures) {
        const isLast = tid[row] === GONE || (kind[row] === SchedulerKind.SLEEP && this.isExiting(own, origin.timeNs));
        const next = nextTid[row] < 0 ? NONE : idOf(nextTid[row]);
        events.addSwitch(origin, isLast ? SchedulerKind.EXIT : kind[row], next);
      }
    }
    if (!isPerTask || (this.length === 0 && needsDepartures)) return { fromNs, toNs };
    // perf stops following a thread as it exits, before its last switch.
    for (const [exited, exits] of this.exits) {
      for (const exit of exits.filter((each) => each.timeNs >= fromNs)) {
        events.addSwitch({ ...origin, ...exit, id: idOf(exited) }, SchedulerKind.EXIT, NONE);
        toNs = Math.max(toNs, exit.timeNs);
      }
    }
    return { fromNs, toNs };
  }

  private isExiting(tid: number, nowNs: number): boolean {
    return this.exits.get(tid)?.some(({ timeNs }) => timeNs <= nowNs && nowNs < timeNs + EXITING_NS) ?? false;
  }
}
