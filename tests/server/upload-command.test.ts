import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addUser } from '../support/accounts';
import { freePorts } from '../support/backends';
import { customerTrace, HOST, JIT_MAP } from '../support/customer-trace';
import { startServer, temporaryFolder, tickscope, type TestServer } from '../support/server';
import { originalOf } from '../support/uploads';

const folder = temporaryFolder();
const trace = customerTrace({ withJitMap: false });
const [archive, jitMap] = [trace.name, JIT_MAP.name].map((name) => join(folder, 'case №1', name));
let server: TestServer;

beforeAll(async () => {
  mkdirSync(join(folder, 'case №1'));
  writeFileSync(archive, trace.bytes);
  writeFileSync(jitMap, JIT_MAP.text);
  server = await startServer({ env: { TICKSCOPE_MAX_UPLOAD_BYTES: '1M' } });
});
afterAll(async () => {
  await server.stop();
  rmSync(folder, { recursive: true });
});

const upload = (args: string[], token = server.token) =>
  tickscope(['upload', '--server', server.url, ...args], {
    TICKSCOPE_TOKEN: token,
    XDG_CACHE_HOME: join(folder, 'cache'),
  });
const idIn = ({ stdout }: { stdout: string }) => stdout.trim().split('/').at(-1)!;

test('sends a file with progress, and prints only the link on standard output', async () => {
  const result = await upload([archive, '--note', 'Slow & getting slower']);
  expect(result.stdout).toBe(`${server.url}/reports/${idIn(result)}\n`);
  expect(result.stderr).toContain(`Uploading ${trace.name}: 100% of`);
  expect(await server.json(`/api/v1/reports/${idIn(result)}`)).toMatchObject({
    status: 'ready',
    upload: { name: trace.name, note: 'Slow & getting slower' },
  });
  expect(await originalOf(server, idIn(result))).toEqual(trace.bytes);
});

test('several files, or a folder, make one report', async () => {
  for (const paths of [[jitMap, archive], [join(folder, 'case №1')]]) {
    const report = `/api/v1/reports/${idIn(await upload(paths))}`;
    const { functions } = await server.json(`${report}/export`);
    expect((await server.json(report)).title).toBe(paths.length > 1 ? `${HOST}.0101_1200` : 'case №1.tar');
    expect(functions).toContainEqual(expect.objectContaining({ name: 'settle_bonus', self: 450 }));
  }
});

test('reads standard input', async () => {
  const running = upload(['-', '--name', 'piped']);
  running.child.stdin!.end('main;work 3\n');
  expect((await server.json(`/api/v1/reports/${idIn(await running)}/export`)).samples).toBe(3);
});

test('a failure is one message that names the cause', async () => {
  const { token: viewers } = await (
    await addUser(server, 'viewer')
  ).json('/api/v1/account/tokens', { json: { name: 'CI' } });
  writeFileSync(join(folder, 'empty'), '');
  writeFileSync(join(folder, 'huge'), Buffer.alloc(40 * 2 ** 20));
  const [closedPort] = await freePorts(1);
  const failures: [Promise<unknown>, number, RegExp][] = [
    [upload([archive], ''), 2, /TICKSCOPE_TOKEN/],
    [upload([archive, '--server', 'traces']), 2, /--server is "traces"/],
    [upload([archive], 'tsk_revoked'), 1, /not valid/],
    [upload([archive], viewers), 1, /viewers cannot upload/],
    [upload([join(folder, 'missing')]), 1, /missing: there is no such file/],
    [upload([join(folder, 'empty')]), 1, /empty/],
    [upload([join(folder, 'huge')]), 1, /huge: past the limit on upload size/],
    [upload([archive, '--server', `http://127.0.0.1:${closedPort}`]), 1, /ECONNREFUSED/],
  ];
  const outcomes = await Promise.all(failures.map(([running]) => running.catch((error) => error)));
  expect(outcomes).toMatchObject(
    failures.map(([, code, cause]) => ({
      code,
      stdout: '',
      stderr: expect.stringMatching(new RegExp(`tickscope: .*${cause.source}`)),
    })),
  );
});

const HUGE = 100 * 2 ** 20;

test.each([
  ['declared', `Content-Length: ${HUGE}\r\n\r\n`, ''],
  ['undeclared', `Transfer-Encoding: chunked\r\n\r\n${HUGE.toString(16)}\r\n`, '\r\n0\r\n\r\n'],
])(
  'the refusal of a body of %s length reaches a client that reads only when it has sent it all',
  async (_, head, tail) => {
    const socket = connect(Number(new URL(server.url).port), '127.0.0.1').pause();
    const answer = new Promise<string>((resolve, reject) => {
      socket.on('error', reject);
      socket.write(`POST /api/v1/reports HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n`);
      socket.write(`Authorization: Bearer ${server.token}\r\n${head}`);
      socket.write(Buffer.alloc(HUGE));
      socket.write(tail, () => resolve(text(socket)));
    });
    expect(await answer).toMatch(/^HTTP\/1.1 413[^]*past the limit on upload size/);
    expect(server.process.log).not.toMatch(/"level":(50|"error")/);
  },
);

test('an endless input is refused with the cause', async () => {
  const running = upload(['-']);
  const endless = new Readable({ read: () => endless.push(Buffer.alloc(2 ** 16)) });
  endless.pipe(running.child.stdin!).on('error', () => {});
  await expect(running).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining('past the limit on upload size'),
  });
});
