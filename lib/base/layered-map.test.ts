import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LayeredMap } from './layered-map';

test('a map and its copies hold what plain ones would, whichever of them changes', () => {
  const step = fc.record({
    which: fc.nat(),
    copies: fc.boolean(),
    key: fc.nat(25),
    value: fc.integer({ min: -1, max: 9 }),
  });
  fc.assert(
    fc.property(fc.array(step, { size: 'large', maxLength: 150 }), (steps) => {
      const pairs = [{ layered: new LayeredMap(), plain: new Map<number, number>() }];
      for (const { which, copies, key, value } of steps) {
        const { layered, plain } = pairs[which % Math.min(pairs.length, 4)];
        if (copies) pairs.push({ layered: layered.copy(), plain: new Map(plain) });
        for (const map of [layered, plain]) map.set(key, value);
      }
      for (const { layered, plain } of pairs) {
        expect(new Map(layered.keys().map((key) => [key, layered.get(key)]))).toEqual(plain);
      }
    }),
    { seed: 9 },
  );
});
