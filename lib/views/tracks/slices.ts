// What the pixels need: the slices that are wide enough to see, and column by column the sums of the rest. However long
// the trace, a lane's answer has at most a few numbers for each column.
import { UsageError } from '@/lib/base/errors';
import { NONE } from '@/lib/profile/profile';
import type { Query } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { textsParameter } from '@/lib/query/parameters';
import { declareView } from '../view';
import { FULL_COLUMN, MOST_TRACKS, Tone, TONES, type LaneName, type Span, type ToneName } from './describe';
import { slicesAround, type Lane } from './lane';
import { laneNamesOf, laneOf } from './lanes';
import { WINDOW_PARAMETERS, windowOf, type Window } from './parameters';
import { SliceLabels, type SliceLabel } from './slice-labels';
import { trackWithId } from './track-ids';

export interface Columns {
  /** How many slices touch each. */
  count: number[];
  /** The label of the longest of them, or NONE. */
  longest: number[];
  /** How much of each they fill, out of FULL_COLUMN. Whatever is there at all has at least 1. */
  shares: Partial<Record<ToneName, number[]>>;
}

export interface DrawnLane {
  /** With their true ends, which may lie outside the window. Labels are indexes into `labels`. */
  wide: { startNs: number[]; endNs: number[]; label: number[] };
  /** Null where there are none. */
  narrow: Columns | null;
}

export interface Slices extends Span {
  columnCount: number;
  /** By id. */
  tracks: Record<string, Partial<Record<LaneName, DrawnLane>>>;
  labels: SliceLabel[];
}

type LabelOf = (source: number, tone: number) => number;

/** How a slice ranks for standing for its column: by length, but doing nothing ranks last. */
export function prominence(lane: Lane, slice: number): number {
  const tone = lane.tone[slice];
  return tone === Tone.idle || tone === Tone.asleep ? 0 : 1 + lane.endNs[slice] - lane.startNs[slice];
}

class ColumnSums {
  private readonly filledNs: (Float64Array | undefined)[] = [];
  private readonly count: Int32Array;
  private readonly longest: Int32Array;
  private readonly longestRank: Float64Array;

  constructor(
    private readonly lane: Lane,
    private readonly window: Window,
  ) {
    this.count = new Int32Array(window.columnCount);
    this.longest = new Int32Array(window.columnCount);
    this.longestRank = new Float64Array(window.columnCount).fill(-1);
  }

  /** A narrow slice lies in one column or two. */
  add(slice: number): void {
    const { lane, window } = this;
    const fromNs = Math.max(lane.startNs[slice], window.startNs);
    const toNs = Math.min(lane.endNs[slice], window.endNs);
    const column = Math.min(window.columnCount - 1, Math.floor((fromNs - window.startNs) / window.columnNs));
    const edgeNs = window.startNs + (column + 1) * window.columnNs;
    this.fill(column, slice, Math.min(toNs, edgeNs) - fromNs + lane.instantNs);
    if (toNs > edgeNs && column + 1 < window.columnCount) this.fill(column + 1, slice, toNs - edgeNs);
  }

  private fill(column: number, slice: number, nanoseconds: number): void {
    const filledNs = (this.filledNs[this.lane.tone[slice]] ??= new Float64Array(this.count.length));
    // Even a slice of no length leaves a mark.
    filledNs[column] += Math.max(nanoseconds, 1e-9);
    this.count[column]++;
    const rank = prominence(this.lane, slice);
    if (rank <= this.longestRank[column]) return;
    this.longestRank[column] = rank;
    this.longest[column] = slice;
  }

  finish(labelOf: LabelOf): Columns | null {
    if (this.filledNs.length === 0) return null;
    const { lane, window } = this;
    const count = Array.from(this.count);
    // Samples and overlapping requests can stand for more time than a column has.
    const wholeNs = count.map((_, column) =>
      Math.max(
        window.columnNs,
        this.filledNs.reduce((sum, filled) => sum + (filled?.[column] ?? 0), 0),
      ),
    );
    const shares: Columns['shares'] = {};
    this.filledNs.forEach((filledNs, tone) => {
      shares[TONES[tone]] = wholeNs.map((whole, column) =>
        filledNs![column] > 0 ? Math.max(1, Math.round((FULL_COLUMN * filledNs![column]) / whole)) : 0,
      );
    });
    const longest = count.map((slices, column) =>
      slices > 0 ? labelOf(lane.source[this.longest[column]], lane.tone[this.longest[column]]) : NONE,
    );
    return { count, longest, shares };
  }
}

function drawLane(lane: Lane, window: Window, labelOf: LabelOf): DrawnLane {
  const { startNs, endNs, tone, source } = lane;
  const wide: DrawnLane['wide'] = { startNs: [], endNs: [], label: [] };
  const narrow = new ColumnSums(lane, window);
  const [first, end] = slicesAround(lane, window.startNs, window.endNs);
  let coveredNs = -Infinity;
  for (let slice = first; slice < end; slice++) {
    if (endNs[slice] <= window.startNs && startNs[slice] < window.startNs) continue;
    if (startNs[slice] === window.endNs && endNs[slice] > window.endNs) continue;
    if (endNs[slice] - startNs[slice] < window.columnNs) narrow.add(slice);
    // Of slices that overlap, one that would add no pixel is left out.
    else if (endNs[slice] - coveredNs >= window.columnNs) {
      wide.startNs.push(startNs[slice]);
      wide.endNs.push(endNs[slice]);
      wide.label.push(labelOf(source[slice], tone[slice]));
      coveredNs = endNs[slice];
    }
  }
  return { wide, narrow: narrow.finish(labelOf) };
}

const PARAMETERS = { ...WINDOW_PARAMETERS, tracks: textsParameter('plain') };

function slicesOf(report: IndexedReport, query: Query<typeof PARAMETERS>): Slices {
  const { filter } = query;
  const ids = [...new Set(query.tracks.flatMap((list) => list.split(',')))];
  if (ids.length > MOST_TRACKS)
    throw new UsageError(`tracks can name ${MOST_TRACKS} tracks at most, not ${ids.length}.`);
  const window = windowOf(report.profile, query);
  const labels = new SliceLabels(report, filter);
  const tracks = ids.map((id) => {
    const track = trackWithId(report, id);
    const lanes = laneNamesOf(report, filter, track).map((name) => [
      name,
      drawLane(laneOf(report, filter, track, name), window, labels.indexer(track, name)),
    ]);
    return [id, Object.fromEntries(lanes)];
  });
  const { startNs, endNs, columnCount } = window;
  return { startNs, endNs, columnCount, tracks: Object.fromEntries(tracks), labels: labels.list };
}

export const slicesView = declareView({ parameters: PARAMETERS }, slicesOf);
