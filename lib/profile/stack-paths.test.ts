import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FrameFlag, NONE, Space } from './profile';
import { StackBuilder } from './stack-builder';
import { PathBuilder } from './stack-paths';

test('paths get the stacks and frames that they get one frame at a time', () => {
  const frame = fc.record({
    low: fc.constantFrom(0, 1, -1),
    high: fc.constantFrom(0, -1),
    addressSpace: fc.constantFrom(NONE, 0, 1),
  });
  // Each path keeps some callers of an earlier one, or all of them.
  const step = fc.record({ from: fc.nat(), dropped: fc.nat(3), added: fc.array(frame, { maxLength: 14 }) });
  const property = fc.property(fc.array(step, { maxLength: 700, size: 'max' }), (steps) => {
    const paths: (typeof steps)[number]['added'][] = [[]];
    for (const { from, dropped, added } of steps) paths.push([...added, ...paths[from % paths.length].slice(dropped)]);
    const [whole, single] = [new PathBuilder(Math.max(...paths.map(({ length }) => length))), new StackBuilder()];
    for (const path of [...paths, ...paths]) {
      for (const { low, high, addressSpace } of path) whole.addFrame(low, high, addressSpace);
      const expected = path.reduceRight((parent: number, { low, high, addressSpace }, level) => {
        const space = addressSpace === NONE ? Space.KERNEL : Space.USER;
        const context = single.context(space, level > 0 ? FrameFlag.RETURN_ADDRESS : 0, addressSpace);
        return single.stack(parent, single.frame(low, high, context));
      }, NONE);
      expect(whole.endPath()).toBe(expected);
    }
    expect(whole.finish()).toEqual(single.finish());
  });
  fc.assert(property, { seed: 20, numRuns: 20 });
});
