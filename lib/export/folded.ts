import type { Selection } from '@/lib/analysis/selection';
import { joinText } from './chunks';
import { hasUnevenWeights, textStacks } from './stacks';

export function foldedStacks(selection: Selection, query: URLSearchParams): string | Uint8Array {
  const { texts, stacks } = textStacks(selection, query);
  const amount = hasUnevenWeights(selection) ? 'value' : 'count';
  function* lines(): Iterable<string> {
    for (const stack of stacks) yield `${stack.frames.map((frame) => texts[frame]).join(';')} ${stack[amount]}\n`;
  }
  return joinText(lines());
}
