import { framesOfStack } from '@/lib/profile/profile';
import type { Filter, Query } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { declareView } from '../view';
import { WHY_UNKNOWN, type LaneName, type Span } from './describe';
import { findSlice, neighbourOf, placeOf, type FoundSlice, type SlicePlace } from './find-slice';
import { SELECTION_PARAMETERS } from './parameters';
import { factsOf, type SliceFacts } from './slice-facts';
import { SliceLabels, type SliceLabel } from './slice-labels';
import { callsOfFrame, describeCall, type StackedFunction } from './stack-calls';
import { trackWithId } from './track-ids';
import { listed, type ListedTrack } from './track-list';
import { wakeupsBehind } from './wakeups';

export interface ShownSlice extends Span, SlicePlace {
  trackName: string;
  label: SliceLabel;
}

/** One link of a chain: a sleep, and what ended it. */
export interface Wakeup {
  sleeper: ListedTrack;
  sleptNs: number;
  wokenNs: number;
  /** The system call that it slept in. */
  call: SliceLabel | null;
  /** The waking thread, or the disk, peer or timer, or why that is not known. */
  by: string;
  /** Where the arrow starts. Null where no wakeup was logged. */
  source: { track: ListedTrack; slice: ShownSlice } | null;
}

export interface SelectedSlice extends ShownSlice {
  facts: [name: string, value: string][];
  note: string | null;
  /** Leaf first. `frame` is for the address inspector. */
  stack: { title: string; frames: (StackedFunction & { frame: number })[] } | null;
  related: (ShownSlice & { role: string })[];
  /** From the selected thread's own wakeup back to the first cause. */
  chain: { title: string; wakeups: Wakeup[] } | null;
  previous: SlicePlace | null;
  next: SlicePlace | null;
}

export interface TrackSelection {
  /** Null where none was asked for. */
  track: ListedTrack | null;
  /** Null where the track has no record of that moment. */
  slice: SelectedSlice | null;
  /** A window that shows it well. */
  focus: Span | null;
}

/** How much room a slice gets on either side, as a part of its length. */
const MARGIN = 0.5;
const LEAST_MARGIN_NS = 5000;
const SAMPLES_ON_EITHER_SIDE = 20;
/** Around a moment of which nothing is known. */
const BLIND_MARGIN_NS = 5e7;

function shown(report: IndexedReport, filter: Filter, found: FoundSlice): ShownSlice {
  const { track, laneName, lane, slice } = found;
  const labels = new SliceLabels(report, filter);
  const label = labels.indexer(track, laneName)(lane.source[slice], lane.tone[slice]);
  const span = { startNs: lane.startNs[slice], endNs: lane.endNs[slice] };
  return { ...placeOf(found), ...span, trackName: track.name, label: labels.list[label] };
}

function chainOf(report: IndexedReport, filter: Filter, sleep: SliceFacts['sleep']): SelectedSlice['chain'] {
  if (!sleep) return null;
  const wakeups = wakeupsBehind(report, filter, sleep.thread, sleep.atNs).map(
    ({ sleeper, call, source, ...rest }): Wakeup => ({
      ...rest,
      sleeper: listed(report, filter, sleeper),
      call: call && shown(report, filter, call).label,
      source: source && { track: listed(report, filter, source.track), slice: shown(report, filter, source) },
    }),
  );
  return wakeups.length > 0 ? { title: sleep.title, wakeups } : null;
}

function describeSlice(report: IndexedReport, filter: Filter, found: FoundSlice, atNs: number): SelectedSlice {
  const slice = shown(report, filter, found);
  const { facts, note, stack, sleep, related = [] } = factsOf(report, filter, found, atNs);
  const frames = (stack ? framesOfStack(report.profile.stacks, stack.index) : []).flatMap((frame) =>
    callsOfFrame(report, frame)
      .reverse()
      .map((call) => ({ ...describeCall(report, call), frame })),
  );
  return {
    ...slice,
    facts: facts.filter((fact): fact is [string, string] => !!fact[1]),
    note: WHY_UNKNOWN[slice.label.tone] ?? note ?? null,
    stack: stack && frames.length > 0 ? { title: stack.title, frames } : null,
    related: related.flatMap(([role, other]) => (other ? { ...shown(report, filter, other), role } : [])),
    chain: chainOf(report, filter, sleep),
    previous: neighbourOf(found, -1),
    next: neighbourOf(found, 1),
  };
}

/** A state is shown with the whole of the call that it is a part of. */
function focusOn(slice: SelectedSlice, { lane }: FoundSlice): Span {
  const isCall = ({ lane }: { lane: LaneName }): boolean => lane === 'calls';
  const spans = [slice, ...slice.related.filter(isCall)];
  const startNs = Math.min(...spans.map((span) => span.startNs));
  const endNs = Math.max(...spans.map((span) => span.endNs));
  const marginNs = Math.max(LEAST_MARGIN_NS, MARGIN * (endNs - startNs), SAMPLES_ON_EITHER_SIDE * lane.instantNs);
  return { startNs: startNs - marginNs, endNs: endNs + marginNs };
}

function selectionOf(report: IndexedReport, query: Query<typeof SELECTION_PARAMETERS>): TrackSelection {
  const { filter } = query;
  if (query.track === null) return { track: null, slice: null, focus: null };
  const asked = listed(report, filter, trackWithId(report, query.track));
  if (query.at === null) return { track: asked, slice: null, focus: null };
  const atNs = Math.round(query.at * 1e9);
  const found = findSlice(report, filter, query.track, {
    atNs,
    laneName: query.lane,
    withinNs: query.within && query.within * 1e9,
  });
  if (!found)
    return { track: asked, slice: null, focus: { startNs: atNs - BLIND_MARGIN_NS, endNs: atNs + BLIND_MARGIN_NS } };
  const slice = describeSlice(report, filter, found, atNs);
  return { track: listed(report, filter, found.track), slice, focus: focusOn(slice, found) };
}

export const selectionView = declareView({ parameters: SELECTION_PARAMETERS }, selectionOf);
