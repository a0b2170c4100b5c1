import { expect, test } from 'vitest';
import { GrowingTable } from './columns';

test('a table keeps growing where the system refuses it room in advance', () => {
  class ScarceColumn extends Int32Array {
    constructor(length: number) {
      if (length > 2 ** 20) new ArrayBuffer(2 ** 50);
      super(length);
    }
  }
  const table = new GrowingTable({ plain: new Float64Array(), scarce: new ScarceColumn(0) });
  for (let value = 0; value < 300_000; value++) {
    const row = table.addRow();
    table.columns.plain[row] = table.columns.scarce[row] = value;
  }
  const { plain, scarce } = table.columns;
  expect([table.length, plain.length, scarce.length]).toEqual([300_000, 2 ** 19, 2 ** 19]);
  expect(plain.slice(0, table.length).every((value, row) => value === row && scarce[row] === row)).toBe(true);
});
