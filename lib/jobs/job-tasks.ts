// What runs inside a job worker. It knows only local files: never the database or the blob store.
import { join } from 'node:path';
import {
  fileSource,
  joinedSource,
  withOpenFiles,
  writeParts,
  writePartsDuring,
  type OpenFiles,
} from '@/lib/base/local-files';
import { decodeProfile, encodeCompanions, encodeProfile, encodeReport } from '@/lib/profile/encoding';
import { defaultEvent, type Profile } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { inQueryOrder } from '@/lib/query/query-order';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { readUpload, type Upload } from '@/lib/reading/read-upload';
import { namingFacts, type NamingFacts, type SymbolNeed } from '@/lib/symbol-store/facts';
import { openSymbolFiles, type SymbolFilePaths } from '@/lib/symbol-store/open-files';
import { attachedOutcomes, type AttachedOutcomes } from '@/lib/symbol-store/outcomes';
import { unpackSymbols } from '@/lib/symbol-store/unpack';
import { Evidence } from '@/lib/symbols/evidence';
import { nameProfile } from '@/lib/symbols/name-profile';
import { summarise, type ReportSummary } from '@/lib/views/overview/summary';
import { views } from '@/lib/views/views';
import type { OnProgress } from '@/lib/workers/protocol';
import { FIRST_VIEWS, RELEASE, type FirstViews } from './first-views';

const LARGE_REPORT_ROWS = 1_000_000;

export interface CaptureFiles {
  rawPath: string;
  /** The same for all of an upload's captures. */
  companionsPath: string;
  companionsAt: number;
  /** What it could use from the store, if it has been named with its own files already. */
  needs?: SymbolNeed[];
}

export interface WrittenCapture extends CaptureFiles {
  name: string;
  format: string;
}

interface ReadInput {
  name: string;
  partPaths: string[];
  /** Where to write. */
  folder: string;
}

export interface NameInput extends SymbolFilePaths {
  rawPath: string;
  namedPath: string;
  firstViewsPath: string;
}

export interface Naming {
  summary: ReportSummary;
  facts: NamingFacts;
  outcomes: AttachedOutcomes;
  hasFirstViews: boolean;
  /** The named report leaves its tables of events to the raw one. */
  sharesEvents: boolean;
}

/** A raw profile with its names, and what they were taken from. */
export interface NamedCapture {
  raw: Profile;
  report: IndexedReport;
  symbolFiles: ReturnType<typeof openSymbolFiles>;
  evidence: Evidence;
}

/** Closes the upload. `meanwhile` runs while the first capture's raw profile is written, and can read its companions. */
export async function writeCaptures(
  upload: Upload,
  folder: string,
  meanwhile: (first: WrittenCapture) => void = () => {},
): Promise<WrittenCapture[]> {
  try {
    const companionsPath = join(folder, 'companions');
    writeParts(companionsPath, encodeCompanions(upload.captures));
    const captures = upload.captures.map(({ profile: { name, format } }, index): WrittenCapture => {
      return { name, format, rawPath: join(folder, `${index}.raw`), companionsPath, companionsAt: index };
    });
    for (const [index, capture] of captures.entries()) {
      const parts = encodeProfile(upload.captures[index].profile);
      if (index === 0) await writePartsDuring(capture.rawPath, parts, () => meanwhile(capture));
      else writeParts(capture.rawPath, parts);
    }
    return captures;
  } finally {
    upload.close();
  }
}

async function read({ name, partPaths, folder }: ReadInput, onProgress: OnProgress): Promise<WrittenCapture[]> {
  // A client that sends small pieces leaves thousands of parts.
  const source = joinedSource(partPaths.map((path) => fileSource(path)));
  return writeCaptures(await readUpload([{ name, source }], { onProgress, keepTexts: true }), folder);
}

function firstViewsOf(report: Report): FirstViews {
  const answers = FIRST_VIEWS.map((view) => [view, JSON.stringify(views[view].answer(report))]);
  return { release: RELEASE, answers: Object.fromEntries(answers) };
}

/** The result reads from `files` for as long as it is in use. */
export function nameCapture(raw: Profile, files: OpenFiles, paths: SymbolFilePaths): NamedCapture {
  const symbolFiles = openSymbolFiles(files, paths);
  const evidence = new Evidence(symbolFiles);
  return { raw, report: inQueryOrder(nameProfile(raw, symbolFiles, evidence)), symbolFiles, evidence };
}

export function writeNamed({ raw, report, symbolFiles, evidence }: NamedCapture, input: NameInput): Naming {
  const { stacks, tables } = report.profile;
  const sharesEvents = !!(tables.syscalls ?? tables.requests ?? tables.interrupts);
  writeParts(input.namedPath, encodeReport(report, sharesEvents ? raw : undefined));
  const events = Object.values(tables).reduce((sum, table) => sum + (table?.length ?? 0), 0);
  const rows = defaultEvent(report.profile).samples.length + stacks.length + events / 5;
  // Findings read the shared tables, and opening a report should not.
  const hasFirstViews = rows > LARGE_REPORT_ROWS || sharesEvents;
  if (hasFirstViews) writeParts(input.firstViewsPath, [Buffer.from(JSON.stringify(firstViewsOf(report)))]);
  const outcomes = attachedOutcomes(report, symbolFiles, evidence);
  return { summary: summarise(report), facts: namingFacts(report), outcomes, hasFirstViews, sharesEvents };
}

function name(input: NameInput): Promise<Naming> {
  return withOpenFiles((files) =>
    writeNamed(nameCapture(decodeProfile(files.source(input.rawPath)), files, input), input),
  );
}

export const jobTasks = { read, name, unpackSymbols };
export type JobTasks = typeof jobTasks;
