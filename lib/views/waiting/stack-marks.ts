// What the stack of a sleeping thread tells, as a flag for each stack.
import { NONE, Space, type Profile } from '@/lib/profile/profile';
import type { IndexedReport } from '@/lib/query/indexed-report';

/** Stacks without a user side. */
export function markKernelOnlyStacks({ stacks: { length, parent, frame }, frames }: Profile): Uint8Array {
  const marks = new Uint8Array(length);
  for (let stack = 0; stack < length; stack++) {
    marks[stack] = parent[stack] === NONE ? Number(frames.space[frame[stack]] !== Space.USER) : marks[parent[stack]];
  }
  return marks;
}

/** Stacks inside the kernel's `nanosleep`, for a trace that does not log system calls. */
export function markTimedSleepStacks({ profile, names, functions }: IndexedReport): Uint8Array {
  const { length, parent, frame } = profile.stacks;
  const sleeps = functions.mark(({ name, space }) => space === 'kernel' && /^(do|hrtimer)_nanosleep$/.test(name));
  const marks = new Uint8Array(length);
  for (let stack = 0; stack < length; stack++) {
    marks[stack] = sleeps[names.frames.func[frame[stack]]] | (parent[stack] === NONE ? 0 : marks[parent[stack]]);
  }
  return marks;
}
