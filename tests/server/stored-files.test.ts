import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  chownSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { callerWith } from '../support/accounts';
import { tarOf } from '../support/linuxki';
import {
  LAUNCHER,
  startServer,
  temporaryFolder,
  tickscope,
  until,
  type ServerOptions,
  type TestServer,
} from '../support/server';
import { fixture } from '../support/shared';
import { has, hasTools } from '../support/tools';
import { heavyArchive, originalOf, samplesOf, smallArchive, tus } from '../support/uploads';

const MIB = 2 ** 20;

let root: string;
let data: string;
let server: TestServer | undefined;

beforeEach(() => {
  root = temporaryFolder();
  data = join(root, 'data');
});
afterEach(async () => {
  await server?.stop();
  rmSync(root, { recursive: true, maxRetries: 5 });
});

const start = async (options?: ServerOptions) => (server = await startServer({ data, ...options }));
const unpackRelease = () => execFileSync('tar', ['-xpzf', fixture('data-v1.tgz'), '--no-same-owner', '-C', root]);
const pathsIn = (folder: string) => readdirSync(folder, { recursive: true }).map((name) => join(folder, String(name)));
const blobsIn = (name: string) => pathsIn(join(data, 'blobs', name));
const keptBytes = () =>
  blobsIn('reports').reduce((sum, path) => sum + (statSync(path, { throwIfNoEntry: false })?.size ?? 0), 0);
const failure = (...args: string[]) => tickscope(args).catch(({ code, stderr }) => `${code} ${stderr}`);
const backUp = (name = 'check') => failure('backup', join(root, name), '--data', data);

async function analyseAgain(id: string) {
  await server!.json(`/api/v1/reports/${id}/analyse`, { method: 'POST' });
  return server!.settled(id);
}

function flipByte(path: string) {
  const bytes = readFileSync(path);
  bytes[bytes.length >> 1] ^= 1;
  writeFileSync(path, bytes);
}
const cutInHalf = (path: string) => truncateSync(path, statSync(path).size >> 1);

describe('a damaged blob', () => {
  it.each([cutInHalf, flipByte])('of an upload is named, and costs no result (%o)', async (damage) => {
    const server = await start();
    const id = await server.upload(smallArchive(900), 'customer.tgz');
    const [part] = blobsIn('uploads');
    damage(part);
    const named = expect.stringMatching(`^The stored file ${part.split('blobs/')[1]} was damaged in the server’s`);

    expect(await (await server.request(`/api/v1/reports/${id}/original`)).json()).toMatchObject({
      status: 500,
      detail: named,
    });
    expect(await analyseAgain(id)).toMatchObject({ status: 'ready', revision: 1, error: named });
    expect(await samplesOf(server, id)).toBe(900);
    expect(await backUp()).toMatch(/^1 .*\n.*The upload customer.tgz: The stored file uploads\S+ was damaged/);

    data = join(root, 'restored');
    await tickscope(['restore', join(root, 'check'), '--data', data]);
    expect(await backUp('again')).toMatch(/The upload customer.tgz: .* was damaged/);
  });

  it('in the middle of an upload breaks its download off', async () => {
    const server = await start({ env: { TICKSCOPE_UPLOAD_PART_BYTES: '64K' } });
    const bytes = heavyArchive(500);
    const id = await server.upload(bytes);
    for (const part of blobsIn('uploads'))
      if (!bytes.subarray(0, 999).equals(readFileSync(part).subarray(0, 999))) cutInHalf(part);
    await expect(originalOf(server, id)).rejects.toThrow(/terminated|fetch failed/);
    await server.process.said(/was damaged/);
    for (const line of server.process.log.trim().split('\n')) expect(() => JSON.parse(line)).not.toThrow();
  });

  it('of a report gives no figures, and Analyse again rebuilds it', async () => {
    const server = await start();
    const id = await server.upload(smallArchive(9, { dmesg: 'a line' }));
    blobsIn('reports').forEach(flipByte);
    for (const path of ['export', 'files'])
      await expect(server.json(`/api/v1/reports/${id}/${path}`)).rejects.toThrow('was damaged');
    expect(await backUp()).toMatch(`has lost 3 stored files`);
    expect(await analyseAgain(id)).toMatchObject({ error: null });
    expect(await samplesOf(server, id)).toBe(9);
    expect(await backUp('again')).toMatchObject({ stderr: '' });
  });

  it.skipIf(!hasTools('tar'))(
    'of release 0.1 is found by its size or sum, or by the sum at its first reading',
    async () => {
      unpackRelease();
      blobsIn('uploads').forEach(cutInHalf);
      blobsIn('symbols').forEach(flipByte);
      expect(await backUp()).toMatch(/^1 .*has lost 2 stored files/);
      blobsIn('reports').forEach(flipByte);
      expect(await backUp('again')).toMatch(/^1 .*has lost 5 stored files/);
    },
  );
});

describe('a data directory that others can read', () => {
  const openToOthers = (folder: string) =>
    pathsIn(folder).filter((path) => (statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o077);
  const launcher = ['sh', '-c', 'umask 0 && exec "$@"', 'sh', ...LAUNCHER];

  it('gets only files for their owner, and so does a backup’s folder', async () => {
    const backup = join(root, 'backup');
    for (const folder of [data, backup]) mkdirSync(folder);
    for (const folder of [data, backup]) chmodSync(folder, 0o777);
    await (await start({ launcher })).upload(smallArchive(9));
    execFileSync(launcher[0], [...launcher.slice(1), 'backup', backup, '--data', data]);
    expect(pathsIn(data)).toContain(join(data, 'tickscope.db-wal'));
    expect([...openToOthers(data), ...openToOthers(backup)]).toEqual([]);
  });

  it.skipIf(!hasTools('tar'))('is tightened at the start, and what is not Tickscope’s stays as it was', async () => {
    unpackRelease();
    const folders = ['scratch', 'scratch/thesis', 'blobs/photos'].map((name) => join(data, name));
    const files = ['notes', 'scratch/thesis/draft', 'blobs/photos/cat'].map((name) => join(data, name));
    for (const path of folders) mkdirSync(path);
    for (const path of files) writeFileSync(path, 'mine');
    const own = [...folders, ...files, join(data, 'blobs')];
    for (const path of own) chmodSync(path, 0o755);
    for (const path of own) utimesSync(path, 0, 0);
    expect(openToOthers(data)).toEqual(expect.arrayContaining([join(data, 'tickscope.db'), ...blobsIn('uploads')]));
    await start({ launcher });
    expect(openToOthers(data).sort()).toEqual(own.sort());
  });
});

it.skipIf(!has('root, to become another user', process.getuid?.() === 0) || !hasTools('tar'))(
  'root does not restore files that the server could not read',
  async () => {
    unpackRelease();
    chownSync(join(data, 'blobs'), 65534, 65534);
    expect(await failure('restore', join(root, 'backup'), '--replace', '--data', data)).toMatch(
      /^1 .*Restore as that user/,
    );
  },
);

describe('captures that share a large log', () => {
  const archiveOf = (captures: number, logBytes: number) => {
    const runs = Array.from({ length: captures }, (_, at) => [
      `case/run${at}/cpu.folded`,
      `main;work${at} ${at + 1}\n`,
    ]);
    const notes = Array.from({ length: captures }, (_, at) => [`case/run${at}/note.txt`, `Note of run ${at}.\n`]);
    const log = Buffer.alloc(logBytes, 'The service is well.\n');
    return gzipSync(tarOf({ ...Object.fromEntries([...runs, ...notes]), 'case/service.log': log }));
  };
  const allSettled = (count: number) =>
    until(async () => {
      const { reports } = await server!.json('/api/v1/reports');
      return reports.length === count && reports.every(({ status }: any) => /ready|failed/.test(status)) && reports;
    });

  it('store it once, also when analysed again, until the last is purged', async () => {
    const server = await start();
    await server.send(archiveOf(20, 5 * MIB));
    const reports = await allSettled(20);
    const [last, ...others] = reports.map(({ id }: any) => id);
    for (const id of others.slice(0, 2)) await analyseAgain(id);
    expect(keptBytes()).toBeLessThan(6 * MIB);

    const purge = async (ids: string[]) => {
      for (const id of ids) await server.json(`/api/v1/reports/${id}`, { method: 'DELETE' });
      await server.json('/api/v1/trash/purge', { json: { ids } });
    };
    const expectOwnFiles = async (id: string) => {
      const found = async (q: string) => (await server.json(`/api/v1/reports/${id}/files/search?q=${q}`)).matches;
      expect(await found('service is')).not.toHaveLength(0);
      expect(await found('Note of')).toHaveLength(1);
      expect(await found(`Note of run ${(await samplesOf(server, id)) - 1}.`)).toHaveLength(1);
    };
    for (const id of others.slice(0, 3)) await expectOwnFiles(id);
    await purge(others);
    await expectOwnFiles(last);
    await purge([last]);
    expect(keptBytes()).toBe(0);
  });

  it('are kept through an upload link only up to a bound, unless a member asks', async () => {
    const server = await start();
    const link = await server.json('/api/v1/upload-links', { json: { label: 'customer', quotaBytes: MIB } });
    const customer = tus(callerWith(server, { Authorization: `Bearer ${link.url.split('/').at(-1)}` }));
    const bytes = archiveOf(3, 50 * MIB);
    const send = async () => customer.patch(await customer.create(bytes.length), 0, bytes);
    await send();
    await allSettled(3);
    await Promise.all([send(), send()]);
    const failed = (await allSettled(5)).filter(({ status }: any) => status === 'failed');
    expect(failed).toHaveLength(2);
    expect((await server.settled(failed[0].id)).error).toMatch('that link allows 84 MiB');
    expect(keptBytes()).toBeLessThan(51 * MIB);
    expect(await analyseAgain(failed[0].id)).toMatchObject({ status: 'ready', error: null });
  });
});
