import { NONE, type SampledEvent } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { stateOfSample, unitOfEvent } from '../common/perf-conventions';
import { Field, type EventAttributes } from './attributes';
import { CallChains, isUserMode } from './call-chain';
import type { Clock } from './clock';
import { TOO_SHORT, type Cursor } from '@/lib/base/cursor';
import type { PerfFile } from './header';
import { joinAcrossCores, type JoinedEvent } from './joined-events';
import { Moments } from './moments';
import { RecordType } from './records';
import { LARGEST_CPU, Sample } from './sample';
import type { SideRecords } from './side-records';
import type { ProcessHistory } from './process-history';
import { TraceReader } from './trace-reader';
import { UserStacks } from './user-stacks';

interface EventTable {
  index: number;
  samples: SampleBuilder;
}

/** The second pass: turns sample records into rows. */
export class SampleReader {
  readonly tasks: ProcessHistory;
  readonly chains: CallChains;
  readonly userStacks: UserStacks;
  readonly trace: TraceReader;
  /** What each of `events()` was recorded as. */
  readonly joined: JoinedEvent[];
  /** Sample records, also those that only went into `trace`. */
  count = 0;
  firstTime = Infinity;
  lastTime = -Infinity;
  private readonly tables = new Map<EventAttributes, EventTable>();
  private readonly onlyTraced: Set<EventAttributes>;
  private readonly moments: Moments;
  private readonly sample = new Sample();
  /** The last value of each counter, by thread id (NONE where threads share it) and the counter's id. */
  private readonly counterTotals = new Map<number, Map<number, number>>();
  private recordNumber = 0;

  constructor(
    private readonly file: PerfFile,
    private readonly clock: Clock,
    side: SideRecords,
  ) {
    const { architecture } = file.features.host;
    this.tasks = side.tasks();
    this.trace = new TraceReader(file, clock, side, this.tasks);
    this.onlyTraced = new Set(file.events.sampling.filter((event) => this.trace.replaces(event)));
    this.joined = joinAcrossCores(file.events.sampling.filter((event) => !this.onlyTraced.has(event)));
    const bpfPrograms = side.bpfPrograms();
    this.moments = new Moments(this.tasks, bpfPrograms, side.changeOrders());
    this.chains = new CallChains(file.records.file, this.tasks, bpfPrograms, architecture === 'aarch64');
    this.userStacks = new UserStacks(this.chains, architecture);
  }

  read(type: number, misc: number, body: Cursor): void {
    this.recordNumber++;
    if (type !== RecordType.SAMPLE) return this.trace.readOther(type, misc, body);
    const { sample, chains } = this;
    const event = this.file.events.ofSample(body);
    if (!event || event.isDummy) throw TOO_SHORT;
    sample.read(body, misc, event);
    if (sample.cpu > LARGEST_CPU) throw TOO_SHORT;

    const time = sample.timeAt === NONE ? null : this.clock.timeAt(body, sample.timeAt);
    const timeNs = Math.max(time ?? 0, -this.clock.baseNs);
    if (time !== null) {
      if (timeNs < this.firstTime) this.firstTime = timeNs;
      if (timeNs > this.lastTime) this.lastTime = timeNs;
    }
    const moment = this.moments.at(sample, this.clock.orderOf(time, this.recordNumber));
    const { thread } = moment;
    this.count++;
    if (this.onlyTraced.has(event)) return this.trace.readSample(event, sample, body, timeNs, thread, NONE);
    const stack = chains.stackOf(body, sample, moment, this.userStacks.ipPosition(sample, event));
    this.trace.readSample(event, sample, body, timeNs, thread, sample.chainLength > 0 ? stack : NONE);
    const state = stateOfSample(!isUserMode(sample.mode), sample.tid);
    const canUnwind = sample.registersAt !== NONE && event.sampleType & Field.STACK_USER && !chains.hadUserFrames;

    const addRow = (of: EventAttributes, weight: number): void => {
      const { index, samples } = this.tableOf(of, event);
      const row = samples.add(state, stack, thread, timeNs, sample.cpu, weight);
      if (canUnwind) this.userStacks.save(body, sample, event, moment, index, row);
    };
    if (sample.counters.length === 0) return addRow(event, sample.period);
    // Where a leader samples for its group, each member weighs what it has counted since the last sample.
    for (const { id, value } of sample.counters) {
      const member = this.file.events.withId(id);
      const increase = this.increaseOf(event.isInherited ? sample.tid : NONE, id, value);
      if (member && !member.isDummy && !this.onlyTraced.has(member) && increase > 0) addRow(member, increase);
    }
  }

  /** In the order they were asked of perf. `startNs` is the time that becomes 0. */
  events(startNs: number): SampledEvent[] {
    return this.joined.map(({ name, parts: [event] }) => {
      const samples = this.tableOf(event, event).samples.finish(startNs);
      return { name, weightUnit: samples.weight && unitOfEvent(event.name), samples };
    });
  }

  private increaseOf(tid: number, id: number, value: number): number {
    let totals = this.counterTotals.get(tid);
    if (!totals) this.counterTotals.set(tid, (totals = new Map<number, number>()));
    const before = totals.get(id) ?? 0;
    totals.set(id, value);
    // A thread's counter falls only when a new thread has taken its id.
    return value < before && tid !== NONE ? value : value - before;
  }

  /** `sampler` is the event whose records hold the samples: the same, or the leader of its group. */
  private tableOf(event: EventAttributes, sampler: EventAttributes): EventTable {
    let table = this.tables.get(event);
    if (!table) {
      const { sampleType, period } = sampler;
      const samples = new SampleBuilder({
        time: (sampleType & Field.TIME) !== 0,
        cpu: (sampleType & Field.CPU) !== 0,
        weight: (sampleType & (Field.PERIOD | Field.READ)) !== 0 || period > 0,
      });
      table = { index: this.joined.findIndex(({ parts }) => parts.includes(event)), samples };
      for (const part of this.joined[table.index].parts) this.tables.set(part, table);
    }
    return table;
  }
}
