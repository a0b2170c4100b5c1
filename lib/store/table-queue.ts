import { randomUUID } from 'node:crypto';
import type { Database } from './database';
import { isProcessAlive } from './files';
import type { Job as JobRow } from './generated/sqlite/client';
import { BACKLOG_JOB, leaseSeconds, NAMING_JOB, type Job, type JobQueue } from './job-queue';

const leaseEnd = (): Date => new Date(Date.now() + leaseSeconds() * 1000);

/** The queue of an embedded install, whose processes all run on one machine. */
export class TableQueue implements JobQueue {
  private readonly listeners: (() => void)[] = [];

  constructor(private readonly db: Database) {}

  async add(kind: string, subjects: string[]): Promise<void> {
    if (subjects.length === 0) return;
    await this.db.$transaction(async (db) => {
      const missing = new Set(subjects);
      const waiting = await db.job.findMany({ where: { kind, holderPid: null }, select: { subject: true } });
      for (const { subject } of waiting) missing.delete(subject);
      await db.job.createMany({ data: [...missing].map((subject) => ({ id: randomUUID(), kind, subject })) });
    });
    for (const listener of this.listeners) listener();
  }

  async take(): Promise<Job | null> {
    for (;;) {
      const job = (await this.oldestFree({ not: BACKLOG_JOB })) ?? (await this.oldestFree(BACKLOG_JOB));
      if (!job) return null;
      const { id, kind, subject, holderPid, leaseUntil } = job;
      const { count } = await this.db.job.updateMany({
        where: { id, holderPid, leaseUntil },
        data: { holderPid: process.pid, leaseUntil: leaseEnd() },
      });
      // Otherwise another process took it first.
      if (count === 1) return { id, kind, subject };
    }
  }

  async hurry(subject: string): Promise<void> {
    await this.db.job.updateMany({
      where: { kind: BACKLOG_JOB, subject, holderPid: null },
      data: { kind: NAMING_JOB },
    });
  }

  async renew({ id }: Job): Promise<void> {
    await this.db.job.updateMany({ where: { id, holderPid: process.pid }, data: { leaseUntil: leaseEnd() } });
  }

  async finish({ id }: Job): Promise<void> {
    await this.db.job.deleteMany({ where: { id } });
  }

  async release({ id }: Job): Promise<void> {
    await this.db.job.updateMany({ where: { id }, data: { holderPid: null, leaseUntil: null } });
  }

  onAdded(listener: () => void): void {
    this.listeners.push(listener);
  }

  async count(): Promise<{ waiting: number; running: number }> {
    const { _all: all, holderPid: running } = await this.db.job.count({ select: { _all: true, holderPid: true } });
    return { waiting: all - running, running };
  }

  async close(): Promise<void> {}

  private async oldestFree(kind: string | { not: string }): Promise<JobRow | null> {
    const leased = await this.db.job.findMany({
      where: { kind, leaseUntil: { gt: new Date() } },
      distinct: 'holderPid',
    });
    const deadPids = leased.map(({ holderPid }) => holderPid!).filter((pid) => !isProcessAlive(pid));
    const free = [{ leaseUntil: null }, { leaseUntil: { lte: new Date() } }, { holderPid: { in: deadPids } }];
    return this.db.job.findFirst({ where: { kind, OR: free }, orderBy: { createdAt: 'asc' } });
  }
}
