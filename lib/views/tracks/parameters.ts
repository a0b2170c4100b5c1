import { UsageError } from '@/lib/base/errors';
import { FILTER_PARAMETERS, type Filter, type Query } from '@/lib/query/filter';
import { rangeNs } from '@/lib/query/filter-marks';
import type { Profile } from '@/lib/profile/profile';
import { choiceParameter, integerParameter, textParameter, textsParameter } from '@/lib/query/parameters';
import { SEARCH_PARAMETERS } from '@/lib/query/search';
import { endOfTrace } from '../waiting/stretches';
import { COLUMN_PIXELS, LANES, MOST_PIXELS, type Span } from './describe';

const SECONDS = FILTER_PARAMETERS.from;
const USUAL_PIXELS = 1000;

/** The part of the filter's time that is on screen, and how many pixels show it. */
export const WINDOW_PARAMETERS = { start: SECONDS, end: SECONDS, width: integerParameter(1, MOST_PIXELS) };

export const SELECTION_PARAMETERS = {
  track: textParameter('plain'),
  at: SECONDS,
  lane: choiceParameter(LANES),
  /** Picks among slices that are too narrow to aim at: the longest of those this near to `at`. */
  within: SECONDS,
};

export const LIST_PARAMETERS = { ...SEARCH_PARAMETERS, keep: textsParameter('plain') };

/** Ids of tracks and groups, which only the page reads. */
export const PAGE_ONLY_PARAMETERS = {
  pin: textsParameter('plain'),
  fold: textsParameter('plain'),
  chart: textParameter('plain'),
};

export interface Window extends Span {
  columnCount: number;
  columnNs: number;
}

/** The filter's time, within the trace. */
export function boundsOf(profile: Profile, filter: Filter): Span {
  const { fromNs, toNs } = rangeNs(filter);
  const startNs = Math.max(0, fromNs);
  return { startNs, endNs: Math.max(startNs + 1, Math.min(toNs, endOfTrace(profile))) };
}

export function windowOf(profile: Profile, { start, end, width, filter }: Query<typeof WINDOW_PARAMETERS>): Window {
  const bounds = boundsOf(profile, filter);
  const startNs = start === null ? bounds.startNs : Math.round(start * 1e9);
  const endNs = end === null ? bounds.endNs : Math.round(end * 1e9);
  if (endNs <= startNs) throw new UsageError(`end (${endNs / 1e9}) must be later than start (${startNs / 1e9}).`);
  const columnCount = Math.ceil((width ?? USUAL_PIXELS) / COLUMN_PIXELS);
  return { startNs, endNs, columnCount, columnNs: (endNs - startNs) / columnCount };
}
