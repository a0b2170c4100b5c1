// What ten stalled readers of a large folded export add to the server's memory. Linux only.
//   npx tsx bench/exports.ts [--megabytes 476]
// Each reader has a query of its own, so that none can share another's answer.
import { readFileSync, writeFileSync } from 'node:fs';
import { finished } from 'node:stream/promises';
import { parseArgs } from 'node:util';
import { alignColumns } from '@/lib/export/plain-text';
import { stalledDownload, traceWithLargeExport } from '@/tests/support/large-export';
import { startServer } from '@/tests/support/server';

const READERS = 10;

const { values: options } = parseArgs({ options: { megabytes: { type: 'string', default: '476' } } });
const server = await startServer({ env: { TICKSCOPE_QUERY_WORKERS: '1' } });

const resetPeak = (pid: number): void => writeFileSync(`/proc/${pid}/clear_refs`, '5');
const peakMegabytes = (pid: number): number =>
  (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) * 1024) / 1e6;

try {
  const id = await server.upload(traceWithLargeExport(Number(options.megabytes)));
  const { url } = await server.json('/api/v1/share-links', { json: { reportId: id } });
  const shared = url.replace('/s/', '/api/v1/shares/');
  await server.json(`${shared}/views/flame`);
  const pids = [server.process.child.pid!, ...server.process.workers('query-worker')];
  pids.forEach(resetPeak);
  const before = pids.map(peakMegabytes);
  const added = (): string[] => pids.map((pid, at) => (peakMegabytes(pid) - before[at]).toFixed(0));

  const startedAt = performance.now();
  const readers = [];
  while (readers.length < READERS) {
    readers.push(await stalledDownload(`${shared}/export?format=folded&reader=${readers.length}`));
  }
  const seconds = (performance.now() - startedAt) / 1000 / READERS;
  const rows = [[`${READERS} stalled readers`, ...added()]];
  await Promise.all(readers.map((reader) => finished(reader.resume())));
  rows.push(['… who then read it all', ...added()]);

  const megabytes = Number(readers[0].headers['content-length']) / 1e6;
  console.log(
    `An export of ${megabytes.toFixed(0)} MB begins after ${seconds.toFixed(1)} s. Peak memory added, in MB:\n`,
  );
  console.log(alignColumns('lrr', [['', 'web process', 'query worker'], ...rows]).join('\n'));
} finally {
  await server.stop();
}
