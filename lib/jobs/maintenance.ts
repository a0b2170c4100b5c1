import { sweepStrayBlobs } from '@/lib/store/sweep';
import { removeUnusedSymbolFiles } from '@/lib/store/symbol-files';
import { removeUpload } from '@/lib/store/uploads';
import { queueChangedReports } from '@/lib/symbol-store/changes';
import { queueOlderReport } from './older-reports';
import type { Pipeline } from './pipeline';

const SECOND = 1000;
const HOUR = 3600 * SECOND;
/** How long a broken-off upload can be resumed. */
const RESUMABLE_MS = 72 * HOUR;

/** A process may have died between storing a report and queueing its job. */
async function queueWaitingReports({ store }: Pipeline): Promise<void> {
  const waiting = await store.db.report.findMany({ where: { status: 'queued' }, select: { uploadId: true } });
  await store.jobs.add(
    'ingest',
    waiting.map(({ uploadId }) => uploadId),
  );
  await queueChangedReports(store);
  await queueOlderReport(store);
}

async function tidy({ store, hooks, log }: Pipeline): Promise<void> {
  const abandoned = await store.db.upload.findMany({
    where: {
      reports: { none: {} },
      OR: [{ completedAt: { not: null } }, { createdAt: { lt: new Date(Date.now() - RESUMABLE_MS) } }],
    },
  });
  for (const { id, uploadLinkId, bytes, completedAt } of abandoned) {
    const isRemoved = await removeUpload(store, id);
    if (isRemoved && uploadLinkId && !completedAt) await hooks.releaseUpload(store.db, uploadLinkId, bytes ?? 0);
  }
  await removeUnusedSymbolFiles(store);
  const strayBlobs = await sweepStrayBlobs(store, new Date(Date.now() - 24 * HOUR));
  if (abandoned.length + strayBlobs > 0) log.info({ uploads: abandoned.length, strayBlobs }, 'removed leftovers');
}

/** Runs each chore now and then at its interval; any number of processes may do so. Returns the way to stop. */
export function startMaintenance(pipeline: Pipeline): () => void {
  const every = (ms: number, chore: (pipeline: Pipeline) => Promise<void>): NodeJS.Timeout => {
    const run = (): Promise<void> =>
      chore(pipeline).catch((error: unknown) => pipeline.log.error({ err: error }, 'maintenance failed'));
    void run();
    return setInterval(run, ms);
  };
  const timers = [every(30 * SECOND, queueWaitingReports), every(6 * HOUR, tidy)];
  return () => timers.forEach(clearInterval);
}
