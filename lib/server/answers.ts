import { routePath } from 'hono/route';
import { json } from 'node:stream/consumers';
import { ReadableStream } from 'node:stream/web';
import { isDeepStrictEqual } from 'node:util';
import { readParameters } from '@/lib/query/parameters';
import type { ReportRow } from '@/lib/store/reports';
import { extraSymbolFiles } from '@/lib/symbol-store/report-files';
import { showsCode, type RedactionPolicy } from '@/lib/team/redactions';
import { noteOpened } from '@/lib/team/trash';
import { SOURCE_PARAMETERS, stretchOf } from '@/lib/views/code/source';
import { viewNamed, type ViewResult } from '@/lib/views/views';
import { attachment } from './download';
import { asHttpError, CLIENT_GONE, HttpError } from './problem';
import { chunksOfBody } from './queries/answer-body';
import type { StoredSubject } from './queries/queries';
import type { Answer, Question } from './queries/query-tasks';
import { pathParameter, type AppContext } from './route';
import { sharedReads } from './shared-reads';
import type { teamQueries } from './team-queries';

export interface Target {
  reportId: string;
  /** Set behind a share link, also one that hides nothing. */
  redactions?: RedactionPolicy;
}

type Unasked<Q = Question> = Q extends Question ? Omit<Q, 'query'> : never;

const reports = sharedReads<ReportRow | null>();

/** A report that is not in the trash. Asking for it counts as reading it. */
export async function findReport(c: AppContext, id: string): Promise<ReportRow> {
  const { db } = c.var.services.store;
  const isId = /^[\w-]+$/.test(id);
  const report = isId && (await reports(id, () => db.report.findUnique({ where: { id } })));
  if (!report || report.deletedAt) throw new HttpError(404, 'There is no such report. It may have been deleted.');
  await noteOpened(db, report);
  return report;
}

/** A report that is purged in the middle of a request fails it in many ways. They all mean that it is not found. */
export async function problemOf(c: AppContext, error: unknown): Promise<HttpError> {
  if (error === c.env.incoming.errored) return new HttpError(CLIENT_GONE, 'The request broke off.');
  const problem = asHttpError(error);
  const isRefused = problem.status <= 404 || problem.status === CLIENT_GONE;
  if (isRefused || !routePath(c).startsWith('/api/v1/reports/:id')) return problem;
  return findReport(c, pathParameter(c, 'id')).then(
    () => problem,
    (missing: unknown) => (missing instanceof HttpError ? missing : problem),
  );
}

/** Symbol files are not redacted. Without them, a view that uses them is not found. */
function getsSymbolFiles(question: Question, { redactions }: Target): boolean {
  const view = question.kind === 'view' ? viewNamed(question.name) : undefined;
  return !!view?.usesSymbolFiles && (!redactions || (!!view.showsCode && showsCode(redactions)));
}

async function subjectOf(c: AppContext, target: Target, question: Question): Promise<StoredSubject> {
  const report = await findReport(c, target.reportId);
  const { firstViewsBlob, companionsBlob, companionsAt } = report;
  const [blob, eventsBlob] = question.kind.startsWith('file')
    ? [companionsBlob]
    : [report.namedBlob, report.eventsBlob];
  if (blob) {
    const subject = { blob, eventsBlob, firstViewsBlob, companionsAt, redactions: target.redactions };
    if (!companionsBlob || !getsSymbolFiles(question, target)) return subject;
    const files = await extraSymbolFiles(c.var.services.store, report.id);
    return { ...subject, symbols: { companionsBlob, files } };
  }
  if (report.status !== 'failed') throw new HttpError(409, 'The report is not ready yet.');
  // The error names the upload's files, which a share link must not give away.
  throw new HttpError(409, target.redactions ? 'The analysis failed.' : `The analysis failed. ${report.error}`);
}

/** Aborts when the response has been sent, or the client has gone. */
function responseClosed(c: AppContext): AbortSignal {
  const controller = new AbortController();
  const { outgoing } = c.env;
  const abort = (): void => controller.abort(new HttpError(CLIENT_GONE, 'The client has gone.'));
  if (outgoing.destroyed) abort();
  else outgoing.once('close', abort);
  return controller.signal;
}

async function ask(c: AppContext, targets: Target[], unasked: Unasked, missing = 'Not found.'): Promise<Answer> {
  const question = { ...unasked, query: new URL(c.req.url).searchParams.toString() };
  const current = (): Promise<StoredSubject[]> => Promise.all(targets.map((target) => subjectOf(c, target, question)));
  const signal = responseClosed(c);
  for (let subjects = await current(); ;) {
    try {
      const answer = await c.var.services.queries.ask(question, subjects, signal);
      if (!answer) throw new HttpError(404, missing);
      return answer;
    } catch (error) {
      // Attaching symbols may have replaced the blob between reading the row and opening the file.
      const tried = subjects;
      subjects = await current();
      if (isDeepStrictEqual(subjects, tried)) throw error;
    }
  }
}

function respond({ body, contentType }: Answer, headers: Record<string, string> = {}): Response {
  const content = body instanceof Uint8Array ? body : ReadableStream.from(chunksOfBody(body));
  return new Response(content as BodyInit, {
    headers: { 'Content-Type': contentType, 'Content-Length': String(body.length), ...headers },
  });
}

export async function answerView(c: AppContext, target: Target, name: string): Promise<Response> {
  const answer = await ask(c, [target], { kind: 'view', name }, `There is no view "${name}".`);
  const { sourceFetcher } = c.var.services;
  if (name !== 'source' || !sourceFetcher) return respond(answer);
  // Here and not in the worker, which would otherwise wait for the network while queries wait for it.
  const source = (await json(chunksOfBody(answer.body))) as ViewResult<'source'>;
  if ('unavailable' in source) return c.json(source);
  const text = await sourceFetcher.complete(source.wanted, source.text);
  const { near } = readParameters(SOURCE_PARAMETERS, new URL(c.req.url).searchParams);
  return c.json(text === source.text ? source : { ...source, text: stretchOf(text, near) });
}

/** `fileStem` is the download's name, without its extension. */
export async function answerExport(c: AppContext, target: Target, fileStem: string): Promise<Response> {
  const answer = await ask(c, [target], { kind: 'export', format: c.req.query('format') ?? 'json' });
  return respond(answer, { 'Content-Disposition': attachment(`${fileStem}.${answer.extension}`) });
}

export async function answerComparison(c: AppContext, before: Target, after: Target): Promise<Response> {
  return respond(await ask(c, [before, after], { kind: 'comparison' }));
}

type TeamQueries = typeof teamQueries;

export async function runTeamQuery<Name extends keyof TeamQueries>(
  c: AppContext,
  name: Name,
  targets: Target[],
  argument: Parameters<TeamQueries[Name]>[1],
): Promise<ReturnType<TeamQueries[Name]>> {
  const { body } = await ask(c, targets, { kind: 'team', name, argument });
  return (await json(chunksOfBody(body))) as ReturnType<TeamQueries[Name]>;
}

export async function answerAboutFiles(
  c: AppContext,
  reportId: string,
  kind: 'files' | 'file-lines' | 'file-search',
): Promise<Response> {
  return respond(await ask(c, [{ reportId }], { kind }, 'The capture has no such text file.'));
}
