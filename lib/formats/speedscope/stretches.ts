import { fieldsOf, isAmount, listOf, type Fields } from '../common/json';

/** One stretch of a profile. Any part may be damaged. */
export interface Stretch {
  /** Frame numbers, root first. */
  stack: unknown;
  weight: unknown;
  /** Only in Tickscope's own exports: how many samples the weight stands for. */
  count?: unknown;
}

export function* sampledStretches(profile: Fields): Generator<Stretch> {
  const [weights, counts] = [listOf(profile.weights), listOf(profile.counts)];
  for (const [row, stack] of listOf(profile.samples).entries())
    yield { stack, weight: weights[row], count: counts[row] };
}

/** An evented profile opens and closes frames. The time between two events belongs to the frames that are open. */
export function* eventedStretches(profile: Fields): Generator<Stretch> {
  const open: unknown[] = [];
  let since = 0;
  for (const { type, frame, at } of listOf(profile.events).map(fieldsOf)) {
    const fits = type === 'O' || (type === 'C' && open.length > 0 && open.at(-1) === frame);
    if (!fits || !isAmount(at) || at < since) {
      yield { stack: null, weight: null };
      continue;
    }
    if (open.length > 0 && at > since) yield { stack: open, weight: at - since };
    since = at;
    if (type === 'O') open.push(frame);
    else open.pop();
  }
}
