// What runs inside a query worker.
import type { Readable } from 'node:stream';
import { LRUCache } from 'lru-cache';
import { OpenFiles, withOpenFiles } from '@/lib/base/local-files';
import { exportReport } from '@/lib/export/export';
import { decodeCompanions, decodeReport } from '@/lib/profile/encoding';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { IndexedReport } from '@/lib/query/indexed-report';
import { numberSetting } from '@/lib/store/settings';
import { openSymbolFiles, type SymbolFilePaths } from '@/lib/symbol-store/open-files';
import { redactReport } from '@/lib/team/redact';
import type { RedactionPolicy } from '@/lib/team/redactions';
import { compareView } from '@/lib/views/compare/compare';
import { viewNamed, views } from '@/lib/views/views';
import { teamQueries } from '../team-queries';
import { keepBody, type AnswerBody } from './answer-body';
import { listFiles, readFileLines, searchFiles } from './text-files';

export type Question = { query: string } & (
  | { kind: 'view'; name: string }
  | { kind: 'export'; format: string }
  | { kind: 'comparison' | 'warm' }
  | { kind: 'team'; name: keyof typeof teamQueries; argument: unknown }
  | { kind: 'files' | 'file-lines' | 'file-search' }
);

/** A named report; for questions about files, a pack of companions. */
export interface Subject {
  path: string;
  /** The raw profile, for a report that shares its tables of events. */
  eventsPath?: string;
  companionsAt?: number | null;
  redactions?: RedactionPolicy;
  symbols?: SymbolFilePaths;
}

/** Already encoded, so that the web thread only passes it on. */
export interface Answer<Body = AnswerBody> {
  body: Body;
  contentType: string;
  extension?: string;
}

type Content = Answer<string | Readable>;

export interface Task {
  question: Question;
  subjects: Subject[];
  /** Where to put the answer if it is large. Whoever asks removes the file. */
  answerPath: string;
}

const cacheBytes = Math.max(1, numberSetting('queryCacheBytes').value);
/** Views build indexes, so a report takes more memory than its file. Small ones must not push out a huge one. */
const weigh = (fileBytes: number): number => Math.min(Math.ceil(0.75 * cacheBytes), 2 * fileBytes + 2 ** 20);

const cache = new LRUCache<string, { report: IndexedReport; files: OpenFiles; size: number }>({
  maxSize: cacheBytes,
  sizeCalculation: (entry) => entry.size,
  max: 200,
  // An open file keeps its disk space, also after its report is purged.
  ttl: 30 * 60_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
  // Not at once: loading one side of a comparison may push out the other.
  dispose: ({ files }) => void setImmediate(() => files.close()),
});

function reportOf({ path, eventsPath, redactions }: Subject): IndexedReport {
  const key = JSON.stringify([path, redactions]);
  const cached = cache.get(key);
  if (cached) return cached.report;
  const files = new OpenFiles();
  try {
    const source = files.source(path);
    const events = eventsPath ? files.source(eventsPath) : undefined;
    const whole = decodeReport(source, events);
    const report = new IndexedReport(redactions ? redactReport(whole, redactions) : whole);
    cache.set(key, { report, files, size: weigh(source.size + (events?.size ?? 0)) });
    return report;
  } catch (error) {
    files.close();
    throw error;
  }
}

/** What is parsed of the files goes with the list. That can be large, so few are kept, and not for long. */
const symbolCache = new LRUCache<string, { symbolFiles: SymbolFile[]; files: OpenFiles }>({
  max: 2,
  ttl: 5 * 60_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
  dispose: ({ files }) => files.close(),
});

function symbolFilesOf(paths: SymbolFilePaths): SymbolFile[] {
  const key = JSON.stringify(paths);
  const cached = symbolCache.get(key);
  if (cached) return cached.symbolFiles;
  const files = new OpenFiles();
  try {
    const symbolFiles = openSymbolFiles(files, paths);
    symbolCache.set(key, { symbolFiles, files });
    return symbolFiles;
  } catch (error) {
    files.close();
    throw error;
  }
}

/** Between them, these views build the indexes and the sums of the whole that filters start from. */
function warm(report: IndexedReport): void {
  for (const view of [views.overview, views.timeline, views.flame]) view.answer(report);
}

function json(value: unknown): Content {
  return { body: JSON.stringify(value ?? null), contentType: 'application/json' };
}

function answerAboutFiles(kind: Question['kind'], pack: Subject, query: URLSearchParams): Promise<Content | null> {
  return withOpenFiles((files) => {
    const { texts } = decodeCompanions(files.source(pack.path), pack.companionsAt ?? 0);
    if (kind === 'files') return json(listFiles(texts));
    const chosen = texts.filter((file) => file.path === query.get('path'));
    if (kind === 'file-search') return json(searchFiles(query.has('path') ? chosen : texts, query.get('q') ?? ''));
    return chosen.length > 0 ? json(readFileLines(chosen[0], query)) : null;
  });
}

/** Null where there is no such view or file. */
async function answerOf(question: Question, subjects: Subject[]): Promise<Content | null> {
  const [first, second] = subjects;
  const query = new URLSearchParams(question.query);
  switch (question.kind) {
    case 'view': {
      const view = viewNamed(question.name);
      if (!view || (view.usesSymbolFiles && !first.symbols)) return null;
      return json(await view.answer(reportOf(first), query, first.symbols && symbolFilesOf(first.symbols)));
    }
    case 'warm':
      reportOf(first).remember(warm);
      return null;
    case 'comparison':
      return json(compareView(reportOf(first), reportOf(second), query));
    case 'team':
      return json(teamQueries[question.name](subjects.map(reportOf), question.argument as never));
    case 'export':
      return exportReport(reportOf(first), question.format, query);
    default:
      return answerAboutFiles(question.kind, first, query);
  }
}

export const queryTasks = {
  /** Also says which files this worker now holds, so that later questions about them can be sent here. */
  async answer({ question, subjects, answerPath }: Task): Promise<{ answer: Answer | null; held: string[] }> {
    const content = await answerOf(question, subjects);
    const answer = content && { ...content, body: await keepBody(content.body, answerPath) };
    return { answer, held: [...[...cache.keys()].map((key) => JSON.parse(key)[0]), ...symbolCache.keys()] };
  },
};
export type QueryTasks = typeof queryTasks;
