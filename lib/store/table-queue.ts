import { randomUUID } from 'node:crypto';
import type { Database } from './database';
import { isProcessAlive } from './files';
import { leaseSeconds, type Job, type JobQueue } from './job-queue';

const leaseEnd = (): Date => new Date(Date.now() + leaseSeconds() * 1000);

/** The queue of an embedded install, whose processes all run on one machine. */
export class TableQueue implements JobQueue {
  private readonly listeners: (() => void)[] = [];

  constructor(private readonly db: Database) {}

  async add(kind: string, subject: string): Promise<void> {
    await this.db.$transaction(async (db) => {
      if (await db.job.findFirst({ where: { kind, subject, holderPid: null } })) return;
      await db.job.create({ data: { id: randomUUID(), kind, subject } });
    });
    for (const listener of this.listeners) listener();
  }

  async take(): Promise<Job | null> {
    for (const job of await this.db.job.findMany({ orderBy: { createdAt: 'asc' } })) {
      const { id, kind, subject, holderPid, leaseUntil } = job;
      if (holderPid && leaseUntil && leaseUntil > new Date() && isProcessAlive(holderPid)) continue;
      const { count } = await this.db.job.updateMany({
        where: { id, holderPid, leaseUntil },
        data: { holderPid: process.pid, leaseUntil: leaseEnd() },
      });
      if (count === 1) return { id, kind, subject };
    }
    return null;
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
}
