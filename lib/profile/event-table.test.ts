// A kind of event that the product does not have, to show that its declaration is all that the rest needs.
import { expect, test } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { readContainer, writeContainer } from '@/lib/base/container';
import { selectEvents } from '@/lib/query/events';
import { parseFilter } from '@/lib/query/filter';
import { redactedTable } from '@/lib/team/disclosure';
import { Masker } from '@/lib/team/masker';
import { query, reportOf } from '@/tests/support/diagram';
import { declareEvents, EventBuilder, indexField, numberField, textField, withStacks } from './event-table';

const CALLS = declareEvents(
  {
    durationNs: numberField(Float64Array, 'nothing'),
    stack: indexField('stack'),
    buffer: numberField(Float64Array, 'address'),
    file: textField('path'),
    peer: textField('host'),
  },
  'No calls.',
);
const report = reportOf('1 USER pid=1: f\n1 USER pid=2: g');

function calls() {
  const builder = new EventBuilder(CALLS);
  for (const [second, seconds, cpu, thread, file] of [
    [13, 1, 0, 0, '/srv/late'],
    [10, 2, 1, 1, '/srv/early'],
    [13, 4, 1, 1, '/srv/late'],
  ] as const) {
    const row = builder.add(second * 1e9, cpu, thread);
    builder.columns.stack[row] = thread;
    builder.columns.durationNs[row] = seconds * 1e9;
    builder.columns.buffer[row] = 0x7f0012345678;
    builder.columns.file[row] = builder.text('file', file);
    builder.columns.peer[row] = builder.text('peer', '10.1.2.3:7000');
  }
  return builder.inTimeOrder(10e9)!;
}

test('rows come out by time, those of one instant as they were added', () => {
  const { columns, texts } = calls();
  expect([...columns.timeNs]).toEqual([0, 3e9, 3e9]);
  expect([...columns.durationNs]).toEqual([2e9, 1e9, 4e9]);
  expect(Array.from(columns.file, (file) => texts.file[file])).toEqual(['/srv/early', '/srv/late', '/srv/late']);
});

test('it is stored, and its stacks are rewritten', () => {
  const stored = readContainer(memorySource(Buffer.concat([...writeContainer(1, calls())])), 1);
  expect(stored.value).toEqual(calls());
  const { columns } = withStacks(calls(), CALLS, (stack) => stack + 7);
  expect([[...columns.stack], [...columns.thread]]).toEqual([
    [8, 7, 8],
    [1, 0, 1],
  ]);
});

test.each([
  ['', [0, 1, 2], [2, 1, 4]],
  ['pid=2', [0, 2], [2, 4]],
  ['cpu=0', [1], [1]],
  ['from=1&to=3', [0], [1]],
  ['from=4', [2], [3]],
])('the filter "%s" keeps the part of each event that passes', (filter, rows, seconds) => {
  const selected = selectEvents(report.profile, calls(), parseFilter(query(filter)), () => true);
  expect([...selected.rows]).toEqual(rows);
  expect(rows.map((row) => selected.durationsNs[row] / 1e9)).toEqual(seconds);
});

test.each([
  ['paths', [false, true, true]],
  ['host', [true, false, true]],
  ['addresses', [true, false, false]],
  ['functions', [true, true, true]],
] as const)('hiding %s removes what the fields declare', (hidden, shown) => {
  const { columns, texts } = redactedTable(
    calls(),
    CALLS,
    new Masker(report, { hidden: [hidden], aliasKey: 'key' }),
  ) as any;
  expect([texts.file.join().includes('/srv'), texts.peer.join().includes('10.1'), columns.buffer[0] !== 0]).toEqual(
    shown,
  );
});
