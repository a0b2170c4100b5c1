import { numberSetting } from './settings';

/** A job whose lease is not renewed for this long goes back to the queue: its process is taken to be dead. */
export const leaseSeconds = (): number => Math.max(1, numberSetting('leaseSeconds').value);

export interface Job {
  id: string;
  kind: string;
  /** The id of what it works on. */
  subject: string;
}

/** Every job runs at least once, so running one twice must do no harm. */
export interface JobQueue {
  /** Does nothing if the same job is already waiting. */
  add(kind: string, subject: string): Promise<void>;
  /** Leases the job that has waited longest. */
  take(): Promise<Job | null>;
  renew(job: Job): Promise<void>;
  finish(job: Job): Promise<void>;
  /** Hands back an unfinished job. */
  release(job: Job): Promise<void>;
  /** `listener` is called as soon as there may be a job to take. */
  onAdded(listener: () => void): void;
  count(): Promise<{ waiting: number; running: number }>;
  close(): Promise<void>;
}
