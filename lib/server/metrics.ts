import { collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Store } from '@/lib/store/store';

export interface Metrics {
  registry: Registry;
  requests: Histogram<'method' | 'route' | 'status'>;
  jobs: Histogram<'kind' | 'outcome'>;
}

export function createMetrics({ db, jobs }: Store): Metrics {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  new Gauge({
    name: 'tickscope_reports',
    help: 'Reports, by status.',
    labelNames: ['status'],
    registers,
    async collect() {
      const rows = await db.report.groupBy({ by: ['status'], _count: true });
      for (const status of ['queued', 'running', 'ready', 'failed']) {
        this.set({ status }, rows.find((row) => row.status === status)?._count ?? 0);
      }
    },
  });
  new Gauge({
    name: 'tickscope_jobs',
    help: 'Jobs in the queue, by state.',
    labelNames: ['state'],
    registers,
    async collect() {
      for (const [state, count] of Object.entries(await jobs.count())) this.set({ state }, count);
    },
  });
  return {
    registry,
    requests: new Histogram({
      name: 'tickscope_http_request_duration_seconds',
      help: 'Time until the answer begins, by route pattern.',
      labelNames: ['method', 'route', 'status'],
      registers,
    }),
    jobs: new Histogram({
      name: 'tickscope_job_duration_seconds',
      help: 'Time that this process spent on each job.',
      labelNames: ['kind', 'outcome'],
      buckets: [0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000],
      registers,
    }),
  };
}
