import { stat, writeFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { adoptBatchFlags } from '@/lib/base/batch-flags';
import { InputError, messageOf, UsageError } from '@/lib/base/errors';
import { formatList } from '@/lib/base/format';
import { exportReport } from '@/lib/export/export';
import type { ExportFormat } from '@/lib/export/formats';
import { condensed } from '@/lib/export/warnings';
import { warningsOf, type Report } from '@/lib/profile/report';
import { FILTER_NAMES, parseFilter } from '@/lib/query/filter';
import type { Input } from '@/lib/reading/read-upload';
import { withLoadedReport, type OpenReport } from './load-report';
import { printNotice } from './notice';

export type SharedOptions = Partial<Record<(typeof FILTER_NAMES)[number], string | string[] | boolean>> & {
  symbols?: string[];
  source?: string[];
  capture?: string;
  output?: string;
};

export type ReportOptions = SharedOptions & { format: ExportFormat; table?: string };

export type WhyOptions = SharedOptions & { format: 'text' | 'json'; all?: boolean };

export type DiffOptions = SharedOptions & {
  format: 'text' | 'json';
  failOver?: number;
  inlined?: boolean;
  beforeCapture?: string;
  afterCapture?: string;
};

const STANDARD_INPUT = '-';

function inputsOf(paths: string[]): Input[] {
  return [...new Set(paths)].map((path) =>
    path === STANDARD_INPUT ? { name: 'stdin', chunks: process.stdin } : { name: path, path },
  );
}

/** The filter flags as the API's query. Checked here, so that a wrong call fails before a long read. */
export function queryOf(options: SharedOptions): URLSearchParams {
  const query = new URLSearchParams();
  for (const name of FILTER_NAMES) {
    for (const value of [options[name] ?? []].flat()) query.append(name, String(value));
  }
  parseFilter(query);
  return query;
}

/** Reads and names the files, tells of progress and warnings, and lends `use` the report. */
export async function withReport<T>(
  files: string[],
  options: SharedOptions,
  { warningPrefix = '', warns = true },
  use: (loaded: OpenReport) => T | Promise<T>,
): Promise<T> {
  adoptBatchFlags();
  const showProgress = (text: string): boolean => process.stderr.isTTY && process.stderr.write(`\r\x1b[K${text}`);
  const loadOptions = {
    symbols: inputsOf(options.symbols ?? []),
    source: inputsOf(options.source ?? []),
    capture: options.capture,
    onProgress: (fraction: number) => showProgress(`Reading… ${Math.floor(fraction * 100)}%`),
  };
  return withLoadedReport(inputsOf(files), loadOptions, (loaded) => {
    const { report, otherCaptures } = loaded;
    showProgress('');
    if (otherCaptures.length > 0) {
      const others = formatList(otherCaptures, Infinity);
      printNotice(
        `${warningPrefix}This is ${report.profile.name}. The input also holds ${others}; --capture picks one.`,
      );
    }
    if (warns) for (const warning of condensed(warningsOf(report))) printNotice(`${warningPrefix}warning: ${warning}`);
    return use(loaded);
  }).finally(() => showProgress(''));
}

function load(files: string[], options: SharedOptions, telling: Parameters<typeof withReport>[2]): Promise<Report> {
  return withReport(files, options, telling, ({ report }) => report);
}

/** A trace may be the only copy, and `-o` is easily given the wrong one of two names. */
export async function refuseToOverwrite(inputs: string[], { symbols = [], output = '' }: SharedOptions): Promise<void> {
  const identityOf = (path: string): Promise<string | null> =>
    stat(path, { bigint: true }).then(
      (file) => (file.isFile() ? `${file.dev}:${file.ino}` : null),
      () => null,
    );
  const [target, ...sources] = await Promise.all([output, ...inputs, ...symbols].map(identityOf));
  if (target && sources.includes(target)) throw new UsageError(`-o ${output} would replace a file that is being read.`);
}

export async function write(body: string | Readable, output: string | undefined): Promise<void> {
  if (output === undefined || output === '-') return pipeline(Readable.from(body), process.stdout, { end: false });
  try {
    await writeFile(output, body);
  } catch (error) {
    throw new InputError(`${output} could not be written (${messageOf(error).split(',')[0]}).`);
  }
}

export async function printReport(files: string[], options: ReportOptions): Promise<void> {
  const query = queryOf(options);
  if (options.table && options.format !== 'csv') throw new UsageError('--table goes with --format csv.');
  if (options.table) query.set('table', options.table);
  if (options.format === 'pprof' && options.output === undefined && process.stdout.isTTY) {
    throw new UsageError('pprof is binary: give -o FILE, or redirect the output.');
  }
  await refuseToOverwrite(files, options);
  // The text ends with the warnings, and a terminal would show them twice.
  const isOnTerminal = options.output === undefined && process.stdout.isTTY && process.stderr.isTTY;
  const report = await load(files, options, { warns: !(isOnTerminal && options.format === 'text') });
  await write((await exportReport(report, options.format, query)).body, options.output);
}

export async function printWhy(files: string[], options: WhyOptions): Promise<void> {
  const query = queryOf(options);
  if (options.all) query.set('all', '1');
  await refuseToOverwrite(files, options);
  const report = await load(files, options, {});
  const { exportWhy } = await import('@/lib/export/why');
  await write(exportWhy(report, options.format, query), options.output);
}

export async function printDiff(beforeFile: string, afterFile: string, options: DiffOptions): Promise<void> {
  const query = queryOf(options);
  if (options.inlined) query.set('inlined', '1');
  if (beforeFile === STANDARD_INPUT && afterFile === STANDARD_INPUT) {
    throw new UsageError('Only one side can come from standard input.');
  }
  await refuseToOverwrite([beforeFile, afterFile], options);
  const before = await load(
    [beforeFile],
    { ...options, capture: options.beforeCapture ?? options.capture },
    { warningPrefix: 'before: ' },
  );
  const after = await load(
    [afterFile],
    { ...options, capture: options.afterCapture ?? options.capture },
    { warningPrefix: 'after: ' },
  );
  const { exportDiff } = await import('@/lib/export/diff');
  const { body, largestIncrease, warnings } = await exportDiff(before, after, options.format, query);
  for (const warning of warnings) printNotice(`warning: ${warning}`);
  await write(body, options.output);
  if (options.failOver !== undefined && largestIncrease > options.failOver) {
    printNotice(`A share grew by ${largestIncrease.toFixed(2)} points, past --fail-over ${options.failOver}.`);
    process.exitCode = 1;
  }
}
