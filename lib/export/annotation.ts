import { formatCount, formatPercent, plural } from '@/lib/base/format';
import { markedName, markMeanings } from '@/lib/profile/marks';
import { displayName } from '@/lib/query/function-index';
import type { Annotation } from '@/lib/views/code/annotation';
import { describePosition, describeTarget, SKID, UNVERIFIED_CODE, UNVERIFIED_SOURCE } from '@/lib/views/code/describe';
import type { InstructionRow, ListedCopy } from '@/lib/views/code/disassembly';
import type { InlinedStep } from '@/lib/views/code/lines';
import { noHeat, type Heat } from '@/lib/views/code/occurrences';
import { lineOf } from '@/lib/views/code/source';
import { toJson } from './json-text';
import { alignColumns, printable, wrap } from './plain-text';

const MNEMONIC_WIDTH = 7;
const LONGEST_QUOTE = 160;

function textOfLine({ sources }: Annotation, file: string | undefined, line: number): string | null {
  const source = file === undefined ? undefined : sources.get(file);
  return source ? lineOf(source, line) : null;
}

function textOfInstruction({ mnemonic, operands, target }: InstructionRow, mnemonicWidth = 0): string {
  const name = target ? `<${markedName(describeTarget(target), target)}>` : '';
  return [mnemonic.padEnd(mnemonicWidth), operands, name].filter(Boolean).join(' ').trimEnd();
}

/** What keeps the result from being whole or sure. */
export function annotationWarnings({ missing, notes, copies, lines, sources, totalSamples }: Annotation): string[] {
  const sampledSources = [...new Set(lines.map(({ file }) => file))].map((file) => sources.get(file)!);
  const noLines = 'There are no lines: they need the debug information of the function’s file.';
  return [
    ...(totalSamples === 0 ? ['The function has no samples under this filter.'] : lines.length === 0 ? [noLines] : []),
    ...new Set(
      sampledSources.flatMap((source) => {
        if ('missing' in source) return source.missing;
        return source.proof ? [] : `${source.suppliedAs} is unverified. ${UNVERIFIED_SOURCE}`;
      }),
    ),
    ...(missing ? [missing] : []),
    ...(copies.some(({ unverified }) => unverified) ? [UNVERIFIED_CODE] : []),
    ...notes,
  ];
}

/** The fields are listed in docs/source-and-disassembly.md. Scripts rely on them: add freely, but never rename or remove. */
export function annotationJson(annotation: Annotation, reportWarnings: string[]): string {
  const { function: info, isWeighted, measure, lines, copies, files, ways, sources } = annotation;
  const countsOf = ({ self, total, selfSamples, totalSamples }: Heat = noHeat()): object => ({
    self: selfSamples,
    total: totalSamples,
    ...(isWeighted && { selfWeight: self, totalWeight: total }),
  });
  const callsOf = (calls: InlinedStep[]): object[] =>
    calls.map(({ name, file, line, unverified }) => ({ name, file, line, unverified: unverified || undefined }));
  return toJson({
    schemaVersion: 1,
    function: {
      space: info.space,
      object: info.object,
      name: displayName(info),
      ...countsOf(annotation),
      unverified: info.unverified || undefined,
      doubt: info.doubt,
      otherNames: info.otherNames,
    },
    weightUnit: isWeighted ? measure.unit : undefined,
    lines: lines.map((row) => ({
      file: row.file,
      line: row.line,
      ...countsOf(row),
      text: textOfLine(annotation, row.file, row.line),
      inlined: callsOf(row.ways[0].calls),
    })),
    instructions: copies.flatMap(({ instructions, unverified }, copy) =>
      instructions.map((row) => ({
        address: row.address,
        text: textOfInstruction(row),
        ...countsOf(row.heat),
        file: files[row.file] ?? null,
        line: row.file < 0 ? null : row.line,
        inlined: ways[row.way].length > 0 ? callsOf(ways[row.way]) : undefined,
        copy: copies.length > 1 ? copy : undefined,
        unverified: unverified || undefined,
      })),
    ),
    sources: Array.from(sources, ([file, source]) =>
      'missing' in source
        ? { file, suppliedAs: null, missing: source.missing }
        : { file, suppliedAs: source.suppliedAs, unverified: !source.proof || undefined },
    ),
    warnings: [...annotationWarnings(annotation), ...reportWarnings],
  });
}

export function annotationText(annotation: Annotation): string {
  const { function: info, measure, self, total, selfSamples, totalSamples, lines, copies } = annotation;
  const title = `${markedName(displayName(info), info)}${info.object ? ` in ${info.object}` : ''}`;
  const figures = (value: number, samples: number): string =>
    `${plural(samples, 'sample')} (${formatPercent(value, measure.total, 2)})`;
  const warnings = [...markMeanings(info), ...annotationWarnings(annotation)];
  const sections = [
    [printable(title), `  Self ${figures(self, selfSamples)}, total ${figures(total, totalSamples)}`],
    lines.length > 0 ? ['Lines', ...lineRows(annotation)] : [],
    ...copies.map((copy) => [
      printable(
        `Instructions of ${markedName(displayName(copy.function), copy.function)}, from ${markedName(copy.suppliedAs, copy)}`,
      ),
      ...instructionRows(annotation, copy),
    ]),
    copies.length > 0 ? wrap(SKID, '') : [],
    warnings.length > 0 ? ['Notes', ...warnings.flatMap((warning) => wrap(warning, '  '))] : [],
  ];
  return `${sections.flatMap((section) => (section.length > 0 ? section.join('\n') : [])).join('\n\n')}\n`;
}

const HEAT_HEADERS = ['self', 'share', 'total'];

/** The share is of the function's own self. */
function heatCells(annotation: Annotation, { self, selfSamples, totalSamples }: Heat = noHeat()): string[] {
  const count = (samples: number): string => (samples > 0 ? formatCount(samples) : '');
  return [count(selfSamples), selfSamples > 0 ? formatPercent(self, annotation.self) : '', count(totalSamples)];
}

function quote(annotation: Annotation, file: string, line: number): string {
  const text = (textOfLine(annotation, file, line) ?? '').trim().replaceAll('\t', ' ');
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
}

function lineRows(annotation: Annotation): string[] {
  const rows = annotation.lines.flatMap((row) => {
    const calls = row.ways[0].calls.map((call) => `${describePosition(call)} > ${markedName(call.name, call)}`);
    return [
      [...heatCells(annotation, row), describePosition(row), quote(annotation, row.file, row.line)],
      ...calls.map((call, depth) => ['', '', '', '', `  ${depth === 0 ? 'inlined:' : '        '} ${call}`]),
    ];
  });
  return alignColumns('rrrll', [[...HEAT_HEADERS, 'line', ''], ...rows]);
}

/** Each run of instructions stands under its source line. A `>` marks where a jump lands. */
function instructionRows(annotation: Annotation, { instructions }: ListedCopy): string[] {
  const landings = new Set(instructions.map(({ jumpTo }) => jumpTo));
  const aside = (text: string): string[] => ['', '', '', '', text];
  const rows = instructions.flatMap((row, index) => {
    const previous = instructions[index - 1] as InstructionRow | undefined;
    const [file, line] = [annotation.files[row.file], row.line];
    const startsLine = row.file >= 0 && (row.file !== previous?.file || line !== previous.line);
    const address = `${landings.has(index) ? '> ' : ''}${row.address}`;
    return [
      ...(row.followsGap ? [aside('…')] : []),
      ...(startsLine ? [aside(`// ${describePosition({ file, line })}  ${quote(annotation, file, line)}`)] : []),
      [...heatCells(annotation, row.heat), address, textOfInstruction(row, MNEMONIC_WIDTH)],
    ];
  });
  return alignColumns('rrrrl', [[...HEAT_HEADERS, 'address', ''], ...rows]);
}
