import { UsageError } from '@/lib/base/errors';
import { formatList } from '@/lib/base/format';
import {
  defaultEvent,
  State,
  type Amounts,
  type Profile,
  type SampledEvent,
  type SampleTable,
} from '@/lib/profile/profile';
import type { Bins } from './bins';
import { NO_FILTER, showsIdle, type Filter } from './filter';
import { checkFilter, markThreads } from './filter-marks';
import type { IndexedReport } from './indexed-report';
import { markBinsIn } from './objects';
import { Remembering } from './remembering';
import { SampleIndex, samplesOf } from './sample-index';
import { STATE_COUNT, stateValues, sumOf, sumStates, type StateValues } from './state-sums';
import { byBin, byState, type Tally } from './tallies';
import { cutTracks, keepRows, rowCountOf, type Track } from './tracks';
import type { WeighedRows } from './weighed-tree';

/** What the values of a result count. Values are weights where samples have them, and otherwise samples. */
export interface Measure {
  /** `samples`, or a weight's unit such as `cycles`, `nanoseconds` or `bytes`. */
  unit: string;
  /** The value of all that the filter selects, without idle unless that is shown: the whole of every share. */
  total: number;
  /** The same with every state in it, idle too, whatever the filter's `state`. */
  all: number;
}

/** The samples that pass a filter. Idle ones are among them, and in the sums, even when they are not shown. */
export class Selection extends Remembering implements WeighedRows {
  readonly report: IndexedReport;
  readonly event: SampledEvent;
  readonly samples: SampleTable;
  /** A column of `samples`. Null means one each. */
  readonly values: Amounts | null;
  readonly shownStates: number;

  constructor(
    readonly index: SampleIndex,
    readonly filter: Filter,
    private readonly byWeight: boolean,
  ) {
    super();
    this.report = index.report;
    this.event = eventOf(this.report.profile, filter);
    this.samples = index.table;
    this.values = byWeight ? this.samples.weight : this.samples.count;
    this.shownStates = showsIdle(filter) ? STATE_COUNT : State.IDLE;
    checkFilter(this.report.profile, this.samples, filter);
  }

  get tracks(): Track[] {
    return this.remember(keptTracks);
  }

  /** Worked out when first asked for, so that a view pays only for the sums that it shows. */
  sums<Args extends unknown[]>(tally: Tally<Args>, ...args: Args): Float64Array {
    return this.rememberSums(tally, JSON.stringify(args), (rows) => tally(rows, ...args));
  }

  weigh(bins: Bins): Float64Array {
    return this.rememberSums(bins, '', (rows) => byBin(rows, bins));
  }

  get states(): StateValues {
    return stateValues(this.sums(byState), 0);
  }

  /** The whole of every share. */
  get total(): number {
    return sumStates(this.sums(byState), 0, this.shownStates);
  }

  /** With every state in it. */
  get all(): number {
    const { index, filter, byWeight } = this;
    return sumOf((filter.states ? index.remember(newSelection, { ...filter, states: null }, byWeight) : this).states);
  }

  get isEmpty(): boolean {
    return sumOf(counted(this).states) === 0;
  }

  /** The selected rows, ascending. Made anew each time. */
  get rows(): Int32Array {
    return Int32Array.from(this.tracks.flatMap(({ rows }) => [...rows])).sort();
  }

  /** Where a filter keeps most rows, the others are taken off the sums of the whole. So none looks at more than half. */
  private rememberSums(subject: object, key: string, sum: Tally<[]>): Float64Array {
    return this.rememberFor(subject, key, () => {
      const { index, values, tracks, byWeight } = this;
      const whole = index.remember(wholeSelection, this.filter.event, byWeight);
      const count = rowCountOf(tracks);
      if (whole !== this && count === index.table.length) return whole.rememberSums(subject, key, sum);
      const subtracts = whole !== this && count * 2 > index.table.length && whole.remember(subtractsExactly);
      if (!subtracts) return sum({ index, values, tracks });
      const ofWhole = whole.rememberSums(subject, key, sum);
      const sums = sum({ index, values, tracks: droppedTracks(this) });
      for (let at = 0; at < sums.length; at++) sums[at] = ofWhole[at] - sums[at];
      return sums;
    });
  }
}

function newSelection(index: SampleIndex, filter: Filter, byWeight: boolean): Selection {
  return new Selection(index, filter, byWeight);
}

/** Remembered apart from the others, however many filters come and go. */
function wholeSelection(index: SampleIndex, event: string | null, byWeight: boolean): Selection {
  return new Selection(index, { ...NO_FILTER, event }, byWeight);
}

/**
 * The part of `tracks` whose threads and objects pass the filter, or the rest. This is the one step of filtering that
 * looks at each row, so it is remembered: a change of state, time or CPU does not repeat it.
 */
export function siftTracks(index: SampleIndex, tracks: Track[], filter: Filter, passing = true): Track[] {
  const { pids, tids, comms, containers, objects } = filter;
  if (tracks.length === 0 || !(pids || tids || comms || containers || objects)) return passing ? tracks : [];
  return index.rememberFor(tracks, JSON.stringify([pids, tids, comms, containers, objects, passing]), () => {
    const sieves = [
      { column: index.table.thread, marks: markThreads(index.report.profile, filter) },
      { column: index.bins.ofRow, marks: objects && markBinsIn(index, objects) },
    ];
    let [kept, dropped]: Track[][] = [tracks, []];
    for (const { column, marks } of sieves) {
      if (!marks) continue;
      if (!passing)
        dropped = [
          ...dropped,
          ...keepRows(
            kept,
            column,
            marks.map((mark) => 1 - mark),
          ),
        ];
      kept = keepRows(kept, column, marks);
    }
    return passing ? kept : dropped;
  });
}

function keptTracks({ index, filter }: Selection): Track[] {
  return cutTracks(siftTracks(index, index.tracks, filter), index.table, filter).kept;
}

function droppedTracks({ index, filter }: Selection): Track[] {
  const { dropped } = cutTracks(siftTracks(index, index.tracks, filter), index.table, filter);
  return [...dropped, ...siftTracks(index, index.tracks, filter, false)];
}

/** Sums of fractions, or of very large numbers, are rounded, and would leave crumbs where nothing should be left. */
function subtractsExactly({ values }: Selection): boolean {
  if (!values) return true;
  let sum = 0;
  for (let row = 0; row < values.length; row++) sum += Number.isInteger(values[row]) ? Math.abs(values[row]) : Infinity;
  return sum <= Number.MAX_SAFE_INTEGER;
}

export function select(report: IndexedReport, filter: Filter): Selection {
  const event = eventOf(report.profile, filter);
  return samplesOf(report, event).remember(newSelection, filter, event.samples.weight !== null);
}

/** The same samples, measured by their number in place of their weight. */
export function counted(selection: Selection): Selection {
  return selection.samples.weight ? selection.index.remember(newSelection, selection.filter, false) : selection;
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
