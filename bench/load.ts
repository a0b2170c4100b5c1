// Readers' response times while 20 uploads of the sample arrive at once and are analysed, on loopback.
//   npx tsx bench/load.ts [--rounds 3]
// Each of the 50 readers has its own token, and asks again as soon as it is answered, with a new filter, so that no
// answer comes from a cache.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { alignColumns } from '@/lib/export/plain-text';
import { mixedArchive } from '@/tests/support/reports';
import { startServer } from '@/tests/support/server';

const UPLOADS = 20;
const READERS = 50;
const VIEWS = ['overview', 'timeline', 'flame', 'functions'];

const { values: options } = parseArgs({ options: { rounds: { type: 'string', default: '3' } } });
const archive = readFileSync(mixedArchive);
const server = await startServer();
const tokens: string[] = [];
let asked = 0;

/** A page's mix: the list, the report's state, and each of its main views. */
function nextPath(id: string): string {
  const turn = asked++;
  const report = `/api/v1/reports/${id}`;
  const paths = ['/api/v1/reports', report, ...VIEWS.map((view) => `${report}/views/${view}?from=${turn / 1e5}`)];
  return paths[turn % paths.length];
}

async function upload(): Promise<void> {
  const id = await server.send(archive);
  // As often as the drop zone asks.
  for (; ; await sleep(200)) {
    const { status, error } = await server.json(`/api/v1/reports/${id}`);
    if (status === 'failed') throw new Error(error);
    if (status === 'ready') return;
  }
}

async function readDuring(name: string, id: string, work: Promise<unknown>): Promise<string[]> {
  const startedAt = performance.now();
  const times: number[] = [];
  let errors = 0;
  let isWorking = true;
  const read = async (token: string): Promise<void> => {
    while (isWorking) {
      const sentAt = performance.now();
      const response = await server.request(nextPath(id), { headers: { Authorization: `Bearer ${token}` } });
      await response.arrayBuffer();
      times.push(performance.now() - sentAt);
      if (!response.ok) errors++;
    }
  };
  await Promise.all([work.finally(() => (isWorking = false)), ...tokens.map(read)]);
  times.sort((a, b) => a - b);
  const percentiles = [0.5, 0.95, 0.99].map((share) => times[Math.floor(share * times.length)].toFixed(0));
  return [
    name,
    ((performance.now() - startedAt) / 1000).toFixed(1),
    String(times.length),
    String(errors),
    ...percentiles,
  ];
}

try {
  const id = await server.upload(archive);
  while (tokens.length < READERS)
    tokens.push((await server.json('/api/v1/account/tokens', { json: { name: 'reader' } })).token);
  await readDuring('warming up', id, sleep(2000));
  const rows = [await readDuring('readers alone', id, sleep(5000))];
  for (let round = 1; round <= Number(options.rounds); round++) {
    rows.push(await readDuring(`beside ${UPLOADS} uploads`, id, Promise.all(Array.from({ length: UPLOADS }, upload))));
  }
  console.log(`${READERS} readers; server, workers and clients share ${availableParallelism()} cores.\n`);
  const heading = ['', 'seconds', 'reads', 'errors', 'p50 ms', 'p95 ms', 'p99 ms'];
  console.log(alignColumns('lrrrrrr', [heading, ...rows]).join('\n'));
} finally {
  await server.stop();
}
