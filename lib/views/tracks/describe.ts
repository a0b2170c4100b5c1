// The timeline's words, which the server and the page share.
import { markedName } from '@/lib/profile/marks';
import type { Capabilities } from '../capabilities';
import type { SliceLabel } from './slice-labels';

/** What a slice is, and so its colour. Where slices share a pixel they are stacked in this order, from the bottom. */
export const TONE_NAMES = {
  running: 'Running',
  queued: 'Waiting for a CPU',
  uninterruptible: 'Uninterruptible sleep',
  asleep: 'Asleep',
  idle: 'Idle',
  lost: 'Unknown',
  unlogged: 'Unknown',
  untraced: 'Unknown',
  failed: 'Failed system call',
  call: 'System call',
  USER: 'USER sample',
  SYS: 'SYS sample',
  INTR: 'INTR sample',
  IDLE: 'IDLE sample',
  hard: 'Hard interrupt',
  soft: 'Soft interrupt',
  read: 'Read',
  write: 'Write',
  otherRequest: 'Flush or other request',
};
export type ToneName = keyof typeof TONE_NAMES;
export const TONES = Object.keys(TONE_NAMES) as ToneName[];
/** Values of a lane's `tone`: indexes into TONES. */
export const Tone = Object.fromEntries(TONES.map((name, index) => [name, index])) as Record<ToneName, number>;

export const WHY_UNKNOWN: Partial<Record<ToneName, string>> = {
  lost: 'Records are missing here, because they were lost or a CPU was not traced. Any number of switches may be among them.',
  unlogged: 'The logged switches do not tell: there is none to go by, or those before and after do not fit together.',
  untraced: 'The recording was limited to other threads or CPUs, so it does not tell what ran here.',
};

/** Requests that are in flight together lie in lanes below one another. The last takes all that find no free one. */
export const REQUEST_LANES = ['requests', 'requests2', 'requests3', 'requests4', 'requests5', 'requests6'] as const;

/** The rows of a track. `chart` is a thread's flame chart. */
export const LANES = ['state', 'calls', 'samples', 'hard', 'soft', 'chart', ...REQUEST_LANES] as const;
export type LaneName = (typeof LANES)[number];

/** Slices narrower than this many pixels are summed, in columns of this width. */
export const COLUMN_PIXELS = 2;
/** A column's shares are whole numbers out of this. */
export const FULL_COLUMN = 16;

/** Of one request for slices. */
export const MOST_TRACKS = 200;
export const MOST_PIXELS = 8000;

export interface Span {
  startNs: number;
  endNs: number;
}

export function hasTimeline(has: Capabilities): boolean {
  return !has.debugger && (has.times || has.scheduler || has.syscalls || has.requests || has.interrupts);
}

export function sliceCaption({ name, resource }: SliceLabel): string {
  return resource ? `${name} ${markedName(resource.name, resource)}` : name;
}

/** Seconds for an address, to the nanosecond and without an exponent. */
export function secondsText(nanoseconds: number): string {
  return (nanoseconds / 1e9).toFixed(9).replace(/\.?0{1,9}$/, '');
}
