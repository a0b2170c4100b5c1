import Sqlite from 'libsql';
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import {
  commandLineOf,
  LAUNCHER,
  startServer,
  temporaryFolder,
  tickscope,
  TickscopeProcess,
  until,
  type ServerOptions,
  type TestServer,
} from '../support/server';
import { projectRoot } from '../support/shared';
import { taskGate } from '../support/task-gate';
import { heavyArchive, heldBody, originalOf, samplesOf, smallArchive, tus } from '../support/uploads';
import { has } from '../support/tools';

const isLinux = process.platform === 'linux';
const canMount = has(
  'leave to mount a small disk',
  spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', '/tmp']).status === 0,
);

let root: string;
let data: string;
let server: TestServer;
let gate: ReturnType<typeof taskGate>;

/** Starts a server on the test's data directory, in place of any earlier one. */
async function start(options: ServerOptions = {}) {
  await server?.stop();
  server = await startServer({ data, token: server?.data === data ? server.token : undefined, ...options });
}

beforeEach(() => {
  root = temporaryFolder();
  data = join(root, 'data');
  gate = taskGate(root);
});
afterEach(async () => {
  await server.stop();
  rmSync(root, { recursive: true, maxRetries: 5 });
});

function query(sql: string): any[] {
  const database = new Sqlite(join(data, 'tickscope.db'), { timeout: 10_000 });
  try {
    return database.prepare(sql).all();
  } finally {
    database.close();
  }
}

const stateOf = (id: string) => server.json(`/api/v1/reports/${id}`);
const reportCount = async () => (await server.json('/api/v1/reports')).total;
const jobsDone = () => until(() => query('SELECT id FROM Job').length === 0, 'the jobs');

describe.skipIf(!isLinux)('kill -9', () => {
  it('during uploads keeps what was acknowledged, and makes no report of the rest', async () => {
    const env = { TICKSCOPE_UPLOAD_PART_BYTES: '64K' };
    await start({ env });
    const bytes = heavyArchive();
    const resumable = await tus(server).create(bytes.length);
    await tus(server).patch(resumable, 0, bytes.subarray(0, 1000));
    const broken = [
      tus(server).patch(resumable, 1000, heldBody(bytes.subarray(1000, 500_000)).body),
      server.request('/api/v1/reports?name=broken', { body: heldBody(bytes.subarray(0, 500_000)).body }),
    ];
    void Promise.allSettled(broken);
    await until(() => query('SELECT DISTINCT uploadId FROM UploadPart WHERE start > 2000').length === 2);
    const acknowledged = await server.send(smallArchive(9));
    await server.process.kill('SIGKILL');

    await start();
    expect((await server.settled(acknowledged)).status).toBe('ready');
    expect(await reportCount()).toBe(1);
    const offset = await tus(server).offset(resumable);
    expect(offset).toBeGreaterThan(2000);
    await tus(server).patch(resumable, offset, bytes.subarray(offset));
    expect((await originalOf(server, resumable)).equals(bytes)).toBe(true);
    expect(readdirSync(join(data, 'scratch'))).toEqual([expect.stringMatching(`^${server.process.child.pid}-`)]);
  });

  it.each([
    ['reading', 'read'],
    ['resolving', 'name'],
  ] as const)('during %s ends the worker too, and the job finishes once', async (stage, task) => {
    await start({ env: gate.env });
    const held = gate.closeBefore(task);
    const id = await server.send(smallArchive(9));
    await held.reached();
    expect((await stateOf(id)).stage).toBe(stage);
    const workers = server.process.workers('job-worker');
    await server.process.kill('SIGKILL');
    expect(query('SELECT status, namedBlob FROM Report')).toEqual([{ status: 'running', namedBlob: null }]);
    expect(workers).not.toHaveLength(0);
    await until(() => workers.every((pid) => !commandLineOf(pid)), 'the workers to end');

    await start();
    expect(await server.settled(id)).toMatchObject({ status: 'ready', revision: 1, siblings: [] });
    expect([await samplesOf(server, id), await reportCount()]).toEqual([9, 1]);
    await jobsDone();
  });

  it('while symbols are attached leaves the report whole, and then named by them', async () => {
    await start({ env: gate.env });
    const id = await server.upload(smallArchive(9));
    const held = gate.closeBefore('name');
    const symbols = `/api/v1/reports/${id}/symbols`;
    const attaching = server.request(`${symbols}?name=perf-7.map`, { body: '400000 10000 jitted_work\n' });
    attaching.catch(() => {});
    await held.reached();
    await server.process.kill('SIGKILL');
    expect(query('SELECT revision FROM Report')).toEqual([{ revision: 1 }]);

    await start();
    expect(await samplesOf(server, id)).toBe(9);
    await jobsDone();
    const { functions } = await server.json(`/api/v1/reports/${id}/export?format=json`);
    expect(functions).toEqual([expect.objectContaining({ name: 'jitted_work', self: 9 })]);
    expect(query('SELECT id FROM Attachment')).toHaveLength(1);
  });

  it('during a migration leaves the old tables, and the next start applies it whole', async () => {
    await start();
    const id = await server.upload(smallArchive(9));
    await server.process.kill('SIGTERM');

    const release = join(root, 'next-release');
    for (const path of ['bin', 'dist', 'prisma', 'package.json']) {
      cpSync(join(projectRoot, path), join(release, path), { recursive: true });
    }
    symlinkSync(join(projectRoot, 'node_modules'), join(release, 'node_modules'));
    const launcher = [process.execPath, join(release, 'bin/tickscope.js')];
    const migration = join(release, 'prisma/migrations/sqlite/29990101000000_next.sql');
    const changes = `UPDATE Report SET title = title || ' migrated'; CREATE TABLE Added (filler);`;
    const counting = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)';
    // It writes more than SQLite holds in memory, and then never ends.
    const spill = `${counting} INSERT INTO Added SELECT zeroblob(1000) FROM n LIMIT 20000;`;
    writeFileSync(migration, `${changes} ${spill} ${counting} SELECT count(*) FROM n;`);
    const migrating = new TickscopeProcess(['serve', '--port', '0', '--data', data], {}, launcher);
    const logBytes = () => statSync(join(data, 'tickscope.db-wal'), { throwIfNoEntry: false })?.size ?? 0;
    await until(() => logBytes() > 10e6, 'the migration to write').finally(() => migrating.kill('SIGKILL'));

    writeFileSync(migration, changes);
    await start({ launcher });
    expect(await stateOf(id)).toMatchObject({ status: 'ready', title: 'upload migrated' });
    expect(await samplesOf(server, id)).toBe(9);
    expect(query('PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
  });
});

describe.skipIf(!isLinux)('SIGTERM', () => {
  it('takes no new connection, and lets the job and the upload in hand finish', async () => {
    await start({ env: { ...gate.env, TICKSCOPE_DRAIN_SECONDS: '100' } });
    const bytes = smallArchive(9);
    const held = heldBody(bytes.subarray(0, 50));
    const uploading = server.json('/api/v1/reports', { body: held.body });
    await until(() => query('SELECT id FROM Upload').length === 1);
    const job = gate.closeBefore('read');
    const running = await server.send(smallArchive(5));
    await job.reached();

    // As a service manager does, signal the workers too.
    for (const pid of server.process.workers('job-worker')) process.kill(pid, 'SIGTERM');
    const exit = server.process.kill('SIGTERM');
    await server.process.said(/draining/);
    await until(() => fetch(`${server.url}/healthz`).then(() => false, Boolean), 'the port to close');
    job.open();
    held.end(bytes.subarray(50));
    const { id } = await uploading;
    expect(await exit).toBe(0);
    expect(query(`SELECT status FROM Report WHERE id = '${running}'`)).toEqual([{ status: 'ready' }]);

    await start();
    expect((await server.settled(id)).status).toBe('ready');
  });

  it('hands back a job that outlasts the drain time', async () => {
    await start({ env: { ...gate.env, TICKSCOPE_DRAIN_SECONDS: '0' } });
    const held = gate.closeBefore('read');
    const id = await server.send(smallArchive(9));
    await held.reached();
    expect(await server.process.kill('SIGTERM')).toBe(0);
    expect(query('SELECT subject, holderPid FROM Job')).toEqual([{ subject: id, holderPid: null }]);
    await start();
    expect(await server.settled(id)).toMatchObject({ status: 'ready', error: null });
  });
});

describe('a job past a cap', () => {
  const retry = async (id: string) => {
    await server.json(`/api/v1/reports/${id}/analyse`, { method: 'POST' });
    return server.settled(id);
  };

  it('on memory fails alone, can be retried, and never costs a report its earlier result', async () => {
    const env = { TICKSCOPE_JOB_MEMORY_BYTES: '128M' };
    const error = 'The analysis ran out of memory (limit 128 MiB). TICKSCOPE_JOB_MEMORY_BYTES raises it.';
    await start({ env });
    const [heavy, small] = await Promise.all([server.send(heavyArchive(45_000)), server.send(smallArchive(9))]);
    expect(await server.settled(heavy)).toMatchObject({ status: 'failed', error });
    expect(await server.settled(small)).toMatchObject({ status: 'ready' });

    await start();
    expect(await retry(heavy)).toMatchObject({ status: 'ready', error: null });

    await start({ env });
    expect(await retry(heavy)).toMatchObject({ status: 'ready', error, revision: 1 });
    expect(await samplesOf(server, heavy)).toBe(45_000);
  });

  it.skipIf(!isLinux)('on time fails alone while the server answers, and can be retried', async () => {
    await start({ env: { TICKSCOPE_JOB_SECONDS: '8' } });
    const earlier = await server.upload(smallArchive(3));
    await jobsDone();
    // A stopped process is the surest stand-in for a job that never ends.
    for (const pid of server.process.workers('job-worker')) process.kill(pid, 'SIGSTOP');
    const stuck = await server.send(smallArchive(9));
    await until(async () => (await stateOf(stuck)).status === 'running');
    expect(await samplesOf(server, earlier)).toBe(3);
    expect((await stateOf(stuck)).status).toBe('running');
    const error = 'The analysis was stopped at its time limit of 8 s. TICKSCOPE_JOB_SECONDS raises it.';
    expect(await server.settled(stuck)).toMatchObject({ status: 'failed', error });
    expect(await retry(stuck)).toMatchObject({ status: 'ready', error: null });
  });
});

it('a request that breaks off in its JSON is not logged as the server’s fault', async () => {
  await start();
  const headers = {
    Authorization: `Bearer ${server.token}`,
    'Content-Type': 'application/json',
    Expect: '100-continue',
  };
  const sending = request(new URL('/api/v1/upload-links', server.url), { method: 'POST', headers });
  await once(
    sending.on('error', () => {}),
    'continue',
  );
  sending.write('{"label":', () => sending.destroy());
  expect((await server.process.said(/upload-links","status":(\d+)/))[1]).toBe('499');
});

it('a request that broke off before it was read is not taken for an empty one', async () => {
  await start();
  const headers = { Authorization: `Bearer ${server.token}`, 'Content-Length': '1000' };
  // So that the server finds the request and its end together.
  server.process.child.kill('SIGSTOP');
  const sending = request(new URL('/api/v1/reports', server.url), { method: 'POST', headers }).on('error', () => {});
  await new Promise((onSent) => sending.write('main;work 1\n', onSent));
  await new Promise((onClosed) => sending.on('close', onClosed).destroy());
  server.process.child.kill('SIGCONT');
  expect((await server.process.said(/v1\/reports","status":(\d+)/))[1]).toBe('499');
  expect((await server.json('/api/v1/reports')).reports).toEqual([]);
});

it.skipIf(!isLinux)('a query is dropped when its client goes, and one past its time costs only itself', async () => {
  await start({ env: { TICKSCOPE_QUERY_SECONDS: '6', TICKSCOPE_QUERY_WORKERS: '1' } });
  const id = await server.upload(smallArchive(9));
  const views = `/api/v1/reports/${id}/views`;
  await server.json(`${views}/about`);
  process.kill(server.process.workers('query-worker')[0], 'SIGSTOP');
  const stuck = server.request(`${views}/flame`);
  await sleep(500);
  await expect(server.request(`${views}/functions`, { signal: AbortSignal.timeout(500) })).rejects.toThrow();
  await server.process.said(/views\/functions","status":499/);
  expect(server.process.log).not.toContain('views/flame');
  const detail = 'The query was stopped at its time limit of 6 s. TICKSCOPE_QUERY_SECONDS raises it.';
  expect(await (await stuck).json()).toMatchObject({ status: 503, detail });
  expect(await samplesOf(server, id)).toBe(9);
});

it.skipIf(!isLinux)('a very large report opens from stored answers while its query workers are busy', async () => {
  await start();
  const id = await server.upload(heavyArchive());
  const views = `/api/v1/reports/${id}/views`;
  const link = await server.json('/api/v1/share-links', { json: { reportId: id, redactions: ['host'] } });
  // Any query at all sends the question to a worker.
  const worked = [await server.json(`${views}/overview?fresh`), await server.json(`${views}/flame?fresh`)];

  await start();
  const workers = server.process.workers('query-worker');
  for (const pid of workers) process.kill(pid, 'SIGSTOP');
  try {
    expect([await server.json(`${views}/overview`), await server.json(`${views}/flame`)]).toEqual(worked);
    // The stored answers are not redacted, so a link that hides something must wait for a worker.
    const shared = `/api/v1/shares/${link.url.match(/tss_[\w-]+/)[0]}/views/overview`;
    await expect(server.request(shared, { signal: AbortSignal.timeout(1000) })).rejects.toThrow();
  } finally {
    for (const pid of workers) process.kill(pid, 'SIGCONT');
  }
});

it('a report that is purged while it is analysed leaves nothing behind', async () => {
  await start({ env: gate.env });
  const held = gate.closeBefore('name');
  const id = await server.send(smallArchive(9));
  await held.reached();
  await server.json(`/api/v1/reports/${id}`, { method: 'DELETE' });
  await server.json('/api/v1/trash', { method: 'DELETE' });
  held.open();
  await jobsDone();
  const entries = readdirSync(join(data, 'blobs'), { recursive: true, withFileTypes: true });
  expect(entries.filter((entry) => entry.isFile())).toEqual([]);
  expect(query('SELECT id FROM Report UNION SELECT id FROM Upload')).toEqual([]);
});

it.skipIf(!canMount)('a full disk gives a clear error and harms no stored report', async () => {
  const seed = join(root, 'seed');
  const token = (await tickscope(['token', '--data', seed])).stdout.trim();
  // The small file system exists only in the server's own mount namespace.
  const mount = 'mkdir "$0" && mount -t tmpfs -o size=40m none "$0" && cp -r "$0"/../seed/. "$0" && exec "$@"';
  await start({ token, launcher: ['unshare', '-rm', 'sh', '-c', mount, data, ...LAUNCHER] });
  const filler = `/proc/${server.process.child.pid}/root${data}/filler`;
  const full = expect.stringMatching(/disk is full/);
  const post = async (body: Buffer | ReadableStream) =>
    (await server.request('/api/v1/reports', { body: body as BodyInit })).json();
  const stored = await server.upload(smallArchive(9));

  // A declared length is refused at once; a stream finds out on the way.
  expect((await tus(server).tryCreate(50e6)).status).toBe(507);
  expect(await post(heldBody(randomBytes(50e6)).body)).toMatchObject({ status: 507, detail: full });
  // This one fits, but what is made from it does not.
  const heavy = await server.send(heavyArchive());
  expect(await server.settled(heavy)).toMatchObject({ status: 'failed', error: full });

  expect(() => writeFileSync(filler, Buffer.alloc(40 * 2 ** 20))).toThrow(/ENOSPC/);
  expect(await post(new Blob([smallArchive(5)]).stream())).toMatchObject({ status: 507, detail: full });
  expect(await samplesOf(server, stored)).toBe(9);
  expect(await reportCount()).toBe(2);

  rmSync(filler);
  expect(await samplesOf(server, await server.upload(smallArchive(5)))).toBe(5);
  expect((await originalOf(server, stored)).equals(smallArchive(9))).toBe(true);
});
