// What `serve` and `worker` have in common: the store, jobs, maintenance, and an orderly stop.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { createPipeline } from '@/lib/jobs/create-pipeline';
import { JobRunner } from '@/lib/jobs/job-runner';
import { startMaintenance } from '@/lib/jobs/maintenance';
import type { Pipeline, PipelineHooks } from '@/lib/jobs/pipeline';
import { claimEarlierBlobs, countOthersBlobs } from '@/lib/store/ownership';
import { checkSettings, numberSetting } from '@/lib/store/settings';
import { openStore, type Store } from '@/lib/store/store';
import { createReports } from '@/lib/team/new-reports';
import { indexReport } from '@/lib/team/report-index';
import { releaseUpload } from '@/lib/team/upload-links';
import { createLog } from './log';
import { createMetrics, type Metrics } from './metrics';

export interface Background {
  store: Store;
  pipeline: Pipeline;
  metrics: Metrics;
  log: Logger;
  /** Runs jobs until SIGTERM or SIGINT. Then it gives them and `drain` time to finish, runs `stop`, and exits. */
  runUntilSignal(alongside: { drain(): Promise<void>; stop(): Promise<void> }): Promise<never>;
}

const OTHERS_BLOBS =
  'This database was copied or moved, so it does not remove the stored files that it came with. ' +
  'If the original is out of use for good, run `tickscope adopt`.';

function nextSignal(): Promise<string> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, resolve);
  });
}

export async function openBackground(
  dataDirectory: string,
  onLargeReport?: PipelineHooks['onLargeReport'],
): Promise<Background> {
  checkSettings();
  const log = createLog();
  // Node would print these as plain text, in the middle of the log.
  process.removeAllListeners('warning').on('warning', (warning) => {
    log[warning.name === 'DeprecationWarning' ? 'debug' : 'warn']({ err: warning }, 'runtime warning');
  });
  const store = await openStore(dataDirectory, { lock: 'shared' });
  await claimEarlierBlobs(store);
  const files = await countOthersBlobs(store);
  if (files > 0) log.warn({ files }, OTHERS_BLOBS);
  const pipeline = createPipeline(store, { indexReport, createReports, releaseUpload, onLargeReport }, log);
  const metrics = createMetrics(store);
  return {
    store,
    pipeline,
    metrics,
    log,
    async runUntilSignal(alongside) {
      process.on('unhandledRejection', (error) => log.error({ err: error }, 'unhandled rejection'));
      const jobs = new JobRunner(pipeline, (kind, outcome, seconds) =>
        metrics.jobs.observe({ kind, outcome }, seconds),
      );
      const stopMaintenance = startMaintenance(pipeline);
      log.info({ signal: await nextSignal() }, 'draining');
      stopMaintenance();
      // npm passes on a signal that the terminal has also sent here, so only a later one means "stop now".
      const impatience = sleep(500).then(nextSignal);
      const deadline = sleep(numberSetting('drainSeconds').value * 1000);
      await Promise.race([Promise.all([alongside.drain(), jobs.drain()]), deadline, impatience]);
      await Promise.race([Promise.all([alongside.stop(), jobs.stop()]), sleep(2000)]);
      await Promise.race([store.close(), sleep(2000)]);
      log.info('stopped');
      process.exit(0);
    },
  };
}
