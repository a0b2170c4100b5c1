// LinuxKI's module drops a fixed number of frames from every kernel stack, to hide its own timer. One stack cannot show
// whether that number suits the kernel; all of them together can.
import { NONE, Space, State, type SampleTable } from '@/lib/profile/profile';
import { Role } from './kernel-roles';

export interface Habits {
  /** The Role bits that mark a leaf as the collector's own. More than the timer itself where it drops too few frames. */
  ownRoles: number;
  /** It drops too many, so a kernel stack starts at a caller of the function that ran. */
  cutsLeaves: boolean;
}

/** What each stack ends in. Millions of samples find it here in one step, and not through the frames. */
export interface Leaves {
  roles: Uint16Array;
  space: Uint8Array;
}

/** In place of a leaf's space: there is no leaf, or more than its space has to be looked at. */
export const UNUSUAL = 255;

/** Fewer samples than this show no habit. */
const LEAST_SAMPLES = 20;

/** `plainSpaces` has each row's space, or UNUSUAL. A leaf with any role is unusual. */
export function habitsOf(samples: SampleTable, { roles, space }: Leaves, plainSpaces: Uint8Array): Habits {
  const byRoles = new Map<number, number>();
  const counts = { busy: 0, empty: 0, idleStacks: 0, withoutRole: 0 };
  for (let row = 0; row < samples.length; row++) {
    const count = samples.count ? samples.count[row] : 1;
    const state = samples.state[row];
    const stack = samples.stack[row];
    const isPlain = plainSpaces[row] !== UNUSUAL;
    if (state !== State.IDLE) counts.busy += count;
    if (isPlain ? plainSpaces[row] === Space.KERNEL : stack !== NONE && space[stack] === Space.KERNEL) {
      if (isPlain) counts.withoutRole += count;
      else byRoles.set(roles[stack], (byRoles.get(roles[stack]) ?? 0) + count);
      if (state === State.IDLE) counts.idleStacks += count;
    } else if (state === State.SYS || state === State.INTR) counts.empty += count;
  }

  const kernelLeaves = [...byRoles.values()].reduce((sum, count) => sum + count, counts.withoutRole);
  const leavesIn = (role: number): number =>
    [...byRoles].reduce((sum, [held, count]) => (held & role ? sum + count : sum), 0);
  const isMostOf = (all: number, role: number): boolean => leavesIn(role) >= Math.max(LEAST_SAMPLES, (all + 1) / 2);

  let ownRoles: number = Role.TIMER;
  if (isMostOf(kernelLeaves, Role.TIMER | Role.TIMER_PATH)) ownRoles |= Role.TIMER_PATH;
  else if (isMostOf(kernelLeaves, Role.INTERRUPT_ENTRY)) ownRoles |= Role.INTERRUPT_ENTRY;

  const looksCut =
    counts.empty >= Math.max(LEAST_SAMPLES, counts.busy * 0.02) || isMostOf(counts.idleStacks, Role.IDLE_LOOP);
  const hasTrueLeaves = leavesIn(Role.CALLS_NOTHING) >= kernelLeaves * 0.05;
  return { ownRoles, cutsLeaves: looksCut && !hasTrueLeaves && !isMostOf(kernelLeaves, ownRoles) };
}
