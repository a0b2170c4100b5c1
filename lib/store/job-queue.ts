import { numberSetting } from './settings';

/** A job whose lease is not renewed for this long goes back to the queue: its process is taken to be dead. */
export const leaseSeconds = (): number => Math.max(1, numberSetting('leaseSeconds').value);

export interface Job {
  id: string;
  kind: string;
  /** The id of what it works on. */
  subject: string;
}

/**
 * Names a report again for a change that nobody is waiting for there. One file can bear on thousands of reports, so
 * every other kind of job goes first.
 */
export const BACKLOG_JOB = 'name-backlog';
/** The same work, for someone who is waiting. */
export const NAMING_JOB = 'name-again';

/** Every job runs at least once, so running one twice must do no harm. */
export interface JobQueue {
  /** Adds a job for each subject, unless the same one is already waiting. */
  add(kind: string, subjects: string[]): Promise<void>;
  /** Leases the job that has waited longest, or else one of the backlog. */
  take(): Promise<Job | null>;
  /** Takes the subject's job out of the backlog, if it is waiting there, and puts it among the others. */
  hurry(subject: string): Promise<void>;
  renew(job: Job): Promise<void>;
  finish(job: Job): Promise<void>;
  /** Hands back an unfinished job. */
  release(job: Job): Promise<void>;
  /** `listener` is called as soon as there may be a job to take. */
  onAdded(listener: () => void): void;
  count(): Promise<{ waiting: number; running: number }>;
  close(): Promise<void>;
}
