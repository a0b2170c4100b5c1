import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { stalledDownload, traceWithLargeExport } from '../support/large-export';
import { startServer, until, type TestServer } from '../support/server';

let server: TestServer;
let id: string;
let exportUrl: string;

const waitingFiles = () =>
  readdirSync(server.data, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.includes('/answer-'))
    .map((path) => join(server.data, path));

beforeAll(async () => {
  server = await startServer({ env: { TICKSCOPE_QUERY_WORKERS: '1' } });
  id = await server.upload(traceWithLargeExport(40));
  const { url } = await server.json('/api/v1/share-links', { json: { reportId: id } });
  exportUrl = `${url.replace('/s/', '/api/v1/shares/')}/export?format=folded`;
});

afterAll(() => server.stop());

test('slow readers of an export share one file, hold no worker, and leave nothing behind', async () => {
  const [patient, impatient] = [await stalledDownload(exportUrl), await stalledDownload(exportUrl)];
  expect(waitingFiles()).toHaveLength(1);
  expect((await server.json(`/api/v1/reports/${id}/export?format=json`)).samples).toBe(4000);

  impatient.destroy();
  const folded = await text(patient);
  expect(folded.length).toBe(Number(patient.headers['content-length']));
  expect(new Set(folded.trimEnd().split('\n')).size).toBe(4000);
  await until(() => waitingFiles().length === 0, 'the file to go');
  expect(server.process.log).not.toMatch(/error/i);
});

test('a HEAD request gives the length, and leaves nothing behind', async () => {
  const { headers } = await fetch(exportUrl, { method: 'HEAD' });
  expect(Number(headers.get('content-length'))).toBeGreaterThan(40e6);
  await until(() => waitingFiles().length === 0, 'the file to go');
});
