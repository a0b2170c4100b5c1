import type { Logger } from 'pino';
import type { Database, Transaction } from '@/lib/store/database';
import type { NewReport } from '@/lib/store/reports';
import type { Store } from '@/lib/store/store';
import type { UploadRow } from '@/lib/store/uploads';
import type { SymbolContext } from '@/lib/symbol-store/context';
import { WorkerPool } from '@/lib/workers/worker-pool';
import type { EarlyReadings } from './early-readings';
import type { JobTasks, Naming } from './job-tasks';

export interface PipelineHooks {
  /** Runs in the transaction that gives a report its new names. */
  indexReport(store: Store, db: Transaction, reportId: string, summary: Naming['summary']): Promise<void>;
  /** Runs once that has been committed, for a report that is slow to load. */
  onLargeReport?(stored: { blob: string; eventsBlob?: string | null }): void;
  /** Makes the reports of an upload's further captures. */
  createReports(db: Transaction, upload: UploadRow, reports: NewReport[]): Promise<void>;
  /** Gives an abandoned upload's bytes back to its upload link's quota. */
  releaseUpload(db: Database, uploadLinkId: string, bytes: number): Promise<void>;
}

/** What jobs work with. */
export interface Pipeline extends SymbolContext {
  workers: WorkerPool<JobTasks>;
  earlyReadings: EarlyReadings;
  hooks: PipelineHooks;
  log: Logger;
}

/** Rejects if the job should run again; a failure that is the input's fault is recorded, and is no rejection. */
export type JobHandler = (pipeline: Pipeline, subject: string, stopping: AbortSignal) => Promise<void>;
