import { UsageError } from '@/lib/base/errors';
import { numberSetting } from '@/lib/store/settings';
import { openBackground } from './background';
import { listen } from './listen';

export interface WorkOptions {
  data: string;
  host: string;
  /** Where to answer /healthz and /metrics. Without it, nothing listens. */
  port?: number;
}

/** Runs jobs, and serves no reports. */
export async function work({ data, host, port }: WorkOptions): Promise<never> {
  if (numberSetting('jobWorkers').value === 0) {
    throw new UsageError('TICKSCOPE_JOB_WORKERS is 0, so this worker would run no jobs. Set that only for servers.');
  }
  const { store, metrics, log, runUntilSignal } = await openBackground(data);
  const listener = port === undefined ? null : await listen(host, port);
  listener?.server.on('request', ({ url }, response) => {
    const answer = async (): Promise<unknown> => {
      if (url === '/healthz') return store.jobs.count().then(() => response.end('{"status":"ok"}'));
      if (url !== '/metrics') return response.writeHead(404).end();
      const text = await metrics.registry.metrics();
      return response.writeHead(200, { 'Content-Type': metrics.registry.contentType }).end(text);
    };
    answer().catch(() => response.writeHead(503).end());
  });
  const stopped = runUntilSignal({ drain: async () => {}, stop: async () => {} });
  log.info({ database: store.location.provider, url: listener?.url.origin }, 'working');
  console.log('Tickscope is waiting for jobs.');
  return stopped;
}
