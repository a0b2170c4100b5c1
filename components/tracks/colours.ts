import { schemeTableau10 } from 'd3';
import type { LegendEntry } from '@/components/charts/legend';
import type { Shade } from '@/components/flame/colouring';
import { WHY_UNKNOWN, type ToneName } from '@/lib/views/tracks/describe';
import type { SliceLabel } from '@/lib/views/tracks/slice-labels';

const UNKNOWN_SHADE: Shade = { color: 'var(--muted)', strength: 0.5 };

/** A thread's states have the hues that they have on the Waiting tab. */
export const TONE_SHADES: Record<ToneName, Shade> = {
  running: { color: 'var(--gpu)', strength: 0.62 },
  queued: { color: 'var(--kernel-frame)', strength: 0.7 },
  uninterruptible: { color: 'var(--grew)', strength: 0.55 },
  asleep: { color: 'var(--sleep)', strength: 0.17 },
  idle: { color: 'var(--idle)', strength: 0.25 },
  lost: UNKNOWN_SHADE,
  unlogged: UNKNOWN_SHADE,
  untraced: UNKNOWN_SHADE,
  failed: { color: 'var(--intr)', strength: 0.6 },
  call: { color: 'var(--sys)', strength: 0.4 },
  USER: { color: 'var(--user)', strength: 1 },
  SYS: { color: 'var(--sys)', strength: 1 },
  INTR: { color: 'var(--intr)', strength: 1 },
  IDLE: { color: 'var(--idle)', strength: 1 },
  hard: { color: 'var(--intr)', strength: 0.9 },
  soft: { color: 'var(--intr)', strength: 0.5 },
  read: { color: 'var(--shrank)', strength: 0.55 },
  write: { color: 'var(--user)', strength: 0.55 },
  otherRequest: { color: 'var(--sleep)', strength: 0.55 },
};

/** On a CPU, each process has its colour. */
export function shadeOf({ tone, thread }: Pick<SliceLabel, 'tone' | 'thread'>): Shade {
  return thread
    ? { color: schemeTableau10[thread.process % schemeTableau10.length], strength: 0.6 }
    : TONE_SHADES[tone];
}

export function swatchOf(label: Pick<SliceLabel, 'tone' | 'thread'>): Omit<LegendEntry, 'label'> {
  const { color, strength } = shadeOf(label);
  return WHY_UNKNOWN[label.tone]
    ? { hatched: true }
    : { color: `color-mix(in srgb, ${color} ${100 * strength}%, var(--surface))` };
}
