import { STATE_NAMES, type StateName } from '@/lib/profile/profile';

export type StateValues = Record<StateName, number>;

/**
 * Sums by something and by state are flat arrays, with entry `index * STATE_COUNT + state`.
 */
export const STATE_COUNT = 4 satisfies typeof STATE_NAMES.length;

/** For each set of states, as a number with a bit for each: how many it holds. */
export const BIT_COUNTS = Uint8Array.of(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);

export function stateValues(sums: ArrayLike<number>, index: number): StateValues {
  const at = index * STATE_COUNT;
  return { USER: sums[at], SYS: sums[at + 1], INTR: sums[at + 2], IDLE: sums[at + 3] };
}

export function sumStates(sums: ArrayLike<number>, index: number, states: number = STATE_COUNT): number {
  let sum = 0;
  for (let state = 0; state < states; state++) sum += sums[index * STATE_COUNT + state];
  return sum;
}

export function sumOf({ USER, SYS, INTR, IDLE }: StateValues): number {
  return USER + SYS + INTR + IDLE;
}
