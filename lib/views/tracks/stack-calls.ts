// A call is a function's label in a call tree: twice its index, plus one where it is inlined.
import { framesOfStack, NONE } from '@/lib/profile/profile';
import { labelsOf } from '@/lib/query/call-tree';
import type { IndexedReport } from '@/lib/query/indexed-report';
import type { FlameLabel } from '@/lib/query/prune';

export type StackedFunction = Extract<FlameLabel, { kind: 'function' }>;

/** The frame's function, and then those that are inlined into it. */
export function callsOfFrame({ names, functions }: IndexedReport, frame: number): number[] {
  const inlined: number[] = [];
  for (let call = names.frames.inlinedCall[frame]; call !== NONE; call = names.inlinedCalls[call].parent) {
    inlined.push(functions.first[names.inlinedCalls[call].func] * 2 + 1);
  }
  return [functions.first[names.frames.func[frame]] * 2, ...inlined.reverse()];
}

/** Callers first. */
export function callsOfStack(report: IndexedReport, stack: number): number[] {
  return framesOfStack(report.profile.stacks, stack)
    .reverse()
    .flatMap((frame) => callsOfFrame(report, frame));
}

export function describeCall(report: IndexedReport, call: number): StackedFunction {
  return labelsOf(report).describe(call) as StackedFunction;
}
