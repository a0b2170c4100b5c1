import { formatCount, formatDuration, plural } from '@/lib/base/format';
import type { GpuRun } from '@/lib/profile/gpu';
import { IndexedReport } from '@/lib/query/indexed-report';
import { describeRoof, formatFigure, formatRegisters, formatSize, NOT_COLLECTED } from '@/lib/views/gpu/describe';
import { kernelsOf, likelyCauses, totalTime, type KernelRow } from '@/lib/views/gpu/kernels';
import { rooflineOf, type Roofline } from '@/lib/views/gpu/roofline';
import { code, escapeMarkdown, markdownTable } from './markdown-text';
import { alignColumns, wrap } from './plain-text';
import type { ExportQuery } from './query';

const TEXT_ROWS = 50;
const MARKDOWN_ROWS = 15;
const LONGEST_NAME = 160;

/** The report's `gpu` field, or undefined. Its fields are listed in docs/gpu-and-debuggers.md. */
export function gpuJson(report: IndexedReport, query: ExportQuery): object | undefined {
  const run = report.profile.gpu;
  if (!run) return undefined;
  const rows = kernelsOf(report, query).map(({ row }) => row);
  const { level, precision, device, ridge, points, unplotted, notes } = rooflineOf(report, query);
  return {
    tool: run.tool,
    system: run.system,
    durations: run.durations,
    dispatches: rows.reduce((sum, row) => sum + row.calls, 0),
    kernels: rows.map(({ name, calls, totalNs, meanNs, medianNs, minNs, maxNs, share, launch, flops, bytes }) => ({
      name,
      calls,
      // Lost timestamps are still timestamps, and their differences add up to nothing.
      totalNs: run.durations === 'lost' ? 0 : totalNs,
      meanNs,
      medianNs,
      minNs,
      maxNs,
      share,
      launch,
      flops,
      bytes,
    })),
    ceilings: run.ceilings,
    roofline: {
      level,
      precision,
      device,
      ridge,
      points: points.map(({ name, intensity, gflops, mainPrecision, roof, caveat }) => {
        return { name, intensity, gflops, mainPrecision, roof, caveat };
      }),
      unplotted: unplotted.map(({ name, reason, explanation }) => ({ name, reason, explanation })),
      notes,
    },
    likelyCauses: likelyCauses(run) ?? undefined,
  };
}

/** A heading, sentences, and a table whose last column is a kernel's name. */
interface Section {
  title: string;
  sentences: string[];
  alignments: string;
  heading: string[];
  rows: string[][];
}

export function clipName(name: string): string {
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 41)}…${name.slice(-40)}` : name;
}

function kernelSection(run: GpuRun, rows: KernelRow[], limit: number): Section {
  const time = (ns: number | null): string =>
    ns !== null ? formatDuration(ns) : run.durations === 'lost' ? 'lost' : NOT_COLLECTED;
  const dispatches = plural(
    rows.reduce((sum, row) => sum + row.calls, 0),
    'dispatch',
    'dispatches',
  );
  const gpu = run.system.model ?? run.system.architecture;
  const total = rows.length > 0 ? ` Kernel time: ${time(totalTime(rows))}.` : '';
  const shown = rows.length > limit ? ` The first ${limit} are listed.` : '';
  return {
    title: 'Kernels',
    sentences: [`${dispatches} of ${plural(rows.length, 'kernel')}${gpu ? ` on ${gpu}` : ''}.${total}${shown}`],
    alignments: 'rrrrrrrrl',
    heading: ['Calls', 'Total', 'Mean', 'Median', 'Share', 'Grid', 'Group', 'Registers', 'Kernel'],
    rows: rows
      .slice(0, limit)
      .map((row) => [
        formatCount(row.calls),
        ...[row.totalNs, row.meanNs, row.medianNs].map(time),
        row.share === null ? time(null) : `${row.share.toFixed(2)}%`,
        ...[formatSize(row.launch?.grid), formatSize(row.launch?.group), formatRegisters(row.launch)].map(
          (text) => text ?? NOT_COLLECTED,
        ),
        clipName(row.name),
      ]),
  };
}

/** Kernels that are left off for one reason share a sentence, unless there is only one. */
function describeUnplotted({ unplotted }: Roofline): string[] {
  return [...new Set(unplotted.map(({ reason }) => reason))].map((reason) => {
    const kernels = unplotted.filter((kernel) => kernel.reason === reason);
    const example = kernels.length > 1 ? `${plural(kernels.length, 'kernel')} such as ` : '';
    return `Not plotted: ${example}${clipName(kernels[0].name)}. ${kernels[0].explanation}`;
  });
}

function rooflineSection(roofline: Roofline, limit: number): Section {
  const { ceilings, level, precision, device, ridge, points, notes } = roofline;
  const roof =
    ridge !== null &&
    `Device ${device}: ${level} ${formatFigure(ceilings!.bandwidth[level]!)} GB/s and ${precision} ` +
      `${formatFigure(ceilings!.compute[precision!]!)} GFLOP/s, which meet at ${formatFigure(ridge)} FLOPs per byte.`;
  return {
    title: 'Roofline',
    sentences: [...(roof ? [roof] : []), ...notes, ...describeUnplotted(roofline)],
    alignments: 'rrll',
    heading: ['GFLOP/s', `FLOPs/${level} byte`, 'Verdict', 'Kernel'],
    rows: points
      .slice(0, limit)
      .map((point) => [
        formatFigure(point.gflops),
        formatFigure(point.intensity),
        describeRoof(point),
        clipName(point.name),
      ]),
  };
}

function sectionsOf(report: IndexedReport, query: ExportQuery, usualRows: number): Section[] {
  const run = report.profile.gpu;
  if (!run) return [];
  const limit = query.limit ?? usualRows;
  const rows = kernelsOf(report, query).map(({ row }) => row);
  return [kernelSection(run, rows, limit), rooflineSection(rooflineOf(report, query), limit)].filter(
    (section) => section.sentences.length + section.rows.length > 0,
  );
}

/** The lines of each section. None unless the report is of a GPU run. */
export function gpuText(report: IndexedReport, query: ExportQuery): string[][] {
  return sectionsOf(report, query, TEXT_ROWS).map(({ title, sentences, alignments, heading, rows }) => [
    title.toUpperCase(),
    ...sentences.flatMap((sentence) => wrap(sentence, '  ')),
    ...(rows.length > 0 ? ['', ...alignColumns(alignments, [heading, ...rows])] : []),
  ]);
}

/** Blocks of Markdown. None unless the report is of a GPU run. */
export function gpuMarkdown(report: IndexedReport, query: ExportQuery): string[] {
  return sectionsOf(report, query, MARKDOWN_ROWS).flatMap(({ title, sentences, alignments, heading, rows }) => [
    `### ${title}`,
    ...sentences.map(escapeMarkdown),
    markdownTable(
      alignments,
      heading,
      rows.map((cells) => [...cells.slice(0, -1), code(cells.at(-1)!)]),
    ),
  ]);
}
