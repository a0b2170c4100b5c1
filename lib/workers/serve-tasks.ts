import { Worker } from 'node:worker_threads';
import { PAST_MEMORY_CAP, sendableError, type Reply, type Request, type TaskSet } from './protocol';

/**
 * On its own thread, because a task may never yield. It watches the resident size, since V8's heap limit leaves out
 * typed arrays, and the parent, since a worker must not outlive a server that was killed.
 */
const WATCHDOG = `
  const { capBytes, parent } = require('node:worker_threads').workerData;
  setInterval(() => {
    const tooLarge = process.memoryUsage.rss() > capBytes;
    if (tooLarge) require('node:fs').writeSync(2, '${PAST_MEMORY_CAP}');
    if (tooLarge || process.ppid !== parent) process.kill(process.pid, 'SIGKILL');
  }, 50);
`;

/** Makes this process a worker for a WorkerProcess. */
export function serveTasks(tasks: TaskSet): void {
  const workerData = { capBytes: Number(process.argv[2]), parent: process.ppid };
  new Worker(WATCHDOG, { eval: true, workerData, execArgv: [] }).unref();
  // A terminal or service manager signals the whole group; the parent decides when work stops.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
  process.on('disconnect', () => process.exit());

  const reply = (message: Reply): void => void process.send?.(message);
  process.on('message', async ({ name, input }: Request) => {
    try {
      const result = await tasks[name](input as never, (progress) => reply({ progress }));
      reply({ result, residentBytes: process.memoryUsage.rss() });
    } catch (error) {
      reply({ error: sendableError(error), residentBytes: process.memoryUsage.rss() });
    }
  });
}
