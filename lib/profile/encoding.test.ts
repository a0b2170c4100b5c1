import { expect, test } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { loadReport, mixedArchive } from '@/tests/support/reports';
import { createProfile } from './create';
import { decodeProfile, decodeReport, encodeProfile, encodeReport, FORMAT_VERSION } from './encoding';

const stored = (parts: Iterable<Uint8Array>) => Buffer.concat([...parts]);
const small = createProfile({
  format: 'test',
  name: '$',
  kernel: { anchor: { symbol: '_text', address: 2n ** 64n - 1n }, modules: [] },
});

test('a real report comes back equal', async () => {
  const report = await loadReport(mixedArchive);
  const { profile, names } = decodeReport(memorySource(stored(encodeReport(report))));
  expect(names).toEqual(report.names);
  expect({ ...profile }).toEqual(report.profile);
});

test('64-bit addresses and numbers that JSON lacks come back', () => {
  const profile = { ...small, recording: { durationNs: Infinity, records: NaN } };
  expect({ ...decodeProfile(memorySource(stored(encodeProfile(profile)))) }).toEqual(profile);
});

test('a later format version asks for an upgrade', () => {
  const bytes = stored(encodeProfile(small));
  bytes.writeUInt32LE(FORMAT_VERSION + 1, 8);
  expect(() => decodeProfile(memorySource(bytes))).toThrow(/format version 3.*Upgrade/);
});

test.each([0, 12, 40])('a blob cut at %d bytes says what to do', (length) => {
  expect(() => decodeProfile(memorySource(stored(encodeProfile(small)).subarray(0, length)))).toThrow(
    /Analyse the upload again/,
  );
});

test('events are counted without reading them', async () => {
  const report = await loadReport(mixedArchive);
  const source = memorySource(stored(encodeReport(report)));
  let bytesRead = 0;
  const read = (offset: number, length: number) => ((bytesRead += length), source.read(offset, length));
  const { scheduler } = decodeReport({ size: source.size, read }).profile.tables;
  const atOpening = bytesRead;
  expect(scheduler!.length).toBe(report.profile.tables.scheduler!.length);
  expect(bytesRead).toBe(atOpening);
  expect(scheduler!.columns.timeNs.length).toBe(scheduler!.length);
  expect(bytesRead - atOpening).toBeGreaterThan(scheduler!.length * 8);
});
