// What runs inside a job worker. It knows only local files: never the database or the blob store.
import { join } from 'node:path';
import { decodeProfile, encodeProfile, encodeReport } from '@/lib/profile/encoding';
import { defaultEvent } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { inQueryOrder } from '@/lib/query/query-order';
import { nameProfile } from '@/lib/symbols/name-profile';
import { summarise, type ReportSummary } from '@/lib/views/overview/summary';
import { views } from '@/lib/views/views';
import { packCompanions, unpackCompanions } from './companion-pack';
import { FIRST_VIEWS, RELEASE, type FirstViews } from './first-views';
import { joinedSource, withOpenFiles, writeParts } from './local-files';
import { readUpload } from './read-upload';
import { namingFacts, symbolTasks, type NamingFacts } from './symbols/tasks';
import type { OnProgress } from './workers/protocol';

const LARGE_REPORT_ROWS = 1_000_000;

export interface CaptureFiles {
  rawPath: string;
  /** The same for all of an upload's captures. */
  companionsPath: string;
  companionsAt: number;
}

export interface ReadCapture extends CaptureFiles {
  name: string;
  format: string;
}

interface ReadInput {
  name: string;
  partPaths: string[];
  /** Where to write. */
  folder: string;
}

interface NameInput extends CaptureFiles {
  extraFiles: (Omit<SymbolFile, 'source'> & { path: string })[];
  namedPath: string;
  firstViewsPath: string;
}

export interface Naming {
  summary: ReportSummary;
  facts: NamingFacts;
  hasFirstViews: boolean;
}

function read({ name, partPaths, folder }: ReadInput, onProgress: OnProgress): Promise<ReadCapture[]> {
  return withOpenFiles(async (files) => {
    const source = joinedSource(partPaths.map((path) => files.source(path)));
    const upload = await readUpload([{ name, source }], { onProgress, keepTexts: true });
    try {
      const companionsPath = join(folder, 'companions');
      const { chunks, starts } = packCompanions(upload.captures);
      writeParts(companionsPath, chunks);
      return upload.captures.map(({ profile }, index) => {
        const rawPath = join(folder, `${index}.raw`);
        writeParts(rawPath, encodeProfile(profile));
        return { name: profile.name, format: profile.format, rawPath, companionsPath, companionsAt: starts[index] };
      });
    } finally {
      upload.close();
    }
  });
}

function firstViewsOf(report: Report): FirstViews {
  const answers = FIRST_VIEWS.map((view) => [view, JSON.stringify(views[view].answer(report))]);
  return { release: RELEASE, answers: Object.fromEntries(answers) };
}

function name(input: NameInput): Promise<Naming> {
  const { rawPath, companionsPath, companionsAt, extraFiles, namedPath, firstViewsPath } = input;
  return withOpenFiles((files) => {
    const own = unpackCompanions(files.source(companionsPath), companionsAt).symbolFiles;
    const extra = extraFiles.map(({ path, ...file }) => ({ ...file, source: files.source(path) }));
    const report = inQueryOrder(nameProfile(decodeProfile(files.source(rawPath)), [...own, ...extra]));
    writeParts(namedPath, encodeReport(report));
    const { stacks, tables } = report.profile;
    const events = Object.values(tables).reduce((sum, table) => sum + (table?.length ?? 0), 0);
    const rows = defaultEvent(report.profile).samples.length + stacks.length + events / 5;
    const hasFirstViews = rows > LARGE_REPORT_ROWS;
    if (hasFirstViews) writeParts(firstViewsPath, [Buffer.from(JSON.stringify(firstViewsOf(report)))]);
    return { summary: summarise(report), facts: namingFacts(report), hasFirstViews };
  });
}

export const jobTasks = { read, name, ...symbolTasks };
export type JobTasks = typeof jobTasks;
