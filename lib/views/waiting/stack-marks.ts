// What the stack of a sleeping thread tells, as a flag for each stack.
import { NONE, Space, type Profile } from '@/lib/profile/profile';
import type { FunctionInfo } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';

/** Stacks without a user side. */
export function markKernelOnlyStacks({ stacks: { length, parent, frame }, frames }: Profile): Uint8Array {
  const marks = new Uint8Array(length);
  for (let stack = 0; stack < length; stack++) {
    marks[stack] = parent[stack] === NONE ? Number(frames.space[frame[stack]] !== Space.USER) : marks[parent[stack]];
  }
  return marks;
}

type FunctionTest = (info: FunctionInfo) => boolean;

/** Stacks that hold a function which `matches`. With `calledFrom`, its own caller must pass that. */
export function markStacksThrough(
  { profile, names, functions }: IndexedReport,
  matches: FunctionTest,
  calledFrom?: FunctionTest,
): Uint8Array {
  const { length, parent, frame } = profile.stacks;
  const { func } = names.frames;
  const [callees, callers] = [functions.mark(matches), calledFrom && functions.mark(calledFrom)];
  const marks = new Uint8Array(length);
  for (let stack = 0; stack < length; stack++) {
    const above = parent[stack];
    const isRightCaller = !callers || (above !== NONE && callers[func[frame[above]]]);
    marks[stack] = (isRightCaller ? callees[func[frame[stack]]] : 0) | (above === NONE ? 0 : marks[above]);
  }
  return marks;
}

/** Stacks inside the kernel's `nanosleep`, for a trace that does not log system calls. */
export function markTimedSleepStacks(report: IndexedReport): Uint8Array {
  return markStacksThrough(report, ({ name, space }) => space === 'kernel' && /^(do|hrtimer)_nanosleep$/.test(name));
}
