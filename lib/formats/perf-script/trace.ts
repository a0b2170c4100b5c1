// The tracepoints and switch records in `perf script`'s text, on their way into the tables of events.
import { InterruptKind, SchedulerKind } from '@/lib/profile/event-kinds';
import { bareEventName } from '@/lib/profile/event-names';
import { NONE, type HostFacts } from '@/lib/profile/profile';
import { NAMED_CALLS } from '@/lib/profile/syscall-names';
import type { TaskTable } from '../common/task-table';
import { PrintedLosses, UNPAIRED_NOTE } from '../trace/printed-losses';
import { meaningOf, type Meaning } from '../tracepoints/meanings';
import {
  filtersCalls,
  isToldByTables,
  NO_TABLES,
  thinnedNote,
  untracedCpus,
  type PerfTables,
} from '../tracepoints/perf-choices';
import { SchedulerRecord } from '../tracepoints/scheduler-log';
import { SwitchRecords } from '../tracepoints/switch-records';
import { Origin, TracepointEvents, type Span } from '../tracepoints/tracepoint-events';
import { parseFiring, type Firing, type Task } from './firings';
import type { Runner } from './samples';

const SWITCH_RECORD = /PERF_RECORD_SWITCH(_CPU_WIDE)? +(IN|OUT)( preempt)?(?: +next pid\/tid: *-?\d+\/(-?\d{1,10}))?/;
const EXIT_RECORD = /PERF_RECORD_EXIT\(\d+:(\d{1,10})\)/;

/** Without an interrupt's exit, everything after its entry would seem to be part of it. */
const EXIT_OF: Record<number, string> = {
  [InterruptKind.HARD]: 'irq:irq_handler_exit',
  [InterruptKind.SOFT]: 'irq:softirq_exit',
};

const NO_ARCHITECTURE = 'its system calls have only numbers, since it names no architecture. Print it with --header.';
const NO_CONTEXT =
  'the text does not say which wakeups came from interrupts, so some are charged to the thread that was interrupted. ' +
  'Upload perf.data itself, which does.';

export class ScriptTrace {
  private readonly events = new TracepointEvents();
  private readonly origin = new Origin();
  private readonly switches = new SwitchRecords();
  private readonly losses = new PrintedLosses();
  /** By bare name. Null for an event that the tables cannot take. */
  private readonly meanings = new Map<string, Meaning | null>();
  /** The tracepoints that had a line which could be read. */
  private readonly recorded = new Set<string>();
  private readonly thinned: string[] = [];
  /** Inside a container, perf has other ids for threads than the kernel's tracepoints have. */
  private readonly kernelTids = new Map<number, number>();
  /** By CPU: the kernel's id of the thread on it, and a bit for each InterruptKind that is being handled. */
  private readonly runningTids = new Map<number, number>();
  private readonly openInterrupts = new Map<number, number>();
  /** The ids of threads that have returned from their last call, so that only an interrupt can wake for them. */
  private readonly inUserCode = new Set<number>();
  private followsThreads: boolean | undefined;
  private hasFirings = false;
  private hasNamedWakers = false;
  private hasRawCalls = false;
  private lacksFields = false;

  /** `comments` are the header's lines, which come before any event. */
  constructor(
    private readonly tasks: TaskTable,
    private readonly comments: string[],
  ) {}

  get isEmpty(): boolean {
    return !this.hasFirings && this.switches.length === 0;
  }

  /** Whether the event's lines need not be kept as samples too, if they have no call chains. */
  replaces(event: string): boolean {
    return !this.isEmpty && isToldByTables(event, this.recorded);
  }

  /** `text` follows the event's name. Undefined for an event that has no place in the tables. */
  parse(event: string, text: string): Firing | null | undefined {
    const name = bareEventName(event);
    if (!this.meanings.has(name)) this.meanings.set(name, this.usableMeaning(name));
    const meaning = this.meanings.get(name);
    if (meaning && text === '') this.lacksFields ||= !('call' in meaning && meaning.call);
    const firing = meaning ? parseFiring(meaning, text) : undefined;
    if (firing || !meaningOf(name)) this.recorded.add(name);
    return text === '' ? (firing ?? undefined) : firing;
  }

  /** Takes every tracepoint. `stack` is NONE without a call chain. */
  add(firing: Firing | undefined, runner: Runner, timeNs: number, stack: number): void {
    const { cpu, tid } = runner;
    if (cpu !== null) this.losses.noteRecord(timeNs, cpu);
    if (!firing) return;
    if (cpu === null || !runner.hasId) return void (this.lacksFields = true);
    const { events, origin } = this;
    if (firing.of === 'switch' && tid && tid !== firing.own.tid) this.kernelTids.set(tid, firing.own.tid);
    // perf has no id for a thread that is gone, and 0 for one outside its container.
    const kernelTid =
      firing.of === 'switch'
        ? firing.own.tid
        : tid
          ? (this.kernelTids.get(tid) ?? tid)
          : (this.runningTids.get(cpu) ?? tid);
    if (kernelTid === null) return;
    this.hasFirings = true;
    origin.timeNs = timeNs;
    origin.cpu = cpu;
    origin.stack = stack;
    origin.id = events.lives.idOf(kernelTid);
    origin.isInInterrupt = !!this.openInterrupts.get(cpu) || this.inUserCode.has(origin.id);
    if (tid || kernelTid === 0) events.lives.noteThread(origin.id, runner.thread, timeNs);
    this.fire(firing);
  }

  /** `text` is the rest of a line of `--show-switch-events`, `--show-lost-events` or `--show-task-events`. */
  addRecord(text: string, { cpu, tid, thread }: Runner, timeNs: number): void {
    if (cpu !== null && text.includes('_LOST lost')) this.losses.noteLoss(cpu);
    if (cpu !== null) this.losses.noteRecord(timeNs, cpu);
    const exited = EXIT_RECORD.exec(text)?.[1];
    if (exited) this.switches.noteExit(timeNs, cpu ?? NONE, Number(exited));
    const [, isOfCpu, side, wasPreempted, next = NONE] = SWITCH_RECORD.exec(text) ?? [];
    if (!side) return;
    const leaves = wasPreempted || tid === 0 ? SchedulerKind.PREEMPTED : SchedulerKind.SLEEP;
    this.followsThreads = !isOfCpu;
    this.switches.add(
      timeNs,
      cpu ?? NONE,
      tid ?? NONE,
      thread,
      side === 'IN' ? SchedulerRecord.SWITCH_IN : leaves,
      Number(next),
    );
    this.events.noteBreak();
  }

  finish(sampled: Span, host: HostFacts, command: string | undefined): PerfTables {
    const { events, tasks, losses } = this;
    const notes = this.thinned.length > 0 ? [thinnedNote(this.thinned)] : [];
    if (this.lacksFields) {
      notes.push('its tracepoints are only counted. Print them with the fields tid, cpu, time, event and trace.');
    }
    if (this.isEmpty) return { ...NO_TABLES, span: sampled, notes };
    const idOf = (tid: number): number => events.lives.idOf(this.kernelTids.get(tid) ?? tid);
    const span = this.switches.writeTo(events, this.followsThreads ?? false, sampled, idOf);
    const { fromNs, toNs } = span;

    const lacksSomeCalls = filtersCalls(command);
    const known = [...losses.announced(toNs), ...untracedCpus(command, host.cpuCount, fromNs, toNs)];
    const inferred = known.length > 0 || lacksSomeCalls ? [] : losses.inferred();
    const tables = events.finish({
      ...tasks.finish(),
      startNs: fromNs,
      endNs: toNs,
      architecture: host.architecture,
      losses: [...known, ...inferred],
      unseenCpus: losses.unseenCpus(fromNs, toNs),
      lacksSomeCalls,
      isPerTask: this.followsThreads,
      addThread: ({ tid, name }) => tasks.thread(tasks.process(tid, name), tid, name),
    });
    if (inferred.length > 0) notes.push(UNPAIRED_NOTE);
    if (this.hasRawCalls && !host.architecture) notes.push(NO_ARCHITECTURE);
    if (this.hasNamedWakers && tables.parts.tables?.scheduler) notes.push(NO_CONTEXT);
    return { ...tables, span, notes: [...notes, ...tables.notes] };
  }

  private usableMeaning(name: string): Meaning | null {
    const meaning = meaningOf(name);
    if (!meaning || !name.includes(':')) return null;
    const described = this.comments.find((line) => line.startsWith(`# event : name = ${name},`)) ?? '';
    const period = /sample_freq \} = (\d+)/.exec(described)?.[1] ?? '1';
    if (!/ freq = 1/.test(described) && (period === '1' || described.includes('PERIOD'))) return meaning;
    this.thinned.push(name);
    return null;
  }

  private fire(firing: Firing): void {
    const { events, origin, losses, openInterrupts } = this;
    const { timeNs, cpu, id } = origin;
    switch (firing.of) {
      case 'switch':
        this.runningTids.set(cpu, firing.next.tid);
        openInterrupts.delete(cpu);
        this.mentioned(firing.own);
        if (firing.kind === SchedulerKind.EXIT) this.inUserCode.delete(id);
        return events.addSwitch(origin, firing.kind, this.mentioned(firing.next));
      case 'wakeup':
        this.hasNamedWakers ||= !origin.isInInterrupt;
        losses.noteWakeupFor(firing.cpu);
        return events.addWakeup(origin, firing.record, this.mentioned(firing.woken));
      case 'call-entry':
        this.inUserCode.delete(id);
        if (firing.number < NAMED_CALLS) losses.noteEntry(timeNs, cpu, id);
        events.arguments.set(firing.values);
        return events.enterCall(origin, firing.number);
      case 'call-exit':
        if (firing.number < NAMED_CALLS) {
          this.hasRawCalls = true;
          if (this.recorded.has('raw_syscalls:sys_enter')) this.inUserCode.add(id);
          losses.noteExit(timeNs, id);
        }
        return events.exitCall(origin, firing.number, firing.result);
      case 'request':
        return events.addRequest(origin, firing.step, firing.device, firing.operation, firing.sector, firing.sectors);
      case 'interrupt-entry':
        if (this.recorded.has(EXIT_OF[firing.kind]))
          openInterrupts.set(cpu, (openInterrupts.get(cpu) ?? 0) | (1 << firing.kind));
        return events.enterInterrupt(origin, firing.kind, firing.number, firing.name);
      case 'interrupt-exit':
        openInterrupts.set(cpu, (openInterrupts.get(cpu) ?? 0) & ~(1 << firing.kind));
        return events.exitInterrupt(origin, firing.kind, firing.number);
    }
  }

  private mentioned({ tid, name }: Task): number {
    const { lives } = this.events;
    const id = lives.idOf(tid);
    lives.noteName(id, name, this.origin.timeNs);
    return id;
  }
}
