import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addUser } from '../support/accounts';
import { freePorts } from '../support/backends';
import { customerTrace, JIT_MAP } from '../support/customer-trace';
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
  tickscope(['upload', '--server', server.url, ...args], { TICKSCOPE_TOKEN: token });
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
  for (const paths of [[archive, jitMap], [join(folder, 'case №1')]]) {
    const { functions } = await server.json(`/api/v1/reports/${idIn(await upload(paths))}/export`);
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
