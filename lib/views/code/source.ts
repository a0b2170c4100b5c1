import { integerParameter, textParameter } from '@/lib/query/parameters';
import { select, type Selection } from '@/lib/query/selection';
import type { CodeAddress } from '@/lib/symbols/machine-code/code-holder';
import { splitSource, type NoSource, type SourceText, type WantedSource } from '@/lib/symbols/source/source-text';
import { declareView, type Unavailable } from '../view';
import { CodeReader } from './code-reader';
import { callsWithin, CODE_PARAMETERS, hotCopies } from './disassembly';
import { linesOf, type LineRow } from './lines';
import { occurrencesOf, type Occurrences } from './occurrences';

/** A file that some of a function's code comes from. */
export interface FunctionSource {
  wanted: WantedSource;
  /** Looked for on first use. */
  text(): SourceText | NoSource;
}

/** A stretch of a file. */
export interface ShownSource extends SourceText {
  /** The number of the first of `lines`, from 1. */
  firstLine: number;
  lineCount: number;
}

export interface Source {
  wanted: WantedSource;
  text: ShownSource | NoSource;
  /** The text of the function's hottest lines, in whichever file, where that is at hand. */
  quotes: { file: string; line: number; text: string }[];
}

/** Of a long file, this many lines are sent from each side of the one that is asked for. */
const LINES_EACH_WAY = 7500;
const LONGEST_LINE = 1000;
const MOST_QUOTES = 100;

export const SOURCE_PARAMETERS = {
  ...CODE_PARAMETERS,
  /** One of the function's files. Without it, that of its hottest line. */
  sourceFile: textParameter('name'),
  near: integerParameter(0, 2 ** 31),
};

export const sourceView = declareView(
  { parameters: SOURCE_PARAMETERS, usesSymbolFiles: true, showsCode: true },
  (report, query, files) => {
    const occurrences = occurrencesOf(report, query.function);
    if ('unavailable' in occurrences) return occurrences;
    return sourceOf(select(report, query.filter), occurrences, CodeReader.of(report, files), query);
  },
);

async function sourceOf(
  selection: Selection,
  occurrences: Occurrences,
  reader: CodeReader,
  { sourceFile, near }: { sourceFile: string | null; near: number | null },
): Promise<Source | Unavailable> {
  const lines = linesOf(selection, occurrences);
  const sources = await sourcesOf(selection, occurrences, reader, lines);
  // Only the function's own files, so that whoever may see it cannot read the rest of an attached tree.
  const chosen = sources.get(sourceFile ?? lines.at(0)?.file ?? '');
  if (!chosen)
    return { unavailable: `No code of this function is known to come from ${sourceFile ?? 'a source file'}.` };
  const quotes = lines.slice(0, MOST_QUOTES).flatMap(({ file, line }) => {
    const text = lineOf(sources.get(file)!.text(), line);
    return text === null ? [] : { file, line, text: shortened(text) };
  });
  return { wanted: chosen.wanted, text: stretchOf(chosen.text(), near), quotes };
}

export function lineOf(text: SourceText | NoSource, line: number): string | null {
  return ('lines' in text ? text.lines[line - 1] : null) ?? null;
}

function shortened(line: string): string {
  return line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
}

export function stretchOf(text: SourceText | NoSource, near: number | null): ShownSource | NoSource {
  if ('missing' in text) return text;
  const middle = Math.min(near ?? 0, text.lines.length);
  const skipped = Math.max(0, middle - LINES_EACH_WAY);
  const lines = text.lines.slice(skipped, middle + LINES_EACH_WAY).map(shortened);
  return { ...text, lines, firstLine: skipped + 1, lineCount: text.lines.length };
}

/** By path: the files of the function's sampled `lines`, and of its other instructions. */
export async function sourcesOf(
  selection: Selection,
  occurrences: Occurrences,
  reader: CodeReader,
  lines: LineRow[],
): Promise<Map<string, FunctionSource>> {
  const mentions = new Map<string, { lastLine: number; code?: CodeAddress }>();
  function mention(path: string | null, line: number, code: CodeAddress | undefined): void {
    if (path === null) return;
    const known = mentions.get(path);
    mentions.set(path, { lastLine: Math.max(line, known?.lastLine ?? 0), code: known?.code ?? code });
  }
  const frames = reader.framesOf(occurrences);
  for (const { file, line, frame } of lines) {
    const found = frames.get(frame);
    mention(file, line, found && { holder: found.copy.holder, address: found.address });
  }
  for (const { copy, listing } of (await hotCopies(selection, occurrences, reader, null)).copies) {
    for (const instruction of typeof listing === 'string' ? [] : listing.instructions) {
      const calls = callsWithin(reader, occurrences, copy, instruction);
      const code = { holder: copy.holder, address: instruction.address };
      for (const { file, line } of calls ? [instruction, ...calls] : []) mention(file, line, code);
    }
  }

  return new Map(
    Array.from(mentions, ([path, { lastLine, code }]) => {
      const compiled = code?.holder.compiledFile?.(code.address, path);
      const wanted = { path, md5: compiled?.md5 ?? null, lastLine, buildId: code?.holder.buildId ?? null };
      const find = (): SourceText | NoSource =>
        compiled?.text
          ? { suppliedAs: 'the debug information', proof: 'embedded', lines: splitSource(compiled.text) }
          : reader.sources.find(wanted);
      let text: SourceText | NoSource | undefined;
      return [path, { wanted, text: () => (text ??= find()) }];
    }),
  );
}
