import fc from 'fast-check';
import { crc32, deflateRawSync, gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { ByteReader } from './byte-reader';
import { gunzip } from './gzip';

async function unpack(bytes: Buffer, step = 2 ** 20) {
  // One buffer for every chunk, as a file's reader has it.
  function* chunks() {
    const reused = Buffer.alloc(step);
    for (let at = 0; at < bytes.length; at += step) yield reused.subarray(0, bytes.copy(reused, 0, at));
  }
  const reader = new ByteReader(gunzip(new ByteReader(chunks())));
  const parts: Buffer[] = [];
  for await (const part of reader.take()) parts.push(Buffer.from(part));
  return { text: Buffer.concat(parts).toString(), damage: reader.damage };
}

function memberOf({ text, extra, name, comment }: Record<string, string | undefined>) {
  const flags = (extra === undefined ? 0 : 4) | (name === undefined ? 0 : 8) | (comment === undefined ? 0 : 16);
  const fields = [
    extra === undefined ? '' : `${String.fromCharCode(extra.length)}\0${extra}`,
    ...[name, comment].map((field) => (field === undefined ? '' : `${field}\0`)),
  ];
  return Buffer.concat([
    Buffer.of(0x1f, 0x8b, 8, flags, 0, 0, 0, 0, 0, 3),
    Buffer.from(fields.join('')),
    deflateRawSync(text!),
    Buffer.from(Uint32Array.of(crc32(text!), text!.length).buffer),
  ]);
}

test('agrees with zlib on any members, header fields, padding and size of chunks', async () => {
  const field = fc.option(fc.string(), { nil: undefined, freq: 2 });
  const rareField = fc.oneof({ arbitrary: fc.constant(undefined), weight: 4 }, { arbitrary: fc.string(), weight: 1 });
  const text = fc.string({ maxLength: 3000, size: 'max' });
  const members = fc.array(fc.record({ text, name: field, extra: rareField, comment: rareField }), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(members, fc.nat(20), fc.integer({ min: 20, max: 9000 }), async (parts, padding, step) => {
      const bytes = Buffer.concat([...parts.map(memberOf), Buffer.alloc(padding)]);
      expect(await unpack(bytes, step)).toEqual({ text: gunzipSync(bytes).toString(), damage: null });
    }),
    { seed: 8, numRuns: 150 },
  );
});

test('reads on where a chunk ends with the deflate stream, or with the member', async () => {
  const member = gzipSync(String(Array.from({ length: 5000 }, (_, at) => at ** 3)));
  const whole = { text: gunzipSync(member).toString().repeat(2), damage: null };
  for (let short = 0; short <= 9; short++) {
    expect(await unpack(Buffer.concat([member, member]), member.length - short)).toEqual(whole);
  }
});

test('reads a file of very many members', async () => {
  expect(await unpack(Buffer.concat(Array(20_000).fill(gzipSync('a'))))).toEqual({
    text: 'a'.repeat(20_000),
    damage: null,
  });
});

const changed = (bytes: Buffer, fromEnd: number) =>
  bytes.map((byte, at) => (at === bytes.length - fromEnd ? ~byte : byte));

test.each([
  ['a wrong checksum', (bytes) => changed(bytes, 8), 'incorrect data check'],
  ['a wrong length', (bytes) => changed(bytes, 1), 'incorrect length check'],
  ['half a trailer', (bytes) => bytes.subarray(0, -3), 'unexpected end of file'],
  ['no trailer', (bytes) => bytes.subarray(0, -8), 'unexpected end of file'],
  ['text after the end', (bytes) => Buffer.concat([bytes, Buffer.from('</html>')]), 'incorrect header check'],
])('%s is told, after all of the contents', async (_, spoil, damage) => {
  expect(await unpack(spoil(Buffer.concat([gzipSync('one'), gzipSync('two')])))).toEqual({ text: 'onetwo', damage });
});

test('a wrong checksum is told after all of the contents, also where the header has rare fields', async () => {
  const spoiled = Buffer.from(changed(memberOf({ text: 'one', extra: 'BC' }), 8));
  expect(await unpack(spoiled)).toEqual({ text: 'one', damage: 'incorrect data check' });
});
