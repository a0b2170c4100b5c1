import type { Logger } from 'pino';
import { BATCH_V8_FLAGS } from '@/lib/base/batch-flags';
import { numberSetting } from '@/lib/store/settings';
import type { Store } from '@/lib/store/store';
import { WorkerPool } from '@/lib/workers/worker-pool';
import type { WorkerKind } from '@/lib/workers/worker-process';
import { EarlyReadings } from './early-readings';
import type { JobTasks } from './job-tasks';
import { nameStoredReport } from './name-report';
import type { Pipeline, PipelineHooks } from './pipeline';

const JOB_WORKER: WorkerKind = {
  script: 'job-worker.js',
  work: 'The analysis',
  memory: 'jobMemoryBytes',
  time: 'jobSeconds',
  niceness: 10,
  v8Flags: BATCH_V8_FLAGS,
};

export function createPipeline(store: Store, hooks: PipelineHooks, log: Logger): Pipeline {
  // Besides the jobs' own: one for older reports, and one so that attaching symbols never waits behind large uploads.
  const workers = new WorkerPool<JobTasks>(JOB_WORKER, numberSetting('jobWorkers').value + 2, store.scratch);
  const pipeline: Pipeline = {
    store,
    workers,
    earlyReadings: new EarlyReadings(store, { ...JOB_WORKER, script: 'early-worker.js' }),
    hooks,
    log,
    unpackSymbols: (input) => workers.run('unpackSymbols', input),
    nameReport: async (id) => (await nameStoredReport(pipeline, id))?.facts ?? null,
  };
  return pipeline;
}
