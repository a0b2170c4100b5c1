import { PassThrough, Readable } from 'node:stream';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { acme } from '../support/acme';
import { mixedArchive } from '../support/reports';
import { startServer, type TestServer } from '../support/server';

let server: TestServer;
beforeAll(async () => void (server = await startServer({ env: { TICKSCOPE_JOB_WORKERS: '1' } })));
afterAll(() => server.stop());

async function purge(id: string) {
  await server.json(`/api/v1/reports/${id}`, { method: 'DELETE' });
  await server.json('/api/v1/trash/purge', { json: { ids: [id] } });
}

/** Long enough for a request that was sent before it to have found its report. */
const roundTrips = async (id: string) => {
  for (let trip = 0; trip < 5; trip++) await server.json(`/api/v1/reports/${id}`);
};

test.each([
  ['an attach', 'symbols?name=billing.debug', acme('billing.debug')],
  ['a comment', 'comments', Buffer.from('{"body":"Late"}')],
])('a purge during %s is 404', async (_, path, content) => {
  const id = await server.upload(mixedArchive);
  const body = new PassThrough();
  body.write(content.subarray(0, 5));
  const answer = server.request(`/api/v1/reports/${id}/${path}`, { body: Readable.toWeb(body) as BodyInit });
  await roundTrips(id);
  await purge(id);
  body.end(content.subarray(5));
  expect((await answer).status).toBe(404);
});

test('a purge during an inspection is 404', async () => {
  const id = await server.upload(mixedArchive);
  const workers = server.process.workers('query-worker');
  for (const pid of workers) process.kill(pid, 'SIGSTOP');
  const answer = server.request(`/api/v1/reports/${id}/address?frame=0`);
  await roundTrips(id);
  await purge(id);
  for (const pid of workers) process.kill(pid, 'SIGCONT');
  expect((await answer).status).toBe(404);
});
