// Reports that an older version made are analysed again from their uploads. They stay ready, and readable, meanwhile.
import type { Store } from '@/lib/store/store';
import { analyseUpload, type Analysis } from './analyse-upload';
import { ANALYSIS_VERSION } from './analysis-version';
import type { JobHandler } from './pipeline';

export const OLDER_REPORTS_JOB = 'analyse-older';

const OLDER = { status: 'ready', deletedAt: null, triedVersion: { lt: ANALYSIS_VERSION } };

/** One at a time, the most recently read first, and only while no other job is about. `running` are the caller's own. */
export async function queueOlderReport({ db, jobs }: Store, running = 0): Promise<void> {
  const count = await jobs.count();
  if (count.waiting > 0 || count.running > running) return;
  const next = await db.report.findFirst({
    where: OLDER,
    orderBy: [{ openedAt: { sort: 'desc', nulls: 'last' } }, { createdAt: 'desc' }],
  });
  if (next) await jobs.add(OLDER_REPORTS_JOB, [next.uploadId]);
}

export const analyseOlder: JobHandler = async (pipeline, uploadId, stopping) => {
  const { db } = pipeline.store;
  const analysis: Analysis = {
    reports: () => db.report.findMany({ where: { uploadId, ...OLDER }, orderBy: { captureIndex: 'asc' } }),
    // It only replaces what was admitted before.
    admit: async () => {},
    // The report keeps its earlier result and says why, and only Analyse again tries once more.
    async recordFailure(ids, error) {
      await db.report.updateMany({
        where: { id: { in: ids }, ...OLDER },
        data: { error, triedVersion: ANALYSIS_VERSION },
      });
    },
  };
  const upload = await db.upload.findFirst({ where: { id: uploadId, reports: { some: OLDER } } });
  if (upload) await analyseUpload(pipeline, upload, analysis, stopping);
  await queueOlderReport(pipeline.store, 1);
};
