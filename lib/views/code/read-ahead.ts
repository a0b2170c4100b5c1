import { functionsView } from '../cpu/functions';
import { declareView } from '../view';
import { CodeReader } from './code-reader';
import { listingOf } from './listing';
import { occurrencesOf } from './occurrences';

/** The hottest few, so that one of them is likely to be in the binary that matters. */
const FUNCTIONS = 3;

/**
 * Indexing a large binary's symbols and loading a decoder take most of the time that its first function needs to open. The
 * table of functions asks for this view, so that a worker does both while someone is still choosing.
 */
export const codeAheadView = declareView(
  { needs: ['samples'], usesSymbolFiles: true, showsCode: true },
  async (report, _query, files) => {
    const { rows } = functionsView.answer(report, new URLSearchParams({ limit: `${FUNCTIONS}` }));
    const reader = CodeReader.of(report, files);
    let listed = 0;
    for (const { key } of rows) {
      const occurrences = occurrencesOf(report, key);
      if ('unavailable' in occurrences) continue;
      // Any copy will do. Finding the hottest takes a pass over all stacks, for which the next filter would wait.
      const [located] = reader.framesOf(occurrences).values();
      if (located && typeof (await listingOf(reader, located.copy, 'att')) !== 'string') listed++;
    }
    return { listed };
  },
);
