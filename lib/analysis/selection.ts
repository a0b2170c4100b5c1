import { UsageError } from '@/lib/base/errors';
import { formatList } from '@/lib/base/format';
import { defaultEvent, State } from '@/lib/profile/profile';
import type { Profile, SampledEvent, SampleTable } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { createCache } from './cache';
import { cellsOf, type Cells, type WeighedRows } from './cells';
import { showsIdle, type Filter } from './filter';
import type { Measure, StateValues } from './results';
import { checkFilter, markStates, scanRows, type BlockVisitor } from './rows';
import { STATE_COUNT, stateValues, sumOf, sumStates } from './state-sums';
import { keepStates, tallySamples, type Tallies } from './tallies';

const selections = createCache<Selection>(4);
const talliesOfReport = createCache<Tallies>(4);

/** The samples that pass a filter. Idle ones are among them, and in the tallies, even when they are not shown. */
export class Selection implements WeighedRows {
  readonly samples: SampleTable;
  /** A column of `samples`. Null means one each. */
  readonly values: Float64Array | null;
  readonly shownStates: number;
  private readonly stateMarks: Uint8Array | null;
  private readonly groupedValues = new WeakMap<Cells, Float64Array>();
  private everyState?: Tallies;
  private ownStates?: Tallies;

  constructor(
    readonly report: Report,
    readonly filter: Filter,
    readonly event: SampledEvent,
    private readonly byWeight: boolean,
  ) {
    this.samples = event.samples;
    this.values = byWeight ? this.samples.weight : this.samples.count;
    this.shownStates = showsIdle(filter) ? STATE_COUNT : State.IDLE;
    checkFilter(report.profile, this.samples, filter);
    this.stateMarks = markStates(report.profile, filter);
  }

  get tallies(): Tallies {
    if (!this.stateMarks) return this.talliesOfEveryState;
    const { report, samples, stateMarks } = this;
    return (this.ownStates ??= keepStates(this.talliesOfEveryState, cellsOf(report.profile, samples), stateMarks));
  }

  /** Every tally is by state, so a change of state needs no pass over the samples. */
  private get talliesOfEveryState(): Tallies {
    if (this.everyState) return this.everyState;
    const filter = { ...this.filter, states: null, idle: null, event: this.event.name };
    return (this.everyState = talliesOfReport(this.report, JSON.stringify([filter, this.byWeight]), () =>
      tallySamples(this.report, this.samples, this.values, filter),
    ));
  }

  get states(): StateValues {
    return stateValues(this.tallies.byState, 0);
  }

  /** The whole of every share. */
  get total(): number {
    return sumStates(this.tallies.byState, 0, this.shownStates);
  }

  /** With every state in it. */
  get all(): number {
    return sumStates(this.talliesOfEveryState.byState, 0);
  }

  get isEmpty(): boolean {
    return sumOf(counted(this).states) === 0;
  }

  /** The selected rows, ascending. Made anew each time: `scan` needs no such memory. */
  get rows(): Int32Array {
    const rows = new Int32Array(this.samples.length);
    let count = 0;
    scanRows(this.report.profile, this.samples, null, this.filter, ({ first, length, values }) => {
      for (let at = 0; at < length; at++) if (values[at] !== 0) rows[count++] = first + at;
    });
    return rows.subarray(0, count);
  }

  scan(visit: BlockVisitor): void {
    scanRows(this.report.profile, this.samples, this.values, this.filter, visit);
  }

  weigh(cells: Cells): Float64Array {
    if (cells === cellsOf(this.report.profile, this.samples)) return this.tallies.byCell;
    if (!this.groupedValues.has(cells)) {
      const sums = new Float64Array(cells.length);
      this.scan((block) => block.addTo(sums, cells.ofRow));
      this.groupedValues.set(cells, sums);
    }
    return this.groupedValues.get(cells)!;
  }
}

export function select(report: Report, filter: Filter): Selection {
  return selectBy(report, filter, true);
}

/** The same samples, measured by their number in place of their weight. */
export function counted(selection: Selection): Selection {
  return selection.samples.weight ? selectBy(selection.report, selection.filter, false) : selection;
}

function selectBy(report: Report, filter: Filter, prefersWeight: boolean): Selection {
  const event = eventOf(report.profile, filter);
  const byWeight = prefersWeight && event.samples.weight !== null;
  return selections(report, JSON.stringify([filter, byWeight]), () => new Selection(report, filter, event, byWeight));
}

export function unitOf(event: SampledEvent): string {
  return event.samples.weight ? (event.weightUnit ?? 'weight') : 'samples';
}

export function measureOf({ event, total, all }: Selection): Measure {
  return { unit: unitOf(event), total, all };
}

export function eventOf(profile: Profile, filter: Filter): SampledEvent {
  if (filter.event === null) return defaultEvent(profile);
  const event = profile.events.find(({ name }) => name === filter.event);
  if (event) return event;
  const names = formatList(
    profile.events.map(({ name }) => name),
    20,
  );
  throw new UsageError(`The recording has no event "${filter.event}". It has ${names}.`);
}
