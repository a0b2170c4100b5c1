import pg from 'pg';
import PgBoss from 'pg-boss';
import { connect } from './database';
import { BACKLOG_JOB, leaseSeconds, type Job, type JobQueue } from './job-queue';

/** Both pg-boss's queue and the channel on which its new jobs are announced. */
const NAME = 'tickscope';

const keyOf = (kind: string, subject: string): string => `${kind} ${subject}`;

/** The queue that servers and workers on any number of machines share. */
export class BossQueue implements JobQueue {
  private readonly listeners: (() => void)[] = [];
  private listening: pg.Client | null = null;

  private constructor(
    private readonly url: string,
    private readonly boss: PgBoss,
  ) {}

  static async open(url: string): Promise<BossQueue> {
    const maintenanceIntervalSeconds = Math.ceil(leaseSeconds() / 3);
    const boss = new PgBoss({ connectionString: url, max: 3, schedule: false, maintenanceIntervalSeconds });
    // These come from its periodic maintenance, which tries again. Whatever we ask of it fails in its own right.
    boss.on('error', () => {});
    // pg-boss can deadlock when two processes make its tables at once.
    const lock = await connect({ provider: 'postgresql', url });
    try {
      await lock.script("SELECT pg_advisory_lock(hashtext('tickscope queue'))");
      await boss.start();
      // `short` allows one waiting job for each key.
      if (!(await boss.getQueue(NAME))) await boss.createQueue(NAME, { name: NAME, policy: 'short' });
    } finally {
      await lock.close();
    }
    return new BossQueue(url, boss);
  }

  async add(kind: string, subjects: string[]): Promise<void> {
    if (subjects.length === 0) return;
    const options = {
      name: NAME,
      priority: kind === BACKLOG_JOB ? -1 : 0,
      expireInSeconds: leaseSeconds(),
      retryLimit: 1000,
    };
    await this.boss.insert(
      subjects.map((subject) => ({ ...options, data: { kind, subject }, singletonKey: keyOf(kind, subject) })),
    );
    await this.sql(`NOTIFY ${NAME}`);
  }

  async take(): Promise<Job | null> {
    await this.listen();
    const [job] = await this.boss.fetch<Omit<Job, 'id'>>(NAME, { ignoreStartAfter: true });
    return job ? { id: job.id, ...job.data } : null;
  }

  async hurry(subject: string): Promise<void> {
    await this.sql(
      "UPDATE pgboss.job SET priority = 0 WHERE name = $1 AND singleton_key = $2 AND state < 'active'",
      NAME,
      keyOf(BACKLOG_JOB, subject),
    );
  }

  /** pg-boss 10 has no heartbeat. It expires a job by its start time, so moving that renews the lease. */
  async renew({ id }: Job): Promise<void> {
    await this.sql(
      "UPDATE pgboss.job SET started_on = now() WHERE name = $1 AND id = $2 AND state = 'active'",
      NAME,
      id,
    );
  }

  async finish({ id }: Job): Promise<void> {
    await this.boss.deleteJob(NAME, id);
  }

  async release({ id }: Job): Promise<void> {
    await this.boss.fail(NAME, id);
    await this.sql(`NOTIFY ${NAME}`);
  }

  onAdded(listener: () => void): void {
    this.listeners.push(listener);
  }

  async count(): Promise<{ waiting: number; running: number }> {
    const waiting = await this.boss.getQueueSize(NAME);
    return { waiting, running: Math.max(0, (await this.boss.getQueueSize(NAME, { before: 'completed' })) - waiting) };
  }

  async close(): Promise<void> {
    await this.listening?.end();
    await this.boss.stop({ graceful: false });
  }

  private async sql(text: string, ...values: unknown[]): Promise<void> {
    await this.boss.getDb().executeSql(text, values);
  }

  /** Called before each take, so a connection that was lost is made again. */
  private async listen(): Promise<void> {
    if (this.listening || this.listeners.length === 0) return;
    const client = (this.listening = new pg.Client({ connectionString: this.url, connectionTimeoutMillis: 10_000 }));
    const drop = (): void => {
      if (this.listening === client) this.listening = null;
      client.end().catch(() => {});
    };
    client.on('error', drop).on('notification', () => this.listeners.forEach((listener) => listener()));
    try {
      await client.connect();
      await client.query(`LISTEN ${NAME}`);
    } catch (error) {
      drop();
      throw error;
    }
  }
}
