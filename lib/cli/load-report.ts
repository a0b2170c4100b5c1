import { Spool } from '@/lib/archive/spool';
import { UsageError } from '@/lib/base/errors';
import { formatList } from '@/lib/base/format';
import type { Profile } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { readSymbolFiles } from '@/lib/reading/read-symbols';
import { readUpload, type CaptureWithFiles, type Input, type ReadOptions } from '@/lib/reading/read-upload';
import { debuginfodSettings } from '@/lib/symbol-store/debuginfod-settings';
import { fetchOnce } from '@/lib/symbol-store/fetch-once';
import { nameProfile } from '@/lib/symbols/name-profile';

export interface LoadOptions extends Pick<ReadOptions, 'onProgress'> {
  symbols?: Input[];
  source?: Input[];
  /** A capture's name, or a part of it that fits only one, such as its host or tag. */
  capture?: string;
}

export interface LoadedReport {
  report: Report;
  /** The names of the input's other captures. */
  otherCaptures: string[];
}

export interface OpenReport extends LoadedReport {
  symbolFiles: SymbolFile[];
}

function pick(captures: CaptureWithFiles[], wanted: string | undefined): CaptureWithFiles {
  if (wanted === undefined) return captures[0];
  const tests = [
    (name: string) => name === wanted,
    (name: string) => `.${name}.`.includes(`.${wanted}.`),
    (name: string) => name.includes(wanted),
  ];
  const fitting = tests
    .map((test) => captures.filter(({ profile }) => test(profile.name)))
    .find(({ length }) => length);
  if (fitting?.length === 1) return fitting[0];
  const names = formatList(
    (fitting ?? captures).map(({ profile }) => profile.name),
    50,
  );
  if (fitting) throw new UsageError(`--capture ${wanted} fits more than one capture: ${names}.`);
  throw new UsageError(`There is no capture named ${wanted}. The input holds ${names}.`);
}

async function nameWithDebuginfod(
  profile: Profile,
  supplied: SymbolFile[],
  spool: Spool,
): Promise<Pick<OpenReport, 'report' | 'symbolFiles'>> {
  const report = nameProfile(profile, supplied);
  const settings = debuginfodSettings();
  if (!settings) return { report, symbolFiles: supplied };
  const fetched = await fetchOnce(report, settings, spool);
  const symbolFiles = [...supplied, ...fetched.files];
  const better = fetched.files.length > 0 ? nameProfile(profile, symbolFiles) : report;
  better.names.warnings.push(...fetched.warnings);
  return { report: better, symbolFiles };
}

/** From files to a named report, with no server and nothing stored. Its symbol files can be read until `use` ends. */
export async function withLoadedReport<T>(
  inputs: Input[],
  options: LoadOptions,
  use: (loaded: OpenReport) => T | Promise<T>,
): Promise<T> {
  const opened: { close(): void }[] = [];
  const closedLater = <Held extends { close(): void }>(held: Held): Held => {
    opened.push(held);
    return held;
  };
  try {
    const symbols = closedLater(await readSymbolFiles(options.symbols ?? []));
    const source = closedLater(await readSymbolFiles(options.source ?? [], 'source'));
    const { captures } = closedLater(await readUpload(inputs, options));
    // The readers' caches are done with, and naming can use their memory.
    globalThis.gc?.();
    const capture = pick(captures, options.capture);
    const supplied = [...capture.symbolFiles, ...symbols.files, ...source.files];
    const named = await nameWithDebuginfod(capture.profile, supplied, closedLater(new Spool()));
    named.report.names.warnings.push(...symbols.warnings, ...source.warnings);
    const otherCaptures = captures.filter((other) => other !== capture).map(({ profile }) => profile.name);
    return await use({ ...named, otherCaptures });
  } finally {
    for (const held of opened) held.close();
  }
}

export function loadReport(inputs: Input[], options: LoadOptions = {}): Promise<LoadedReport> {
  return withLoadedReport(inputs, options, ({ report, otherCaptures }) => ({ report, otherCaptures }));
}
