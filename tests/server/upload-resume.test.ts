import { once } from 'node:events';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startServer, temporaryFolder, tickscope, until, type TestServer } from '../support/server';
import { heavyArchive, originalOf, tus } from '../support/uploads';

const folder = temporaryFolder();
const bookmarks = join(folder, 'cache/tickscope/uploads');
const archive = heavyArchive(2000);
const CUT_AT = archive.length >> 1;
let server: TestServer;

beforeAll(async () => {
  server = await startServer({ env: { TICKSCOPE_UPLOAD_PART_BYTES: '64K' } });
});
afterAll(async () => {
  await server.stop();
  rmSync(folder, { recursive: true });
});

/** Passes connections on to the server. The one that first brings the count past CUT_AT goes no further. */
async function startRelay(whenCut: 'close' | 'stall') {
  const relay = { url: '', sentBytes: 0, wasCut: false, uploadId: '', close: () => listener.close() };
  const listener = createServer((client) => {
    const upstream = connect(Number(new URL(server.url).port), '127.0.0.1');
    let isCut = false;
    upstream.on('error', () => {}).pipe(client);
    client.on('error', () => {}).on('close', () => upstream.end());
    client.on('data', (bytes: Buffer) => {
      if (isCut) return;
      relay.uploadId = /^PATCH \/api\/v1\/uploads\/(\S+)/.exec(bytes.toString('latin1'))?.[1] ?? relay.uploadId;
      relay.sentBytes += bytes.length;
      upstream.write(bytes);
      if (relay.wasCut || relay.sentBytes < CUT_AT) return;
      relay.wasCut = isCut = true;
      if (whenCut === 'close') void somePartsStored().then(() => client.destroy());
    });
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  relay.url = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  return relay;
}

const storedParts = () => readdirSync(join(server.data, 'blobs'), { recursive: true }).length;
let partsBefore = 0;
const somePartsStored = () => until(() => storedParts() > partsBefore + 4, 'some parts to be stored');

function upload(url: string, path: string) {
  partsBefore = storedParts();
  return tickscope(['upload', '--server', url, path], {
    TICKSCOPE_TOKEN: server.token,
    XDG_CACHE_HOME: join(folder, 'cache'),
  });
}
const idIn = ({ stdout }: { stdout: string }) => stdout.trim().split('/').at(-1)!;

function saved(name: string) {
  mkdirSync(join(folder, name));
  writeFileSync(join(folder, name, 'trace.tar'), archive);
  return join(folder, name, 'trace.tar');
}

async function interrupted(path: string) {
  const relay = await startRelay('stall');
  const running = upload(relay.url, path);
  await until(() => relay.wasCut);
  await somePartsStored();
  running.child.kill('SIGKILL');
  await running.catch(() => {});
  return { relay, firstId: relay.uploadId };
}

test('a lost connection is made again, and what was stored is not sent twice', async () => {
  const relay = await startRelay('close');
  const result = await upload(relay.url, saved('lost'));
  relay.close();
  expect(result.stderr).toContain('reconnecting');
  expect((await originalOf(server, idIn(result))).equals(archive)).toBe(true);
  expect(relay.sentBytes).toBeLessThan(archive.length + CUT_AT - 100_000);
});

test.each(['file', 'folder'])('the same command goes on with a %s where a killed one stopped', async (kind) => {
  const path = join(saved(kind), kind === 'folder' ? '..' : '');
  const { relay, firstId } = await interrupted(path);
  const result = await upload(relay.url, path);
  relay.close();
  expect(idIn(result)).toBe(firstId);
  expect((await originalOf(server, firstId)).includes(archive)).toBe(true);
  expect(readdirSync(bookmarks)).toEqual([]);
});

test('a file that changed meanwhile is sent from its start', async () => {
  const path = saved('changed');
  const { relay, firstId } = await interrupted(path);
  const changed = Buffer.from(archive);
  changed[5000] ^= 1;
  writeFileSync(path, changed);
  const result = await upload(relay.url, path);
  relay.close();
  expect(await tus(server).offset(firstId)).toBeLessThan(archive.length);
  expect((await originalOf(server, idIn(result))).equals(changed)).toBe(true);
});
