import type { CauseKind } from '@/lib/views/waiting/describe';

/** Running, the run queue and sleep have these colours in the thread times too. */
export const CAUSE_COLORS: Record<CauseKind, string> = {
  cpu: 'var(--user-frame)',
  'run-queue': 'var(--kernel-frame)',
  disk: 'var(--grew)',
  network: 'var(--sys)',
  timer: 'var(--sleep)',
  unknown: 'var(--muted)',
};
