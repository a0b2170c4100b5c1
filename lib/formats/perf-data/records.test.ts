import { expect, it } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { PerfWriter } from '@/tests/support/perf-data';
import { forEachRecord, RecordType } from './records';

it('visits each record of a long file whole, and all the data that follows one', async () => {
  const writer = new PerfWriter();
  const record = (type: number, body: Buffer): Buffer =>
    Buffer.concat([writer.int(4, type), writer.int(2, 0, 8 + body.length), body]);
  const sample = record(RecordType.SAMPLE, Buffer.alloc(60_000));
  const tracingData = [record(RecordType.TRACING_DATA, writer.int(4, 1e6, 0)), Buffer.alloc(1e6)];
  const bytes = Buffer.concat([sample, ...tracingData, ...Array<Buffer>(20).fill(sample)]);

  const lengths: number[] = [];
  const section = { file: 'a', source: memorySource(bytes), littleEndian: true, start: 0, end: bytes.length };
  const warnings = await forEachRecord(section, (_type, _misc, body) => lengths.push(body.end - body.at));
  expect([lengths, warnings]).toEqual([[60_000, 1e6, ...Array<number>(20).fill(60_000)], []]);
});
