import { group } from 'd3-array';
import { InputError, LimitError, messageOf } from '@/lib/base/errors';
import { newBlobKey, StorageError, withLocalBlobs } from '@/lib/store/blobs';
import { DISK_FULL, isDiskFull } from '@/lib/store/files';
import { contentsOf } from '@/lib/store/recorded-blobs';
import { discardUnusedPacks, type ReportRow } from '@/lib/store/reports';
import type { Store } from '@/lib/store/store';
import { discardBlobs } from '@/lib/store/sweep';
import { partsOf, type UploadRow } from '@/lib/store/uploads';
import { storable } from '@/lib/symbol-store/keys';
import type { OnProgress } from '@/lib/workers/protocol';
import { WorkerError } from '@/lib/workers/worker-process';
import { ANALYSIS_VERSION } from './analysis-version';
import type { EarlyReading } from './early-readings';
import type { WrittenCapture } from './job-tasks';
import { nameStoredReport, type FreshCapture } from './name-report';
import type { Pipeline } from './pipeline';

type Admit = FreshCapture['admit'];
type ReadCapture = WrittenCapture & Pick<FreshCapture, 'heldBy'>;

/** What differs between the analysis that someone waits for, and one in the background. */
export interface Analysis {
  /** The reports to store. It is asked once the upload has been read, and again if that fails. */
  reports(): Promise<ReportRow[]>;
  onProgress?: OnProgress;
  onRead?(captures: WrittenCapture[]): Promise<void>;
  admit: Admit;
  /** `isUnusable`: the fault is in the upload itself, and no limit or setting bears on it. */
  recordFailure(reportIds: string[], message: string, isUnusable: boolean): Promise<void>;
}

/** By name where that is unambiguous: a later release may find captures in the upload that an earlier one did not. */
function captureOf(report: ReportRow, captures: ReadCapture[], byName: Map<string, ReadCapture[]>): ReadCapture {
  const namesakes = byName.get(report.captureName) ?? [];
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
  reportId: string,
  capture: ReadCapture,
  pack: Promise<string>,
  admit: Admit,
): Promise<void> {
  const { store } = pipeline;
  const { name: captureName, format, companionsAt } = capture;
  const rawBlob = newBlobKey('reports');
  const columns = {
    rawBlob,
    companionsAt,
    captureName,
    format,
    analysisVersion: ANALYSIS_VERSION,
    triedVersion: ANALYSIS_VERSION,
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
    await nameStoredReport(pipeline, reportId, { ...capture, stored, admit });
  } finally {
    await Promise.allSettled(puts);
    const isKept = await store.db.report.count({ where: { id: reportId, rawBlob } });
    if (!isKept) await discardBlobs(store, [rawBlob]);
  }
}

function explain(error: unknown): string {
  if (isDiskFull(error)) return DISK_FULL;
  const isExplained = [InputError, WorkerError, StorageError].some((kind) => error instanceof kind);
  return isExplained ? messageOf(error) : `The analysis failed: ${messageOf(error).trim().split('\n').at(-1)}`;
}

async function readCaptures(
  { store, workers, log }: Pipeline,
  upload: UploadRow,
  folder: string,
  early: EarlyReading | undefined,
  onProgress?: OnProgress,
): Promise<ReadCapture[]> {
  const captures = await early?.finish(folder, (bytes) => onProgress?.(bytes / upload.bytes!));
  if (captures) {
    log.info({ upload: upload.id }, 'read while it arrived');
    return captures.map((capture) => ({ ...capture, heldBy: early }));
  }
  return withLocalBlobs(store.blobs, async (pathOf) => {
    const partPaths = await Promise.all((await partsOf(store, upload.id)).map((part) => pathOf(part.contentBlob)));
    return workers.run('read', { name: upload.name, partPaths, folder }, onProgress);
  });
}

/** Reads an upload, and stores and names the captures of some of its reports. */
export async function analyseUpload(
  pipeline: Pipeline,
  upload: UploadRow,
  analysis: Analysis,
  stopping: AbortSignal,
): Promise<void> {
  const { store, log } = pipeline;
  const withPacks = await store.db.report.findMany({ where: { uploadId: upload.id }, distinct: 'companionsBlob' });
  const packs = withPacks.flatMap((report) => report.companionsBlob ?? []);
  const failures: [ids: string[], error: unknown][] = [];
  const analyseIn = async (folder: string, early?: EarlyReading): Promise<void> => {
    const found = await readCaptures(pipeline, upload, folder, early, analysis.onProgress);
    const captures = found.map((capture) => ({ ...capture, name: storable(capture.name) }));
    await analysis.onRead?.(captures);
    const pack = storePack(store, captures[0].companionsPath, packs);
    const packSettled = pack.then((key) => packs.push(key)).catch(() => {});
    const byName = group(captures, ({ name }) => name);
    for (const report of await analysis.reports()) {
      try {
        await storeCapture(pipeline, report.id, captureOf(report, captures, byName), pack, analysis.admit);
      } catch (error) {
        failures.push([[report.id], error]);
      }
    }
    await packSettled;
  };
  try {
    await store.withScratch((folder) => pipeline.earlyReadings.lend(upload.id, (early) => analyseIn(folder, early)));
  } catch (error) {
    failures.push([(await analysis.reports()).map((report) => report.id), error]);
  }
  // Only now, when the scratch files are gone, is there sure to be room to record that the disk was full.
  for (const [ids, error] of failures) {
    stopping.throwIfAborted();
    // They were purged, and their upload's parts with them.
    if (ids.length === 0) continue;
    log[error instanceof InputError ? 'info' : 'error']({ reports: ids, err: error }, 'analysis failed');
    const isUnusable = error instanceof InputError && !(error instanceof LimitError);
    await analysis.recordFailure(ids, explain(error).replaceAll('\0', ''), isUnusable);
  }
  await discardUnusedPacks(store, upload.id, packs);
}
