import type { Logger } from 'pino';
import type { Database, Transaction } from '@/lib/store/database';
import { numberSetting } from '@/lib/store/settings';
import type { Store } from '@/lib/store/store';
import type { JobTasks, Naming } from './job-tasks';
import { WorkerPool } from './workers/worker-pool';
import type { WorkerKind } from './workers/worker-process';

export interface PipelineHooks {
  /** Runs in the transaction that gives a report its new names. */
  indexReport(db: Transaction, reportId: string, summary: Naming['summary']): Promise<void>;
  /** Runs once that has been committed, for a report that is slow to load. */
  onLargeReport?(namedBlob: string): void;
  /** Gives an abandoned upload's bytes back to its upload link's quota. */
  releaseUpload(db: Database, uploadLinkId: string, bytes: number): Promise<void>;
}

/** What jobs work with. */
export interface Pipeline {
  store: Store;
  workers: WorkerPool<JobTasks>;
  hooks: PipelineHooks;
  log: Logger;
}

/** Rejects if the job should run again; a failure that is the input's fault is recorded, and is no rejection. */
export type JobHandler = (pipeline: Pipeline, subject: string, stopping: AbortSignal) => Promise<void>;

const JOB_WORKER: WorkerKind = {
  script: 'job-worker.js',
  work: 'The analysis',
  memory: 'jobMemoryBytes',
  time: 'jobSeconds',
  niceness: 10,
};

export function createPipeline(store: Store, hooks: PipelineHooks, log: Logger): Pipeline {
  // One more than the jobs can occupy, so that attaching symbols never waits behind large uploads.
  const workers = new WorkerPool<JobTasks>(JOB_WORKER, numberSetting('jobWorkers').value + 1, store.scratch);
  return { store, workers, hooks, log };
}
