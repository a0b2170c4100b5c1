// A recording's tracepoints and switch records, on their way into the tables of events.
import { TOO_SHORT, type Cursor } from '@/lib/base/cursor';
import { formatList } from '@/lib/base/format';
import { SchedulerKind } from '@/lib/profile/event-kinds';
import { bareEventName } from '@/lib/profile/event-names';
import { isLinuxAtLeast } from '@/lib/profile/kernel-release';
import { NONE, type HostFacts, type Loss } from '@/lib/profile/profile';
import type { LinesOf } from '../linuxki/host-facts';
import { meaningOf } from '../tracepoints/meanings';
import {
  filtersCalls,
  isToldByTables,
  NO_TABLES,
  optionsOf,
  thinnedNote,
  untracedCpus,
  type PerfTables,
} from '../tracepoints/perf-choices';
import { RecordReader, type RecordLayout } from '../tracepoints/record-reader';
import { SchedulerRecord } from '../tracepoints/scheduler-log';
import { SwitchRecords } from '../tracepoints/switch-records';
import { TracepointEvents, type Span } from '../tracepoints/tracepoint-events';
import { Field, type EventAttributes } from './attributes';
import type { Clock } from './clock';
import type { PerfFile } from './header';
import type { ProcessHistory } from './process-history';
import { RecordType } from './records';
import { LARGEST_CPU, type Sample } from './sample';
import type { SideRecords } from './side-records';

/** Bits of a switch record's `misc`. The second came with Linux 4.17. */
const Switch = { IS_OUT: 1 << 13, WAS_PREEMPTED: 1 << 14 } as const;
const NEEDED_FIELDS = Field.TID | Field.TIME | Field.CPU | Field.RAW;
const { LOST, FORK, EXIT, SWITCH, SWITCH_ON_CPU } = RecordType;
const USED_RECORDS = new Set<number>([LOST, FORK, EXIT, SWITCH, SWITCH_ON_CPU]);

export class TraceReader {
  private readonly events = new TracepointEvents();
  private readonly records: RecordReader;
  private readonly layouts = new Map<EventAttributes, RecordLayout>();
  /** The bare names of the tracepoints that can be read, and of which every firing was kept. */
  private readonly recorded = new Set<string>();
  private readonly switches = new SwitchRecords();
  private readonly births: { timeNs: number; tid: number }[] = [];
  /** Inside a container, perf has other ids for threads than the kernel's tracepoints have. */
  private readonly kernelTids = new Map<number, number>();
  private readonly losses: Loss[] = [];
  /** By CPU: the time of its latest record. */
  private readonly latestNs = new Map<number, number>();
  private readonly notes: string[] = [];
  private hasFirings = false;

  constructor(
    private readonly file: PerfFile,
    private readonly clock: Clock,
    private readonly side: SideRecords,
    private readonly tasks: ProcessHistory,
  ) {
    this.records = new RecordReader(this.events, file.records.littleEndian);
    const [thinned, unreadable]: string[][] = [[], []];
    for (const event of file.events.sampling) {
      if (event.tracepointId === null) continue;
      const format = file.features.formats.get(event.tracepointId);
      if (format && event.name.startsWith('event ')) event.name = format.name;
      const name = format?.name ?? bareEventName(event.name);
      const meaning = meaningOf(name);
      // A tracepoint that was asked for twice fires twice.
      if (this.recorded.has(name)) continue;
      if (!keepsEveryFiring(event)) {
        if (meaning) thinned.push(name);
        continue;
      }
      const hasFields = (event.sampleType & NEEDED_FIELDS) === NEEDED_FIELDS;
      const layout = meaning && format && hasFields && this.records.layoutOf(format, meaning);
      if (layout) this.layouts.set(event, layout);
      if (layout || (format && !meaning)) this.recorded.add(name);
      else if (!format || !('call' in meaning!)) unreadable.push(name);
    }
    if (thinned.length > 0) this.notes.push(thinnedNote(thinned));
    if (unreadable.length > 0) {
      this.notes.push(
        `the fields of ${formatList(unreadable.slice(0, 3))}${unreadable.length > 3 ? ' and others' : ''} are missing or ` +
          'not described, so their records are only counted.',
      );
    }
  }

  get isEmpty(): boolean {
    return !this.hasFirings && this.switches.length === 0;
  }

  /** Whether the event's records need not be kept as samples too. */
  replaces(event: EventAttributes): boolean {
    return !(event.sampleType & (Field.CALLCHAIN | Field.READ)) && isToldByTables(event.name, this.recorded);
  }

  /** Takes every sample, also those of other events. `thread` is an index into the profile's threads. */
  readSample(
    event: EventAttributes,
    sample: Sample,
    body: Cursor,
    timeNs: number,
    thread: number,
    stack: number,
  ): void {
    if (this.layouts.size === 0 && !this.side.hasSwitches) return;
    const { records } = this;
    if (event.sampleType & Field.CPU) this.latestNs.set(sample.cpu, timeNs);
    const layout = this.layouts.get(event);
    if (!layout) return;
    const { origin } = records;
    origin.timeNs = timeNs;
    origin.cpu = sample.cpu;
    origin.stack = stack;
    const kernelTid = records.read(layout, body.bytes, sample.rawAt, sample.rawAt + sample.rawBytes);
    if (kernelTid === NONE) throw TOO_SHORT;
    this.hasFirings = true;
    // perf gives -1 for a thread that is gone, and 0 for one outside its container.
    if (sample.tid <= 0 && kernelTid !== 0) return;
    this.events.lives.noteThread(origin.id, thread, timeNs);
    if (kernelTid !== sample.tid) this.kernelTids.set(sample.tid, kernelTid);
  }

  /** Takes every record that is no sample. */
  readOther(type: number, misc: number, body: Cursor): void {
    if (!USED_RECORDS.has(type) || (this.layouts.size === 0 && !this.side.hasSwitches)) return;
    const trailer = this.file.events.trailerOf(body);
    const timeNs = trailer ? this.clock.timeAt(body, trailer.timeAt) : -Infinity;
    // perf makes up records for what was there before, and gives them no time.
    if (!trailer || timeNs < -this.clock.baseNs) return;
    if (trailer.cpu > LARGEST_CPU) throw TOO_SHORT;
    const { cpu } = trailer;
    const latestNs = this.latestNs.get(cpu) ?? -Infinity;
    if (cpu !== NONE) this.latestNs.set(cpu, timeNs);

    if (type === RecordType.LOST) {
      this.losses.push({ cpu, fromNs: Math.min(latestNs, timeNs), toNs: timeNs });
    } else if (type === RecordType.FORK || type === RecordType.EXIT) {
      body.skip(8);
      const tid = body.i32();
      if (type === RecordType.FORK) this.births.push({ timeNs, tid });
      else this.switches.noteExit(timeNs, cpu, tid);
    } else {
      const { pid, tid } = trailer;
      const isOut = (misc & Switch.IS_OUT) !== 0;
      if (type === RecordType.SWITCH_ON_CPU) body.skip(4);
      const nextTid = type === RecordType.SWITCH_ON_CPU && isOut ? body.i32() : NONE;
      const isPreempted = tid === 0 || (misc & Switch.WAS_PREEMPTED) !== 0;
      const kind = !isOut ? SchedulerRecord.SWITCH_IN : isPreempted ? SchedulerKind.PREEMPTED : SchedulerKind.SLEEP;
      const thread = tid < 0 ? NONE : this.tasks.threadAt(this.tasks.processAt(pid, tid, timeNs), tid, timeNs);
      this.switches.add(timeNs, cpu, tid, thread, kind, nextTid);
      this.events.noteBreak();
    }
  }

  /** `isCut`: the file broke off, so each CPU's records end at another time. */
  finish(sampled: Span, isCut: boolean, host: HostFacts, linesOf: LinesOf): PerfTables {
    const { events, tasks, kernelTids, side } = this;
    if (this.isEmpty) return { ...NO_TABLES, span: sampled, notes: this.notes };
    const { command } = this.file.features;
    // A cgroup is followed on whole CPUs, but only while one of its threads runs.
    const isPerTask = / (-G|--cgroup[ =])/.test(optionsOf(command)) || side.followsThreads;
    const idOf = (tid: number): number => events.lives.idOf(kernelTids.get(tid) ?? tid);
    for (const { timeNs, tid } of this.births) events.lives.noteBirth(idOf(tid), timeNs);
    if (events.switchSpans.size === 0 && side.hasSwitches && isLinuxAtLeast(host, 4, 17) === false) {
      this.notes.push(
        'this kernel marks no preemptions, so they count as sleep. Record with -e sched:sched_switch too.',
      );
    }
    const span = this.switches.writeTo(events, isPerTask ?? false, sampled, idOf);

    const { notes, ...tables } = events.finish({
      ...tasks.tables,
      startNs: span.fromNs,
      endNs: span.toNs,
      architecture: host.architecture,
      losses: [...this.lossesUntil(span.toNs, isCut), ...untracedCpus(command, host.cpuCount, span.fromNs, span.toNs)],
      lacksSomeCalls: filtersCalls(command),
      isPerTask,
      linesOf,
      addThread: (thread) => tasks.mentionedThread(thread, kernelTids.size === 0),
      widthOf: (thread) => tasks.widthOf(thread),
    });
    return { ...tables, span, notes: [...this.notes, ...notes] };
  }

  /** The kernel tells of a loss with a buffer's next record, so it never tells of one at the end. */
  private lossesUntil(toNs: number, isCut: boolean): Loss[] {
    const latestNs = this.latestNs.size > 0 ? this.latestNs : new Map([[0, -Infinity]]);
    // One whose record names no CPU can be of any.
    const told = this.losses.flatMap((loss) =>
      loss.cpu === NONE ? [...latestNs.keys()].map((cpu) => ({ ...loss, cpu })) : loss,
    );
    if (!isCut && this.side.lostSamples <= this.side.lostRecords) return told;
    return [...told, ...[...latestNs].map(([cpu, fromNs]) => ({ cpu, fromNs, toNs }))];
  }
}

/** With the period in each sample, the kernel writes one for each firing, whatever period was asked for. */
function keepsEveryFiring({ frequencyHz, period, sampleType }: EventAttributes): boolean {
  return frequencyHz === 0 && (period === 1 || (sampleType & Field.PERIOD) !== 0);
}
