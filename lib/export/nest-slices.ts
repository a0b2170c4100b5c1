// The slices of one row of a Trace Event file must nest. A system call that sleeps overlaps the runs on either side.
import type { Span } from '@/lib/views/tracks/describe';

/**
 * Merges two sequences, each in order and free of overlaps, so that they nest, parents first. A call that lies within one
 * state becomes its child. Any other becomes the parent of its states, which are cut at its ends.
 */
export function* nested<Slice extends Span>(states: Iterable<Slice>, calls: Iterable<Slice>): Iterable<Slice> {
  const upcoming = calls[Symbol.iterator]();
  let call: Slice | undefined = upcoming.next().value;
  /** The end of the last call that became a parent. */
  let parentEndNs = -Infinity;
  for (const state of states) {
    for (let startNs = state.startNs; startNs < state.endNs;) {
      const isOutside = (some: Slice): boolean => some.startNs < state.startNs || some.endNs > state.endNs;
      for (; call && call.startNs <= startNs && isOutside(call); call = upcoming.next().value) {
        parentEndNs = call.endNs;
        yield call;
      }
      const children: Slice[] = [];
      let endNs = Math.min(state.endNs, parentEndNs > startNs ? parentEndNs : Infinity);
      for (; call && call.startNs < endNs && !isOutside(call); call = upcoming.next().value) children.push(call);
      endNs = Math.min(endNs, call?.startNs ?? Infinity);
      if (endNs > startNs) yield { ...state, startNs, endNs };
      yield* children;
      startNs = endNs;
    }
  }
  for (; call; call = upcoming.next().value) yield call;
}
