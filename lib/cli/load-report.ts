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
  /** A capture's name, or a part of it that fits only one, such as its host or tag. */
  capture?: string;
}

export interface LoadedReport {
  report: Report;
  /** The names of the input's other captures. */
  otherCaptures: string[];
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

async function nameWithDebuginfod(profile: Profile, files: SymbolFile[]): Promise<Report> {
  const report = nameProfile(profile, files);
  const settings = debuginfodSettings();
  if (!settings) return report;
  const spool = new Spool();
  try {
    const fetched = await fetchOnce(report, settings, spool);
    const better = fetched.files.length > 0 ? nameProfile(profile, [...files, ...fetched.files]) : report;
    better.names.warnings.push(...fetched.warnings);
    return better;
  } finally {
    spool.close();
  }
}

/** From files to a named report, with no server and nothing stored. */
export async function loadReport(inputs: Input[], options: LoadOptions = {}): Promise<LoadedReport> {
  const symbols = await readSymbolFiles(options.symbols ?? []);
  try {
    const upload = await readUpload(inputs, options);
    try {
      const capture = pick(upload.captures, options.capture);
      const report = await nameWithDebuginfod(capture.profile, [...capture.symbolFiles, ...symbols.files]);
      report.names.warnings.push(...symbols.warnings);
      const otherCaptures = upload.captures.filter((other) => other !== capture).map(({ profile }) => profile.name);
      return { report, otherCaptures };
    } finally {
      upload.close();
    }
  } finally {
    symbols.close();
  }
}
