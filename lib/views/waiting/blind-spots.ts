import { SchedulerKind } from '@/lib/profile/event-kinds';
import { describeLosses } from '@/lib/profile/losses';
import type { Profile } from '@/lib/profile/profile';

/** What the trace lacks for wait chains, and what follows from that. It must have the scheduler's events. */
export function blindSpotsOf(profile: Profile): string[] {
  const { recording, tables } = profile;
  const hasWakeups = tables.scheduler!.columns.kind.includes(SchedulerKind.WAKEUP);
  return [
    missingRecords(profile),
    recording.limitedTo === 'threads' && 'Only some threads were traced, so a wait for any other ends in unknown.',
    !hasWakeups && 'It has switches but no wakeups, so no sleep can be followed, or told from a wait for a CPU.',
    hasWakeups &&
      !tables.syscalls &&
      'It has no system calls, so no file, socket or lock is named, and a packet’s sender is unknown.',
    hasWakeups &&
      !tables.interrupts &&
      'It has no interrupts, so a disk or a peer is known only where the sleeper’s own wait shows it.',
    hasWakeups &&
      !tables.requests &&
      'It has no block requests: either no disk was used, or waits for one are unknown.',
  ].filter((sentence) => typeof sentence === 'string');
}

function missingRecords({ recording }: Profile): string | null {
  const what = describeLosses(recording) ?? (recording.limitedTo === 'cpus' ? 'Only some CPUs were traced.' : null);
  return what && `${what} A thread off its CPU may have run there unseen, so its time meanwhile is unknown.`;
}
