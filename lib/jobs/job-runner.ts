import { BACKLOG_JOB, leaseSeconds, NAMING_JOB, type Job } from '@/lib/store/job-queue';
import { numberSetting } from '@/lib/store/settings';
import { applyChanges } from '@/lib/symbol-store/changes';
import { FETCH_JOB, fetchSymbols } from '@/lib/symbol-store/fetch-job';
import { ingest } from './ingest';
import { analyseOlder, OLDER_REPORTS_JOB } from './older-reports';
import type { JobHandler, Pipeline } from './pipeline';

const HANDLERS: Record<string, JobHandler> = {
  ingest,
  [OLDER_REPORTS_JOB]: analyseOlder,
  [NAMING_JOB]: applyChanges,
  [BACKLOG_JOB]: applyChanges,
  [FETCH_JOB]: fetchSymbols,
};

/** New jobs are announced; this finds those whose process died. */
const POLL_MS = 2000;

/** Downloads take minutes and little CPU. Up to this many wait in hand without keeping an upload from its slot. */
const SLOTLESS_FETCHES = 50;

/** Jobs with one key take turns. */
function turnKeyOf({ kind, subject }: Job): string {
  // Reports tend to lack the same builds, which are then fetched once.
  if (kind === FETCH_JOB) return kind;
  // Two analyses of one upload take turns, whoever asked for them.
  return `${kind === OLDER_REPORTS_JOB ? 'ingest' : kind} ${subject}`;
}

export type JobObserver = (kind: string, outcome: 'finished' | 'interrupted', seconds: number) => void;

/** Takes jobs from the queue, as many at once as TICKSCOPE_JOB_WORKERS allows. */
export class JobRunner {
  private readonly slots = numberSetting('jobWorkers').value;
  private readonly running = new Map<Promise<void>, Job>();
  /** The latest run of each key. A repeat waits for it, and then usually finds nothing left to do. */
  private readonly latest = new Map<string, Promise<void>>();
  private readonly stopping = new AbortController();
  private readonly poll = setInterval(() => this.wake(), POLL_MS);
  private taking = Promise.resolve();
  private isWakePending = false;
  private isDraining = false;

  constructor(
    private readonly pipeline: Pipeline,
    private readonly observe: JobObserver,
  ) {
    if (this.slots > 0) pipeline.workers.warm();
    pipeline.store.jobs.onAdded(() => this.wake());
    this.wake();
  }

  /** Takes no more jobs, and lets those in hand finish. */
  async drain(): Promise<void> {
    this.isDraining = true;
    clearInterval(this.poll);
    await this.taking;
    await Promise.all(this.running.keys());
  }

  /** Ends the jobs in hand, and gives them back to the queue. */
  async stop(): Promise<void> {
    this.stopping.abort();
    this.pipeline.workers.stop();
    this.pipeline.earlyReadings.stop();
    await this.drain();
  }

  /** Work on older reports takes none, so that no upload waits for it. */
  private get busySlots(): number {
    const jobs = [...this.running.values()].filter(({ kind }) => kind !== OLDER_REPORTS_JOB);
    return jobs.length - Math.min(SLOTLESS_FETCHES, jobs.filter(({ kind }) => kind === FETCH_JOB).length);
  }

  private wake(): void {
    if (this.isWakePending) return;
    this.isWakePending = true;
    this.taking = this.taking
      .then(() => this.fillSlots())
      .catch((error: unknown) => this.pipeline.log.error({ err: error }, 'cannot take jobs'));
  }

  private async fillSlots(): Promise<void> {
    this.isWakePending = false;
    while (!this.isDraining && this.busySlots < this.slots) {
      const job = await this.pipeline.store.jobs.take();
      if (!job) return;
      const key = turnKeyOf(job);
      const run: Promise<void> = this.run(job, this.latest.get(key)).finally(() => {
        if (this.latest.get(key) === run) this.latest.delete(key);
        this.running.delete(run);
        this.wake();
      });
      this.running.set(run, job);
      this.latest.set(key, run);
    }
  }

  private async run(job: Job, earlier?: Promise<void>): Promise<void> {
    const { jobs } = this.pipeline.store;
    const log = this.pipeline.log.child({ job: job.kind, subject: job.subject });
    const startedAt = performance.now();
    const seconds = (): number => Math.round(performance.now() - startedAt) / 1000;
    const lease = setInterval(() => jobs.renew(job).catch(() => {}), (leaseSeconds() * 1000) / 5);
    log.info('job started');
    try {
      await earlier;
      this.stopping.signal.throwIfAborted();
      await HANDLERS[job.kind](this.pipeline, job.subject, this.stopping.signal);
      await jobs.finish(job);
      log.info({ seconds: seconds() }, 'job finished');
      this.observe(job.kind, 'finished', seconds());
    } catch (error) {
      // Otherwise its lease is left to lapse, which is the pause before it is tried again.
      if (this.stopping.signal.aborted) await jobs.release(job).catch(() => {});
      log.warn({ err: error }, 'job interrupted; it will run again');
      this.observe(job.kind, 'interrupted', seconds());
    } finally {
      clearInterval(lease);
    }
  }
}
