import type { Readable } from 'node:stream';
import type { Selection } from '@/lib/query/selection';
import { textStream } from './chunks';
import type { ExportQuery } from './query';
import { hasUnevenWeights, textStacks } from './stacks';

export function foldedStacks(selection: Selection, query: ExportQuery): Readable {
  const { texts, stacks } = textStacks(selection, query);
  const amount = hasUnevenWeights(selection) ? 'value' : 'count';
  function* lines(): Iterable<string> {
    for (const stack of stacks) yield `${stack.frames.map((frame) => texts[frame]).join(';')} ${stack[amount]}\n`;
  }
  return textStream(lines());
}
