import type { SymbolFile } from '@/lib/profile/symbol-file';
import type { FunctionInfo } from '@/lib/query/function-index';
import type { Selection } from '@/lib/query/selection';
import type { Syntax } from '@/lib/symbols/machine-code/instruction';
import type { NoSource, SourceText, WantedSource } from '@/lib/symbols/source/source-text';
import { CodeReader } from './code-reader';
import { disassemblyOf, type Disassembly } from './disassembly';
import { linesOf, type LineRow } from './lines';
import { addHeat, noHeat, occurrencesOf, type Heat, type Occurrences } from './occurrences';
import { sourcesOf } from './source';

/** All that is known of one function's lines and instructions, as the command line prints it. */
export interface Annotation extends Disassembly, Heat {
  function: FunctionInfo;
  /** Samples have weights, so values are not their number. */
  isWeighted: boolean;
  lines: LineRow[];
  /** By path. */
  sources: Map<string, SourceText | NoSource>;
}

interface AnnotationOptions {
  syntax?: Syntax;
  /** Gets each file with samples, and may find one that was not supplied. */
  completeSource?(wanted: WantedSource, supplied: SourceText | NoSource): Promise<SourceText | NoSource>;
}

/** `info` is one of the report's functions. */
export async function annotate(
  selection: Selection,
  files: SymbolFile[],
  info: FunctionInfo,
  { syntax, completeSource }: AnnotationOptions = {},
): Promise<Annotation> {
  const occurrences = occurrencesOf(selection.report, info.key) as Occurrences;
  const reader = CodeReader.of(selection.report, files);
  const heat = noHeat();
  addHeat(selection, occurrences, () => ({ places: [heat], own: [heat] }));
  const lines = linesOf(selection, occurrences);
  const sampledFiles = new Set(lines.map(({ file }) => file));
  const sources = await Promise.all(
    Array.from(await sourcesOf(selection, occurrences, reader, lines), async ([path, { wanted, text }]) => {
      return [path, completeSource && sampledFiles.has(path) ? await completeSource(wanted, text()) : text()] as const;
    }),
  );
  return {
    function: info,
    ...heat,
    isWeighted: selection.samples.weight !== null,
    lines,
    sources: new Map(sources),
    ...(await disassemblyOf(selection, occurrences, reader, syntax ?? null)),
  };
}
