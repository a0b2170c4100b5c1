import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeHardCase } from '@/bench/hard-case';
import { FIRST_VIEWS } from '@/lib/jobs/first-views';
import { tablesOf } from '../support/accounts';
import { startServer, temporaryFolder, tickscope, type TestServer } from '../support/server';

const folder = temporaryFolder();
const [archive, data] = [join(folder, 'hard.tgz'), join(folder, 'data')];
let server: TestServer;
let id: string;

const view = (name: string, query = '') => server.json(`/api/v1/reports/${id}/views/${name}?${query}`);

beforeAll(async () => {
  // Just large enough to be stored with first views and a query index.
  await writeHardCase(archive, 0.08);
  server = await startServer({ data });
  id = await server.upload(archive);
}, 120_000);

afterAll(async () => {
  await server.stop();
  rmSync(folder, { recursive: true });
});

test('a filter gives the stacks that the command line finds without any index', async () => {
  const exported = await server.request(`/api/v1/reports/${id}/export?format=folded&cpu=100-575&from=2`);
  const { stdout } = await tickscope(['report', archive, '--format', 'folded', '--cpu', '100-575', '--from', '2']);
  const lines = (text: string) => text.split('\n').sort();
  expect(lines(stdout).length).toBeGreaterThan(50_000);
  expect(lines(await exported.text()).join('\n') === lines(stdout).join('\n')).toBe(true);
});

test('its stored first views are what a worker answers, and one that was not stored is worked out', async () => {
  // Any query at all goes to a worker.
  for (const name of FIRST_VIEWS) expect(await view(name), name).toEqual(await view(name, 'idle=0'));
  const cpuSplit = await view('cpuSplit');

  await server.stop();
  const tables = await tablesOf(server);
  const { firstViewsBlob } = await tables.report.findUniqueOrThrow({ where: { id } });
  // With its size and sum on record, the change below would count as damage.
  await tables.storedFile.delete({ where: { key: firstViewsBlob! } }).finally(() => tables.$disconnect());
  const path = join(data, 'blobs', firstViewsBlob!);
  const { release } = JSON.parse(readFileSync(path, 'utf8'));
  writeFileSync(path, JSON.stringify({ release, answers: { findings: '"stored"' } }));
  server = await startServer({ data });
  expect([await view('findings'), await view('cpuSplit')]).toEqual(['stored', cpuSplit]);
});
