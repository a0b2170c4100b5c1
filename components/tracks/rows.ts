// Where each group, track and lane lies, from the top.
import type { LaneName } from '@/lib/views/tracks/describe';
import type { ListedTrack, TrackGroup, TrackList } from '@/lib/views/tracks/track-list';

export const RULER_HEIGHT = 24;
export const CHART_ROW_HEIGHT = 17;
const HEADING_HEIGHT = 24;
const LEAST_TRACK_HEIGHT = 26;
const PADDING = 3;
const LANE_HEIGHT = 15;
const THIN_LANES: Partial<Record<LaneName, number>> = { samples: 7, hard: 6, soft: 6 };
/** More CPUs than this start folded, so that threads are in sight. */
const MOST_OPEN_CPUS = 4;
/** Pinned tracks that would take more of the height than this scroll with the rest. */
const MOST_FIXED = 0.7;

export interface PlacedLane {
  name: LaneName;
  /** From the top of its track. */
  top: number;
  height: number;
}

interface Placed {
  key: string;
  top: number;
  height: number;
  /** It stays in place while the others scroll. */
  isFixed: boolean;
}

export interface HeadingRow extends Placed {
  kind: 'heading';
  group: TrackGroup;
  isFolded: boolean;
}

export interface TrackRow extends Placed {
  kind: 'track';
  track: ListedTrack;
  lanes: PlacedLane[];
  isPinned: boolean;
  /** It stands under its group's heading. */
  isMember: boolean;
}

export type Row = HeadingRow | TrackRow;

export interface Arrangement {
  pins: string[];
  /** The groups that are folded if they start open, and open if they start folded. */
  toggled: string[];
  /** It gets a row at the top if a search, the filter or a fold hides its own. */
  selected: ListedTrack | null;
  /** Those of the selection's wakeups. The hidden ones get rows at the bottom, where they move no other. */
  chained: ListedTrack[];
  chart: { track: string; depth: number } | null;
  viewHeight: number;
  /** What a search finds is never folded away. */
  isSearching: boolean;
}

export interface Rows {
  rows: Row[];
  height: number;
  /** Of the ruler and the fixed rows. */
  fixedHeight: number;
}

function placeLanes({ id, lanes }: ListedTrack, chart: Arrangement['chart']): { lanes: PlacedLane[]; height: number } {
  const heights = lanes.map((name) =>
    lanes.length === 1 ? LEAST_TRACK_HEIGHT - 2 * PADDING : (THIN_LANES[name] ?? LANE_HEIGHT),
  );
  let top = PADDING;
  const place = (name: LaneName, height: number): PlacedLane => ({ name, height, top: (top += height) - height });
  const placed = lanes.map((name, at) => place(name, heights[at]));
  if (chart?.track === id) placed.push(place('chart', Math.max(1, chart.depth) * CHART_ROW_HEIGHT));
  return { lanes: placed, height: Math.max(LEAST_TRACK_HEIGHT, top + PADDING) };
}

export function arrangeRows(
  list: TrackList,
  { pins, toggled, selected, chained, chart, viewHeight, isSearching }: Arrangement,
): Rows {
  const startsFolded = ({ id, tracks }: TrackGroup): boolean => id === 'cpus' && tracks.length > MOST_OPEN_CPUS;
  const isFolded = (group: TrackGroup): boolean =>
    !isSearching && hasHeading(group) && toggled.includes(group.id) !== startsFolded(group);
  const inOpenGroups = list.groups.flatMap((group) => (isFolded(group) ? [] : group.tracks));
  const known = new Map(
    [...list.groups.flatMap(({ tracks }) => tracks), ...list.kept].map((track) => [track.id, track]),
  );
  const onTop = [...new Set(pins)].flatMap((id) => known.get(id) ?? []);
  if (selected && ![...onTop, ...inOpenGroups].some(({ id }) => id === selected.id)) onTop.push(selected);

  const rows: Row[] = [];
  let top = RULER_HEIGHT;
  function addTrack(track: ListedTrack, isMember: boolean): void {
    const { lanes, height } = placeLanes(track, chart);
    rows.push({
      kind: 'track',
      key: track.id,
      track,
      lanes,
      top,
      height,
      isMember,
      isFixed: false,
      isPinned: pins.includes(track.id),
    });
    top += height;
  }
  for (const track of onTop) addTrack(track, false);
  const fixedHeight = top <= MOST_FIXED * viewHeight ? top : RULER_HEIGHT;
  for (const row of rows) row.isFixed = fixedHeight > RULER_HEIGHT;

  for (const group of list.groups) {
    if (hasHeading(group)) {
      rows.push({
        kind: 'heading',
        key: group.id,
        group,
        top,
        height: HEADING_HEIGHT,
        isFixed: false,
        isFolded: isFolded(group),
      });
      top += HEADING_HEIGHT;
    }
    if (isFolded(group)) continue;
    for (const track of group.tracks) if (!pins.includes(track.id)) addTrack(track, hasHeading(group));
  }
  for (const track of chained) if (!rows.some(({ key }) => key === track.id)) addTrack(track, false);
  return { rows, height: top, fixedHeight };
}

/** A process of one thread, with its id, needs none. */
function hasHeading({ tracks, pid, name }: TrackGroup): boolean {
  return tracks.length > 1 || pid === undefined || tracks[0].tid !== pid || tracks[0].name !== name;
}

/** The row with its `top` counted from the top of the view. */
export function scrolled<Some extends Row>(row: Some, scrollTop: number): Some {
  return row.isFixed ? row : { ...row, top: row.top - scrollTop };
}

/** Those that lie within `margin` of the view, the fixed ones last, since they cover the others. */
export function rowsInSight({ rows, fixedHeight }: Rows, scrollTop: number, viewHeight: number, margin = 0): Row[] {
  const isNear = ({ top, height }: Row): boolean =>
    top + height > scrollTop + fixedHeight - margin && top < scrollTop + viewHeight + margin;
  const moving = rows.filter((row) => !row.isFixed && isNear(row));
  return [...moving, ...rows.filter(({ isFixed }) => isFixed)].map((row) => scrolled(row, scrollTop));
}

/** The least scrolling that shows a track's row. One that is far out of sight comes to the middle. */
export function scrollTopToShow(
  layout: Rows,
  track: string | undefined,
  scrollTop: number,
  viewHeight: number,
): number {
  const row = layout.rows.find(({ key }) => key === track);
  if (!row || row.isFixed) return scrollTop;
  const [atTop, atBottom] = [row.top - layout.fixedHeight, row.top + row.height - viewHeight];
  const nearest = Math.min(atTop, Math.max(atBottom, scrollTop));
  return Math.abs(nearest - scrollTop) > 2 * row.height ? Math.min(atTop, (atTop + atBottom) / 2) : nearest;
}
