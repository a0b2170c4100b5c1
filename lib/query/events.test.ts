import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allRows } from '@/lib/base/columns';
import { createProfile } from '@/lib/profile/create';
import { batchesBegunIn, joinBatches } from './events';
import { NO_FILTER } from './filter';

test('batches hold every row of the time but those left out, also where these end or begin a batch', () => {
  const length = 9000;
  const timeNs = Float64Array.from({ length }, (_, row) => row * 1e9);
  const events = { length, columns: { timeNs, cpu: new Uint16Array(length), thread: new Int32Array(length) } };
  const profile = createProfile({ format: 'linuxki', name: 'a', events: [] });
  const nearEdge = fc.tuple(fc.constantFrom(0, 4094, 8190, 8995), fc.nat(4)).map(([edge, step]) => edge + step);
  const property = fc.property(fc.uniqueArray(nearEdge), fc.nat(2), nearEdge, (gaps, from, to) => {
    const leftOut = gaps.sort((a, b) => a - b);
    const rows = joinBatches(batchesBegunIn(profile, events, { ...NO_FILTER, from, to }, leftOut));
    expect(rows.join()).toBe(
      allRows(length)
        .filter((row) => row >= from && row < to && !leftOut.includes(row))
        .join(),
    );
  });
  fc.assert(property, { seed: 20 });
});
