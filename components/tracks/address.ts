// The timeline's state in the address, apart from its window.
import { setParams, type QueryValues } from '@/components/api';
import { secondsText, type Span } from '@/lib/views/tracks/describe';
import type { Target } from './pointing';
import { windowParameters } from './time-window';

/** The window goes along: an address with a selection and no window opens zoomed to the selection. */
export function select(target: Target | null, window: Span): void {
  const selection: QueryValues = {
    track: target?.track,
    lane: target?.lane,
    at: target && secondsText(target.atNs),
    within: target?.withinNs && secondsText(Math.ceil(target.withinNs)),
  };
  setParams({ ...selection, ...windowParameters(window) });
}

/** Adds an id to a repeated parameter, or takes it out. */
export function toggleIn(name: 'pin' | 'fold', id: string): void {
  const ids = new URLSearchParams(location.search).getAll(name);
  setParams({ [name]: ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id] });
}
