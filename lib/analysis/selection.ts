import { UsageError } from '@/lib/base/errors';
import { formatList } from '@/lib/base/format';
import { defaultEvent, State } from '@/lib/profile/profile';
import type { Profile, SampledEvent, SampleTable } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { createCache } from './cache';
import type { Cells, WeighedRows } from './cells';
import { NO_FILTER, showsIdle, type Filter } from './filter';
import { divideLanes, lanesOf, rowCountOf, type Division, type Lane } from './lanes';
import type { Measure, StateValues } from './results';
import { checkFilter } from './rows';
import { STATE_COUNT, stateValues, sumOf, sumStates } from './state-sums';
import { byCell, byState, sumLanes, type Tally } from './tallies';

const selections = createCache<Selection>(6);
const wholeSelections = createCache<Selection>(16);
const exactColumns = createCache<boolean>();

/** The samples that pass a filter. Idle ones are among them, and in the sums, even when they are not shown. */
export class Selection implements WeighedRows {
  readonly samples: SampleTable;
  /** A column of `samples`. Null means one each. */
  readonly values: Float64Array | null;
  readonly shownStates: number;
  private division?: Division;
  private readonly known = createCache<Float64Array>(8);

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
  }

  get lanes(): Lane[] {
    return this.divided().kept;
  }

  /** Worked out when first asked for, so that a view pays only for the sums that it shows. */
  sums(tally: Tally): Float64Array {
    return this.known(tally.owner, tally.name, () => {
      const { samples, values, lanes } = this;
      const [whole, count] = [this.whole, rowCountOf(lanes)];
      if (whole !== this && count === samples.length) return whole.sums(tally);
      if (whole === this || count * 2 <= samples.length || !subtractsExactly(values)) {
        return sumLanes(tally, lanes, { values, sign: 1 });
      }
      // Taking the dropped rows off the whole means that no filter looks at more than half of them.
      return sumLanes(tally, this.divided().dropped(), { values, sign: -1 }, whole.sums(tally).slice());
    });
  }

  get states(): StateValues {
    return stateValues(this.sums(byState(this.samples)), 0);
  }

  /** The whole of every share. */
  get total(): number {
    return sumStates(this.sums(byState(this.samples)), 0, this.shownStates);
  }

  /** With every state in it. */
  get all(): number {
    const { report, filter, byWeight } = this;
    return sumOf((filter.states ? selectBy(report, { ...filter, states: null }, byWeight) : this).states);
  }

  get isEmpty(): boolean {
    return sumOf(counted(this).states) === 0;
  }

  /** The selected rows, ascending. Made anew each time. */
  get rows(): Int32Array {
    return Int32Array.from(this.lanes.flatMap(({ rows }) => [...rows])).sort();
  }

  weigh(cells: Cells): Float64Array {
    return this.sums(byCell(cells));
  }

  private divided(): Division {
    return (this.division ??= divideLanes(this.report.profile, this.samples, lanesOf(this.samples), this.filter));
  }

  /** Kept for as long as the report, however many filters come and go. */
  private get whole(): Selection {
    const { report, event, byWeight } = this;
    const key = JSON.stringify([event.name, byWeight]);
    return wholeSelections(report, key, () => new Selection(report, NO_FILTER, event, byWeight));
  }
}

/** Sums of fractions, or of very large numbers, are rounded, and would leave crumbs where nothing should be left. */
function subtractsExactly(values: Float64Array | null): boolean {
  if (!values) return true;
  return exactColumns(values, '', () => {
    let sum = 0;
    for (let row = 0; row < values.length; row++) sum += Number.isInteger(values[row]) ? Math.abs(values[row]) : NaN;
    return sum <= Number.MAX_SAFE_INTEGER;
  });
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
