import { InputError, messageOf } from '@/lib/base/errors';
import { newBlobKey, StorageError, withLocalBlobs } from '@/lib/store/blobs';
import { DISK_FULL, isDiskFull } from '@/lib/store/files';
import { contentsOf } from '@/lib/store/recorded-blobs';
import { discardBlobs, discardUnusedPacks, newId, type ReportRow } from '@/lib/store/reports';
import type { Store } from '@/lib/store/store';
import { partsOf, type UploadRow } from '@/lib/store/uploads';
import type { ReadCapture } from './job-tasks';
import { admitFiles } from './link-allowance';
import { nameStoredReport } from './name-report';
import type { JobHandler, Pipeline } from './pipeline';
import { storable } from './symbols/keys';
import { WorkerError } from './workers/worker-process';

/** How much of the progress bar is reading; the rest is resolving. */
const READING_SHARE = 0.85;
const PROGRESS_INTERVAL_MS = 300;
const UNFINISHED = { status: { in: ['queued', 'running'] } };

/** Reads a report's upload again. Does nothing, and says so, if that is already under way. */
export async function analyseAgain(store: Store, report: ReportRow): Promise<boolean> {
  await store.db.upload.updateMany({ where: { id: report.uploadId }, data: { acceptedAt: new Date() } });
  const { count } = await store.db.report.updateMany({
    where: { id: report.id, NOT: UNFINISHED },
    data: { status: 'queued', stage: null, progress: 0, error: null },
  });
  if (count > 0) await store.jobs.add('ingest', report.uploadId);
  return count > 0;
}

/** The first reading gives each further capture of the upload a report of its own. */
async function addSiblings(store: Store, upload: UploadRow, captures: ReadCapture[]): Promise<void> {
  await store.db.$transaction(async (db) => {
    const first = await db.upload.updateMany({ where: { id: upload.id, readAt: null }, data: { readAt: new Date() } });
    if (first.count === 0 || captures.length === 1) return;
    const [{ name: title }, ...others] = captures;
    await db.report.updateMany({ where: { uploadId: upload.id, version: 0 }, data: { title } });
    await db.report.createMany({
      data: others.map(({ name }, index) => ({
        id: newId(),
        title: name,
        uploadId: upload.id,
        captureIndex: index + 1,
        status: 'running',
      })),
    });
  });
}

/** By name where that is unambiguous: a later release may find captures in the upload that an earlier one did not. */
function captureOf(report: ReportRow, captures: ReadCapture[]): ReadCapture {
  const namesakes = captures.filter((capture) => capture.name === report.captureName);
  const capture = namesakes.length === 1 ? namesakes[0] : captures[report.captureIndex];
  if (!capture) throw new InputError(`The upload no longer gives the capture ${report.captureName}.`);
  return capture;
}

/** Resolves to the pack's key. One of the upload's `earlier` packs serves, if it is the same and still whole. */
async function storePack({ db, blobs }: Store, path: string, earlier: string[]): Promise<string> {
  const contents = await contentsOf(path);
  for (const { key } of await db.storedFile.findMany({ where: { key: { in: earlier }, ...contents } })) {
    const whole = await blobs.checkOut(key).catch(() => null);
    whole?.release();
    if (whole) return key;
  }
  const key = newBlobKey('reports');
  await blobs.put(key, path, contents);
  return key;
}

async function storeCapture(
  pipeline: Pipeline,
  upload: UploadRow,
  reportId: string,
  capture: ReadCapture,
  pack: Promise<string>,
): Promise<void> {
  const { store } = pipeline;
  const { name: captureName, format, companionsAt } = capture;
  const rawBlob = newBlobKey('reports');
  const columns = {
    rawBlob,
    companionsAt,
    captureName,
    format,
    status: 'ready',
    stage: null,
    progress: 1,
    error: null,
  };
  // These go to the disk or the bucket while the worker is naming.
  const puts = [pack, store.blobs.put(rawBlob, capture.rawPath)] as const;
  const stored = Promise.all(puts).then(([companionsBlob]) => ({ ...columns, companionsBlob }));
  stored.catch(() => {});
  try {
    const admit = (paths: string[]): Promise<void> => admitFiles(store.db, upload, paths);
    await nameStoredReport(pipeline, reportId, { ...capture, stored, admit });
  } finally {
    await Promise.allSettled(puts);
    const isKept = await store.db.report.count({ where: { id: reportId, rawBlob } });
    if (!isKept) await discardBlobs(store, [rawBlob]);
  }
}

async function recordFailure({ store, log }: Pipeline, ids: string[], error: unknown): Promise<void> {
  const isExplained = [InputError, WorkerError, StorageError].some((kind) => error instanceof kind);
  const unexplained = `The analysis failed: ${messageOf(error).trim().split('\n').at(-1)}`;
  const message = isDiskFull(error) ? DISK_FULL : isExplained ? messageOf(error) : unexplained;
  log[error instanceof InputError ? 'info' : 'error']({ reports: ids, err: error }, 'analysis failed');
  const where = { id: { in: ids }, ...UNFINISHED };
  const data = { stage: null, error: message.replaceAll('\0', '') };
  await store.db.$transaction([
    // A report that was being analysed again keeps its earlier result.
    store.db.report.updateMany({
      where: { ...where, namedBlob: { not: null } },
      data: { ...data, status: 'ready', progress: 1 },
    }),
    store.db.report.updateMany({ where, data: { ...data, status: 'failed' } }),
  ]);
}

/** Reads an upload, and stores and names the captures of those of its reports that are waiting. */
export const ingest: JobHandler = async (pipeline, uploadId, stopping) => {
  const { store, workers } = pipeline;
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
  const runningReports = (): Promise<ReportRow[]> =>
    db.report.findMany({ where: running, orderBy: { captureIndex: 'asc' } });

  const withPacks = await db.report.findMany({ where: { uploadId }, distinct: 'companionsBlob' });
  const packs = withPacks.flatMap((report) => report.companionsBlob ?? []);
  const failures: [ids: string[], error: unknown][] = [];
  try {
    await store.withScratch(async (folder) => {
      const found = await withLocalBlobs(store.blobs, async (pathOf) => {
        const partPaths = await Promise.all((await partsOf(store, uploadId)).map((part) => pathOf(part.contentBlob)));
        return workers.run('read', { name: upload.name, partPaths, folder }, onProgress);
      });
      const captures = found.map((capture) => ({ ...capture, name: storable(capture.name) }));
      const [{ companionsPath }] = captures;
      // A job that runs again counts again.
      await db.upload.updateMany({ where: { id: uploadId }, data: { keptBytes: 0 } });
      await admitFiles(db, upload, [companionsPath, ...captures.map((capture) => capture.rawPath)]);
      await addSiblings(store, upload, captures);
      const pack = storePack(store, companionsPath, packs);
      const packSettled = pack.then((key) => packs.push(key)).catch(() => {});
      await db.report.updateMany({ where: running, data: { stage: 'resolving', progress: READING_SHARE } });
      for (const report of await runningReports()) {
        try {
          await storeCapture(pipeline, upload, report.id, captureOf(report, captures), pack);
        } catch (error) {
          failures.push([[report.id], error]);
        }
      }
      await packSettled;
    });
  } catch (error) {
    failures.push([(await runningReports()).map((report) => report.id), error]);
  }
  // Only now, when the scratch files are gone, is there sure to be room to record that the disk was full.
  for (const [ids, error] of failures) {
    stopping.throwIfAborted();
    await recordFailure(pipeline, ids, error);
  }
  await discardUnusedPacks(store, uploadId, packs);
};
