import { isBundleName } from '@/lib/base/bundle-name';
import { inBatches } from '@/lib/store/database';
import { newId, type NewReport, type ReportRow } from '@/lib/store/reports';
import type { Store } from '@/lib/store/store';
import type { UploadRow } from '@/lib/store/uploads';
import { admitFiles } from '@/lib/uploads/link-allowance';
import { analyseUpload, type Analysis } from './analyse-upload';
import { ANALYSIS_VERSION } from './analysis-version';
import type { WrittenCapture } from './job-tasks';
import type { JobHandler, Pipeline } from './pipeline';

/** How much of the progress bar is reading; the rest is resolving. */
const READING_SHARE = 0.85;
const PROGRESS_INTERVAL_MS = 300;
/** Each takes over half a millisecond to make, in which the server answers nobody. */
const SIBLINGS_AT_ONCE = 100;
const UNFINISHED = { status: { in: ['queued', 'running'] } };

/** Reads a report's upload again. Does nothing, and says so, if that is already under way. */
export async function analyseAgain(store: Store, report: ReportRow): Promise<boolean> {
  await store.db.upload.updateMany({ where: { id: report.uploadId }, data: { acceptedAt: new Date() } });
  const { count } = await store.db.report.updateMany({
    where: { id: report.id, NOT: UNFINISHED },
    data: { status: 'queued', stage: null, progress: 0, error: null },
  });
  if (count > 0) await store.jobs.add('ingest', [report.uploadId]);
  return count > 0;
}

/** False if the upload has had all its reports already. Those that an interrupted job made are not made again. */
async function addMissingReports(
  { store, hooks }: Pipeline,
  upload: UploadRow,
  reports: NewReport[],
): Promise<boolean> {
  return store.db.$transaction(async (db) => {
    // It is a write so that two jobs take turns.
    const unread = await db.upload.updateMany({ where: { id: upload.id, readAt: null }, data: { readAt: null } });
    if (unread.count === 0) return false;
    const made = await db.report.findMany({
      where: { uploadId: upload.id, captureIndex: { in: reports.map(({ captureIndex }) => captureIndex) } },
      select: { captureIndex: true },
    });
    const missing = reports.filter((report) => !made.some(({ captureIndex }) => captureIndex === report.captureIndex));
    await hooks.createReports(db, upload, missing);
    return true;
  });
}

/** The first reading gives each further capture of the upload a report of its own. */
async function addSiblings(pipeline: Pipeline, upload: UploadRow, captures: WrittenCapture[]): Promise<void> {
  const [{ name: title }, ...others] = captures;
  const siblings = others.map(({ name }, index): NewReport => {
    return { id: newId(), title: name, captureIndex: index + 1, status: 'running' };
  });
  for (const batch of inBatches(siblings, SIBLINGS_AT_ONCE)) {
    if (!(await addMissingReports(pipeline, upload, batch))) return;
  }
  await pipeline.store.db.$transaction(async (db) => {
    const first = await db.upload.updateMany({ where: { id: upload.id, readAt: null }, data: { readAt: new Date() } });
    // The name of several files says nothing of which one is the trace.
    if (first.count === 0 || (others.length === 0 && !isBundleName(upload.name))) return;
    await db.report.updateMany({
      where: { uploadId: upload.id, captureIndex: 0, title: upload.name },
      data: { title },
    });
  });
}

async function recordFailure(store: Store, ids: string[], error: string, isUnusable: boolean): Promise<void> {
  const where = { id: { in: ids }, ...UNFINISHED };
  const data = { stage: null, error, unusableIn: isUnusable ? ANALYSIS_VERSION : null };
  await store.db.$transaction([
    // A report that was being analysed again keeps its earlier result.
    store.db.report.updateMany({
      where: { ...where, namedBlob: { not: null } },
      data: { ...data, status: 'ready', progress: 1 },
    }),
    store.db.report.updateMany({ where, data: { ...data, status: 'failed' } }),
  ]);
}

/** Analyses an upload for those of its reports that are waiting. */
export const ingest: JobHandler = async (pipeline, uploadId, stopping) => {
  const { store } = pipeline;
  const { db } = store;
  const running = { uploadId, status: 'running' };
  const started = await db.report.updateMany({
    where: { uploadId, ...UNFINISHED },
    data: { status: 'running', stage: 'reading', progress: 0 },
  });
  const upload = await db.upload.findUnique({ where: { id: uploadId } });
  if (started.count === 0 || !upload) return;

  let reportedAt = Date.now();
  const onProgress = (fraction: number): void => {
    if (Date.now() - reportedAt < PROGRESS_INTERVAL_MS) return;
    reportedAt = Date.now();
    const data = { progress: fraction * READING_SHARE };
    db.report.updateMany({ where: { ...running, stage: 'reading' }, data }).catch(() => {});
  };
  const analysis: Analysis = {
    reports: () => db.report.findMany({ where: running, orderBy: { captureIndex: 'asc' } }),
    onProgress,
    async onRead(captures) {
      // A job that runs again counts again.
      await db.upload.updateMany({ where: { id: uploadId }, data: { keptBytes: 0 } });
      await analysis.admit([captures[0].companionsPath, ...captures.map((capture) => capture.rawPath)]);
      await addSiblings(pipeline, upload, captures);
      await db.report.updateMany({ where: running, data: { stage: 'resolving', progress: READING_SHARE } });
    },
    admit: (paths) => admitFiles(db, upload, paths),
    recordFailure: (...failure) => recordFailure(store, ...failure),
  };
  await analyseUpload(pipeline, upload, analysis, stopping);
};
