import { expect, onTestFinished, test } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { readUpload } from '@/lib/reading/read-upload';
import { nameProfile } from '@/lib/symbols/name-profile';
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

test('a report that shares its profile’s tables stores only their stacks, and comes back equal', async () => {
  const { captures, close } = await readUpload([{ name: 'mixed.tgz', path: mixedArchive }]);
  onTestFinished(close);
  const [{ profile: recorded, symbolFiles }] = captures;
  const report = nameProfile(recorded, symbolFiles);
  const [shared, whole] = [recorded, undefined].map((raw) => stored(encodeReport(report, raw)));
  const { scheduler, syscalls } = report.profile.tables;
  expect(scheduler!.columns.stack).not.toEqual(recorded.tables.scheduler!.columns.stack);
  expect(whole.length - shared.length).toBeGreaterThan(syscalls!.length * 40 + scheduler!.length * 21);

  const { profile } = decodeReport(memorySource(shared), memorySource(stored(encodeProfile(recorded))));
  expect({ ...profile }).toEqual(report.profile);
});
