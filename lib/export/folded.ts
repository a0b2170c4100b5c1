import type { Selection } from '@/lib/analysis/selection';
import { joinText } from './chunks';
import { textStacks } from './stacks';

export function foldedStacks(selection: Selection, query: URLSearchParams): string | Uint8Array {
  const { texts, stacks } = textStacks(selection, query);
  function* lines(): Iterable<string> {
    for (const { frames, value } of stacks) yield `${frames.map((frame) => texts[frame]).join(';')} ${value}\n`;
  }
  return joinText(lines());
}
