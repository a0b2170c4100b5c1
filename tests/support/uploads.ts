import { expect } from 'vitest';
import { runkiArchive, tagged, tarOf, traceFile, USER, type TraceRecord } from './linuxki';
import type { TestServer } from './server';

function* ticks(count: number, stackOf: (tick: number) => bigint[]): Generator<TraceRecord> {
  for (let tick = 0; tick < count; tick++) {
    yield { kind: 'hardclock', state: 'USER', timeNs: 1e9 + tick * 1e7, tid: 7, stack: [USER, ...stackOf(tick)] };
  }
}

/** A small LinuxKI archive with this many samples, so that a test can tell whose report it is looking at. */
export const smallArchive = (samples: number, members: Record<string, string> = {}, tag?: string) =>
  runkiArchive({ 'ki.bin.000': traceFile(ticks(samples, () => [0x401000n])), ...members }, { tag }).bytes;

const heavy = new Map<number, Buffer>();

/** No two of its stacks are alike, so it takes a job a good while and much memory, nearly all in typed arrays. */
export function heavyArchive(samples = 20_000) {
  const addresses = Array.from({ length: 1009 }, (_, index) => BigInt(0x401000 + 16 * index));
  const stackOf = (tick: number) =>
    Array.from({ length: 100 }, (_, depth) => addresses[(tick + depth * Math.floor(tick / 1009)) % 1009]);
  if (!heavy.has(samples)) heavy.set(samples, tarOf(tagged({ 'ki.bin.000': traceFile(ticks(samples, stackOf)) })));
  return heavy.get(samples)!;
}

export const samplesOf = async (server: TestServer, id: string): Promise<number> =>
  (await server.json(`/api/v1/reports/${id}/export?format=json`)).samples;

export async function originalOf(server: TestServer, id: string) {
  return Buffer.from(await (await server.request(`/api/v1/reports/${id}/original`)).arrayBuffer());
}

/** A body that gives `first`, and then waits for `end` or `cut`. */
export function heldBody(first: Uint8Array) {
  let controller!: ReadableStreamDefaultController<Uint8Array>;
  const body = new ReadableStream<Uint8Array>({ start: (started) => (controller = started).enqueue(first) });
  return {
    body,
    end(rest: Uint8Array) {
      controller.enqueue(rest);
      controller.close();
    },
    cut: () => controller.error(new Error('The test cut the connection.')),
  };
}

/** The tus protocol, one request at a time. */
export function tus(caller: Pick<TestServer, 'request'>) {
  const version = { 'Tus-Resumable': '1.0.0' };
  const tryCreate = (bytes: number, name = 'trace.tgz') =>
    caller.request('/api/v1/uploads', {
      method: 'POST',
      headers: { ...version, 'Upload-Length': String(bytes), 'Upload-Metadata': `filename ${btoa(name)}` },
    });
  const head = (id: string) => caller.request(`/api/v1/uploads/${id}`, { method: 'HEAD', headers: version });
  return {
    tryCreate,
    head,
    async create(bytes: number, name?: string) {
      const response = await tryCreate(bytes, name);
      expect(response.status).toBe(201);
      return response.headers.get('Location')!.split('/').at(-1)!;
    },
    offset: async (id: string) => Number((await head(id)).headers.get('Upload-Offset') ?? NaN),
    patch: (id: string, offset: number, body: Uint8Array | ReadableStream) =>
      caller.request(`/api/v1/uploads/${id}`, {
        method: 'PATCH',
        headers: { ...version, 'Upload-Offset': String(offset), 'Content-Type': 'application/offset+octet-stream' },
        body: body as BodyInit,
      }),
    cancel: (id: string) => caller.request(`/api/v1/uploads/${id}`, { method: 'DELETE', headers: version }),
  };
}
