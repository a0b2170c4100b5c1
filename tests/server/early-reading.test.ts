import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { acme, billingManifest } from '../support/acme';
import { mixedArchive } from '../support/reports';
import { startServer, temporaryFolder, until, type TestServer } from '../support/server';
import { taskGate } from '../support/task-gate';
import { smallArchive, samplesOf, heavyArchive, heldBody, tus } from '../support/uploads';

const env = { TICKSCOPE_UPLOAD_PART_BYTES: '16K', TICKSCOPE_JOB_WORKERS: '1' };
const archive = gzipSync(heavyArchive(2000), { level: 1 });
const half = archive.length >> 1;
let data: string;
let server: TestServer;
let gate: ReturnType<typeof taskGate>;

beforeEach(async () => {
  data = temporaryFolder();
  gate = taskGate(data);
  server = await startServer({ data, env: { ...env, ...gate.env } });
});
afterEach(async () => {
  await server.stop();
  rmSync(data, { recursive: true, maxRetries: 5 });
});

const readers = () => server.process.workers('early-worker');
const wasReadEarly = (id: string) =>
  server.process.log.split('\n').some((line) => line.includes(id) && line.includes('read while it arrived'));

async function resultOf(id: string) {
  expect(await server.settled(id)).toMatchObject({ status: 'ready' });
  await server.process.said(new RegExp(`${id}.*job finished`));
  return server.json(`/api/v1/reports/${id}/export?format=json`);
}

/** As a job gives it that reads the stored upload from its start. */
async function resultOfReadingAgain(id: string) {
  await server.request(`/api/v1/reports/${id}/analyse`, { method: 'POST' });
  return resultOf(id);
}

async function sendInHalves(bytes: Uint8Array, between: () => Promise<unknown>) {
  const id = await tus(server).create(bytes.length);
  await tus(server).patch(id, 0, bytes.subarray(0, bytes.length >> 1));
  await between();
  await tus(server).patch(id, bytes.length >> 1, bytes.subarray(bytes.length >> 1));
  return id;
}

describe.skipIf(process.platform !== 'linux')('an upload that is read while it arrives', () => {
  test('in one request gives the same report as a reading of the whole', async () => {
    const plain = heavyArchive(2000);
    const { body, end } = heldBody(plain.subarray(0, 500_000));
    const sending = server.json('/api/v1/reports?name=trace.tar', { body });
    await until(() => readers().length === 1, 'a reader');
    end(plain.subarray(500_000));
    const { id } = await sending;
    const result = await resultOf(id);
    expect([wasReadEarly(id), result.samples]).toEqual([true, 2000]);
    expect(await resultOfReadingAgain(id)).toEqual(result);
    await until(() => readers().length === 0, 'the reader to end');
  });

  test('keeps no other upload waiting while it is paused', async () => {
    const id = await sendInHalves(archive, async () => {
      await until(() => readers().length === 1, 'a reader');
      expect(await samplesOf(server, await server.upload(smallArchive(9)))).toBe(9);
      expect(await samplesOf(server, await server.upload(archive))).toBe(2000);
    });
    expect([(await resultOf(id)).samples, wasReadEarly(id)]).toEqual([2000, true]);
  });

  test('is caught up with after the server was killed', async () => {
    const id = await tus(server).create(archive.length);
    await tus(server).patch(id, 0, archive.subarray(0, half));
    await server.stop();
    server = await startServer({ data, env, token: server.token });
    await tus(server).patch(id, half, archive.subarray(half, -10));
    await tus(server).patch(id, archive.length - 10, archive.subarray(-10));
    const result = await resultOf(id);
    expect(wasReadEarly(id)).toBe(true);
    expect(await resultOfReadingAgain(id)).toEqual(result);
  });

  test('is read again by its job if the reader is killed', async () => {
    const id = await sendInHalves(archive, async () => process.kill(await until(() => readers()[0]), 'SIGKILL'));
    expect([(await resultOf(id)).samples, wasReadEarly(id)]).toEqual([2000, false]);
  });

  test('is named by another worker if its reader is killed after the reading', async () => {
    const held = gate.closeBefore('name');
    const id = await sendInHalves(readFileSync(mixedArchive), () => until(() => readers()[0]));
    await held.reached();
    process.kill(readers()[0], 'SIGKILL');
    held.open();
    const result = await resultOf(id);
    expect(result.syscalls.length).toBeGreaterThan(100);
    expect(await resultOfReadingAgain(id)).toEqual(result);
  });

  test('gives the same calls, files and findings as a reading of the whole, also once it is named again', async () => {
    const id = await sendInHalves(readFileSync(mixedArchive), () => until(() => readers()[0]));
    const result = await resultOf(id);
    expect([wasReadEarly(id), result.syscalls.length > 100]).toEqual([true, true]);
    await server.json(`/api/v1/reports/${id}/symbols?name=perf-99999.map`, { body: '400000 10 unused\n' });
    await until(async () => (await server.json(`/api/v1/reports/${id}`)).revision === 2, 'the second naming');
    expect((await resultOf(id)).files).toEqual(result.files);
    expect({ ...(await resultOfReadingAgain(id)), warnings: [] }).toEqual({ ...result, warnings: [] });
  });

  test('is named with the files that are attached while it is read', async () => {
    const held = gate.closeBefore('finishReading');
    const id = await sendInHalves(archive, () => until(() => readers()[0]));
    await held.reached();
    await server.json(`/api/v1/reports/${id}/symbols?name=perf-7.map`, { body: '400000 10000 jitted_work\n' });
    held.open();
    expect((await resultOf(id)).functions).toEqual([expect.objectContaining({ name: 'jitted_work', self: 2000 })]);
    expect([wasReadEarly(id), (await server.settled(id)).revision]).toEqual([true, 1]);
  });

  test('is named from the symbol store, as a reading of the whole is', async () => {
    const earlier = await server.upload(mixedArchive);
    await server.json(`/api/v1/reports/${earlier}/symbols?name=manifest`, { body: billingManifest() });
    await server.json(`/api/v1/reports/${earlier}/symbols?name=billing.debug`, {
      body: acme('billing.debug') as BodyInit,
    });
    await until(() => readers().length === 0, 'the earlier reader to end');
    const id = await sendInHalves(readFileSync(mixedArchive), () => until(() => readers()[0]));
    const result = await resultOf(id);
    expect([wasReadEarly(id), (await server.settled(id)).revision]).toEqual([true, 1]);
    expect(result.functions).toContainEqual(expect.objectContaining({ name: 'compute_tax' }));
    expect(await resultOfReadingAgain(id)).toEqual(result);
  });

  test('is read again by its job if it is damaged, and keeps its warning', async () => {
    const id = await sendInHalves(archive.subarray(0, -half >> 1), () => until(() => readers()[0]));
    expect((await resultOf(id)).warnings).toContainEqual(expect.stringContaining('breaks off'));
    expect(wasReadEarly(id)).toBe(false);
  });

  test('fails with the cause if it holds no trace', async () => {
    const id = await sendInHalves(gzipSync(randomBytes(100_000)), async () => {});
    expect(await server.settled(id)).toMatchObject({ status: 'failed', error: expect.stringContaining('trace.tgz') });
  });

  test('loses its reader when it is cancelled', async () => {
    const id = await tus(server).create(archive.length);
    await tus(server).patch(id, 0, archive.subarray(0, half));
    expect(readers()).toHaveLength(1);
    await tus(server).cancel(id);
    await until(() => readers().length === 0, 'the reader to end');
  });
});
