// How long a LinuxKI archive takes, against the floor: Node only inflating it.
//   npm run bench [-- ARCHIVE.tgz] [--runs 7] [--no-upload] [--repeats 1] [--archive-only]
// Without an archive it grows the reference one with ../shared/tools/scale-ki, once. --repeats 10 is ten times its size.
// It then goes on to large-inputs.ts, unless it is given an archive or --archive-only.
import { spawnSync } from 'node:child_process';
import { createReadStream, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { formatBytes } from '@/lib/base/format';
import { LAUNCHER, startServer, type TestServer } from '@/tests/support/server';
import { findTool } from '@/tests/support/tools';
import { floorCommand, measure, type Measurement } from './commands';
import { referenceArchive } from './reference-archive';
import { median } from './timing';

const UPLOAD_BYTES_A_SECOND = 100e6 / 8;
/** As often as `tickscope upload` asks. Asking as often as the tests do slows the analysis. */
const POLL_MS = 100;

function measureKiinfo(kiinfo: string, archive: string): Measurement {
  const folder = mkdtempSync(join(tmpdir(), 'tickscope-bench-'));
  try {
    const unpacking = measure(['tar', 'xzf', archive], folder);
    const tag = readdirSync(folder)
      .find((name) => name.startsWith('ki.bin.'))!
      .split('.')
      .at(-1)!;
    const merging = measure([kiinfo, '-likimerge', '-ts', tag], folder);
    const reading = measure([kiinfo, '-kiall', 'csv', '-ts', tag], folder);
    return { ...reading, seconds: unpacking.seconds + merging.seconds + reading.seconds };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** From the moment the last byte is handed to the connection until the report is ready. */
async function measureUpload(server: TestServer, archive: string): Promise<Measurement> {
  let sentAt = 0;
  async function* body(): AsyncGenerator<Uint8Array> {
    const startedAt = performance.now();
    const file = createReadStream(archive, { highWaterMark: 2 ** 18 });
    for await (const chunk of file) {
      await sleep(startedAt + (1000 * file.bytesRead) / UPLOAD_BYTES_A_SECOND - performance.now());
      yield chunk;
    }
    sentAt = performance.now();
  }
  const { id } = await server.json(`/api/v1/reports?name=${basename(archive)}`, {
    body: body() as unknown as BodyInit,
    headers: { 'Content-Length': String(statSync(archive).size) },
  });
  const { status, error } = await server.settled(id, POLL_MS);
  if (status !== 'ready') throw new Error(error);
  const seconds = (performance.now() - sentAt) / 1000;
  // The server prepares a large report's first views, which must not run into the next measurement.
  await server.json(`/api/v1/reports/${id}/views/flame`);
  await sleep(1000);
  return { seconds };
}

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '7' },
    repeats: { type: 'string', default: '1' },
    'no-upload': { type: 'boolean' },
    'archive-only': { type: 'boolean' },
  },
});
const archive = positionals[0] ? resolve(positionals[0]) : referenceArchive(options.repeats);
const kiinfo = findTool('kiinfo');
const server = options['no-upload'] ? undefined : await startServer();

const contenders = Object.entries({
  floor: () => measure(floorCommand(archive)),
  'report --format json': () => measure([...LAUNCHER, 'report', archive, '--format', 'json']),
  ...(server && { 'upload at 100 Mbit/s, from its last byte': () => measureUpload(server, archive) }),
  ...(kiinfo && { 'tar xzf, kiinfo -likimerge, -kiall': () => measureKiinfo(kiinfo, archive) }),
}).map(([name, run]) => ({ name, run, results: [] as Measurement[] }));

try {
  for (let round = 0; round < Number(options.runs); round++) {
    for (const { run, results } of contenders) results.push(await run());
  }
} finally {
  await server?.stop();
}

console.log(
  `${basename(archive)}, ${formatBytes(statSync(archive).size)}; medians of ${options.runs} alternating runs`,
);
console.log(`${availableParallelism()} cores of ${cpus()[0].model.trim()}, Node ${process.versions.node}`);
const floor = median(contenders[0].results.map(({ seconds }) => seconds));
const row = (cell: (results: Measurement[]) => string): object =>
  Object.fromEntries(contenders.map(({ name, results }) => [name, cell(results)]));
const times = (results: Measurement[]): number[] => results.map(({ seconds }) => seconds);
const megabytes = (results: Measurement[]): number[] => results.map(({ peakBytes }) => Math.round(peakBytes! / 1e6));
console.table({
  seconds: row((results) => median(times(results)).toFixed(2)),
  range: row((results) => `${Math.min(...times(results)).toFixed(2)}–${Math.max(...times(results)).toFixed(2)}`),
  'times the floor': row((results) => (median(times(results)) / floor).toFixed(2)),
  ...(kiinfo && {
    'times as fast as kiinfo': row((results) =>
      (median(times(contenders.at(-1)!.results)) / median(times(results))).toFixed(2),
    ),
  }),
  'peak memory': row((results) => (results[0].peakBytes ? `${median(megabytes(results))} MB` : '–')),
  'its highest': row((results) => (results[0].peakBytes ? `${Math.max(...megabytes(results))} MB` : '–')),
});
if (!kiinfo) console.log('kiinfo is not on PATH, so it has no column.');

if (!positionals[0] && !options['archive-only']) {
  spawnSync(process.execPath, [...process.execArgv, join(import.meta.dirname, 'large-inputs.ts')], {
    stdio: 'inherit',
  });
}
