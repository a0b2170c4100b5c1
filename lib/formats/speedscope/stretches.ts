import { fieldsOf, isAmount, listOf, type Fields } from '../common/json';

/** One stretch of a profile. Any part may be damaged. */
export interface Stretch {
  /** Frame numbers, root first. */
  stack: unknown;
  weight: unknown;
  /** Only in Tickscope's own exports: how many samples the weight stands for. */
  count?: unknown;
  /** The same object for each of a profile's stretches with this stack, where that is known without comparing them. */
  call?: Call;
}

/** A place in the call tree: those below it, by their frames. */
export type Call = Map<unknown, Call>;

function calleeOf(caller: Call, frame: unknown): Call {
  if (!caller.has(frame)) caller.set(frame, new Map());
  return caller.get(frame)!;
}

export function* sampledStretches(profile: Fields): Generator<Stretch> {
  const [weights, counts] = [listOf(profile.weights), listOf(profile.counts)];
  for (const [row, stack] of listOf(profile.samples).entries())
    yield { stack, weight: weights[row], count: counts[row] };
}

/** An evented profile opens and closes frames. The time between two events belongs to the frames that are open. */
export function* eventedStretches(profile: Fields): Generator<Stretch> {
  const open: unknown[] = [];
  const calls: Call[] = [new Map()];
  let since = 0;
  for (const { type, frame, at } of listOf(profile.events).map(fieldsOf)) {
    const fits = type === 'O' || (type === 'C' && open.length > 0 && open.at(-1) === frame);
    if (!fits || !isAmount(at) || at < since) {
      yield { stack: null, weight: null };
      continue;
    }
    if (open.length > 0 && at > since) yield { stack: open, weight: at - since, call: calls[open.length] };
    since = at;
    if (type === 'C') open.pop();
    else {
      calls[open.length + 1] = calleeOf(calls[open.length], frame);
      open.push(frame);
    }
  }
}
