import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NONE } from '@/lib/profile/profile';
import { findBins } from './bins';

test('there is a bin for each stack and state that occur, in their order, and each row is in its own', () => {
  const stackCount = 24;
  const row = fc.tuple(fc.integer({ min: NONE, max: stackCount - 1 }), fc.nat(3));
  const property = fc.property(fc.array(row, { maxLength: 600, size: 'max' }), (rows) => {
    const table = {
      length: rows.length,
      stack: Int32Array.from(rows, ([stack]) => stack),
      state: Uint8Array.from(rows, ([, state]) => state),
      thread: new Int32Array(rows.length),
    };
    const bins = findBins(table, stackCount);
    const listed = Array.from({ length: bins.length }, (_, bin) => [bins.stack[bin], bins.state[bin]]);
    const distinct = [...new Map(rows.map((pair) => [pair.join(), pair])).values()];
    expect(listed).toEqual(distinct.sort((a, b) => a[0] - b[0] || a[1] - b[1]));
    expect(Array.from(bins.ofRow, (bin) => listed[bin])).toEqual(rows);
  });
  fc.assert(property, { seed: 20 });
});
