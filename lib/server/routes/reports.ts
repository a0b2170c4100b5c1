import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { finished, Readable } from 'node:stream';
import { UsageError } from '@/lib/base/errors';
import { ANALYSIS_VERSION } from '@/lib/jobs/analysis-version';
import { analyseAgain } from '@/lib/jobs/ingest';
import { packageRoot } from '@/lib/store/package-root';
import type { ReportRow, ReportStatus } from '@/lib/store/reports';
import { uploadChunks } from '@/lib/store/uploads';
import { hurryChanges } from '@/lib/symbol-store/changes';
import { recordActivity } from '@/lib/team/activity';
import { answerAboutFiles, answerComparison, answerExport, answerView, findReport } from '../answers';
import { attachment } from '../download';
import { cleanName, requestChunks } from '../request-body';
import { pathParameter, type AppContext, type Route } from '../route';
import { storeUpload } from '../uploads';

export interface ReportLink {
  id: string;
  /** The report's page. */
  url: string;
}

/** The answer to `GET /api/v1/reports/ID`. */
export interface ReportState extends ReportLink {
  title: string;
  status: ReportStatus;
  stage: 'reading' | 'resolving' | null;
  /** From 0 to 1. */
  progress: number;
  /** Why it failed. On a ready report: why analysing it again failed. */
  error: string | null;
  /** False where it failed for a fault of the upload itself, which this release would only find again. */
  canRetry: boolean;
  /** The ids of the upload's other captures. */
  siblings: string[];
  /** All of the upload's captures, this one included. */
  captures: { id: string; title: string; status: ReportStatus }[];
  /** Goes up whenever the report's data changes; 0 until it has any. */
  revision: number;
  /** The version of the analysis that read its upload. */
  analysisVersion: number;
  format: string;
  createdAt: string;
  upload: { name: string; bytes: number; note: string };
}

/** The traces in public/sample. */
const SAMPLES = { shop: 'ki_all.shop1.1225_0900.tgz', 'slow-orders': 'ki_all.pay1.0105_1000.tgz' };
export type SampleName = keyof typeof SAMPLES;

const REPORT = '/api/v1/reports/:id';

const idOf = (c: AppContext): string => pathParameter(c, 'id');

function linkTo(c: AppContext, id: string): ReportLink {
  return { id, url: new URL(`/reports/${id}`, c.var.services.publicUrl ?? c.req.url).href };
}

function accepted(c: AppContext, id: string): Response {
  return c.json(linkTo(c, id), 202, { Location: `/api/v1/reports/${id}` });
}

async function stateOf(c: AppContext, report: ReportRow): Promise<ReportState> {
  const { id, title, status, stage, progress, error, revision, format, createdAt } = report;
  const { name, bytes, note, reports } = await c.var.services.store.db.upload.findUniqueOrThrow({
    where: { id: report.uploadId },
    include: {
      reports: {
        where: { deletedAt: null },
        orderBy: { captureIndex: 'asc' },
        select: { id: true, title: true, status: true },
      },
    },
  });
  return {
    ...linkTo(c, id),
    title,
    status: status as ReportStatus,
    stage: stage as ReportState['stage'],
    progress,
    error,
    canRetry: status !== 'failed' || report.unusableIn !== ANALYSIS_VERSION,
    siblings: reports.map((capture) => capture.id).filter((other) => other !== id),
    captures: reports as ReportState['captures'],
    revision,
    analysisVersion: report.analysisVersion,
    format,
    createdAt: createdAt.toISOString(),
    upload: { name, bytes: bytes ?? 0, note },
  };
}

async function addSample(c: AppContext): Promise<Response> {
  const name = c.req.query('name') ?? 'shop';
  if (!Object.hasOwn(SAMPLES, name)) {
    throw new UsageError(`name must be one of ${Object.keys(SAMPLES).join(', ')}, not "${name}".`);
  }
  const file = SAMPLES[name as SampleName];
  return accepted(c, await storeUpload(c, file, createReadStream(join(packageRoot, 'public/sample', file))));
}

/** A fault before the first byte rejects. After it, only a closed connection can tell the client. */
async function downloadBody(c: AppContext, chunks: AsyncGenerator<Uint8Array>): Promise<Readable> {
  const first = await chunks.next();
  async function* all(): AsyncGenerator<Uint8Array> {
    try {
      if (!first.done) yield first.value;
      yield* chunks;
    } catch (error) {
      if (c.env.outgoing.destroyed) return;
      c.var.services.log.error({ err: error }, 'download failed');
      c.env.outgoing.destroy();
    }
  }
  // The client may leave, or have left, before the open file is read to its end.
  finished(c.env.outgoing, () => chunks.return(null).catch(() => {}));
  return Readable.from(all(), { objectMode: false });
}

async function downloadOriginal(c: AppContext): Promise<Response> {
  const { store } = c.var.services;
  const { uploadId } = await findReport(c, idOf(c));
  const { name, bytes } = await store.db.upload.findUniqueOrThrow({ where: { id: uploadId } });
  const body = c.req.method === 'HEAD' ? Readable.from([]) : await downloadBody(c, uploadChunks(store, uploadId));
  return c.body(Readable.toWeb(body) as ReadableStream, 200, {
    'Content-Type': 'application/octet-stream',
    'Content-Length': String(bytes),
    'Content-Disposition': attachment(name),
  });
}

export const reportRoutes: Route[] = [
  {
    method: 'POST',
    path: '/api/v1/reports',
    access: 'member',
    handle: async (c) => accepted(c, await storeUpload(c, cleanName(c.req.query('name')), requestChunks(c))),
  },
  { method: 'POST', path: '/api/v1/sample', access: 'member', handle: addSample },
  {
    method: 'GET',
    path: REPORT,
    access: 'viewer',
    async handle(c) {
      const report = await findReport(c, idOf(c));
      // Every open page of a report keeps asking this. Reading must go on when the disk is too full to move a job.
      await hurryChanges(c.var.services.store, report.id).catch(() => {});
      return c.json(await stateOf(c, report));
    },
  },
  {
    method: 'POST',
    path: `${REPORT}/analyse`,
    access: 'member',
    async handle(c) {
      const { store } = c.var.services;
      const report = await findReport(c, idOf(c));
      if (await analyseAgain(store, report)) await recordActivity(store.db, report.id, c.var.caller, 'analysed-again');
      return accepted(c, report.id);
    },
  },
  {
    method: 'GET',
    path: `${REPORT}/views/:name`,
    access: 'viewer',
    handle: (c) => answerView(c, { reportId: idOf(c) }, pathParameter(c, 'name')),
  },
  {
    method: 'GET',
    path: `${REPORT}/export`,
    access: 'viewer',
    async handle(c) {
      const { id, title } = await findReport(c, idOf(c));
      return answerExport(c, { reportId: id }, title.replace(/(\.(tar|t?gz|t?xz|zst|bz2|zip)){1,4}$/i, ''));
    },
  },
  { method: 'GET', path: `${REPORT}/original`, access: 'viewer', handle: downloadOriginal },
  { method: 'GET', path: `${REPORT}/files`, access: 'viewer', handle: (c) => answerAboutFiles(c, idOf(c), 'files') },
  {
    method: 'GET',
    path: `${REPORT}/files/lines`,
    access: 'viewer',
    handle: (c) => answerAboutFiles(c, idOf(c), 'file-lines'),
  },
  {
    method: 'GET',
    path: `${REPORT}/files/search`,
    access: 'viewer',
    handle: (c) => answerAboutFiles(c, idOf(c), 'file-search'),
  },
  {
    method: 'GET',
    path: '/api/v1/comparisons/:before/:after',
    access: 'viewer',
    handle: (c) =>
      answerComparison(c, { reportId: pathParameter(c, 'before') }, { reportId: pathParameter(c, 'after') }),
  },
];
