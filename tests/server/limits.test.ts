import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { tarHeader, tarOf } from '../support/linuxki';
import { startServer, type TestServer } from '../support/server';
import { samplesOf, smallArchive } from '../support/uploads';

let server: TestServer;

// The other limits are as shipped. A refusal that came only after the input was held would be one for memory instead.
beforeAll(async () => {
  server = await startServer({ env: { TICKSCOPE_JOB_MEMORY_BYTES: '400M', TICKSCOPE_MAX_MEMBERS: '100' } });
});
afterAll(() => server.stop());

/** Gzip members in a row are one stream: this is 8 GiB in 8 MB. */
const bombOf = (start: Buffer | string, filler: string) =>
  Buffer.concat([gzipSync(start), ...Array(512).fill(gzipSync(Buffer.alloc(2 ** 24, filler)))]);
const nested = (depth: number): Buffer => (depth === 0 ? smallArchive(1) : tarOf({ inner: nested(depth - 1) }));
const STACKS = 'main;work 3\n'.repeat(10_000);

it.each([
  ['a decompression bomb', 'INFLATION_RATIO', () => bombOf(tarHeader('zeros', 2 ** 33 - 1), '\0')],
  ['an endless line', 'LINE_BYTES', () => bombOf(STACKS, 'x')],
  ['a bottomless stack', 'STACK_DEPTH', () => Buffer.from(`${STACKS}${'f;'.repeat(100_000)}leaf 1\n`)],
  ['archives within archives', 'NESTING', () => nested(20)],
  ['too many members', 'MEMBERS', () => tarOf(Object.fromEntries([...Array(101).keys()].map((name) => [name, 'x'])))],
])('%s is refused under a memory cap, and the next upload is read', async (_, variable, bytes) => {
  const { status, error, canRetry } = await server.settled(await server.send(bytes(), 'hostile'));
  expect([status, error]).toEqual(['failed', expect.stringMatching(`^hostile.*TICKSCOPE_MAX_${variable} raises it`)]);
  expect(canRetry).toBe(true);
  expect(await samplesOf(server, await server.upload(smallArchive(9)))).toBe(9);
});
