import fc from 'fast-check';
import { expect, test } from 'vitest';
import { framesOfStack, NONE, Space } from './profile';
import { SampleBuilder } from './sample-builder';
import { StackBuilder } from './stack-builder';

test('equal paths are one stack and others are not', () => {
  const paths = fc.array(fc.array(fc.nat(3), { minLength: 1, maxLength: 8 }), { maxLength: 900, size: 'max' });
  const property = fc.property(paths, (all) => {
    const builder = new StackBuilder();
    const context = builder.context(Space.USER, 0, NONE);
    const call = (parent: number, address: number) => builder.stack(parent, builder.frame(address, 0, context));
    const leaves = all.map((path) => path.reduce(call, NONE));
    const { stacks, frames } = builder.finish();
    const pathOf = (stack: number) => framesOfStack(stacks, stack).map((frame) => frames.addressLow[frame]);
    expect(leaves.map((leaf) => pathOf(leaf).reverse())).toEqual(all);
    expect(new Set(Array.from(stacks.parent, (_, stack) => pathOf(stack).join())).size).toBe(stacks.length);
  });
  fc.assert(property, { seed: 20, numRuns: 20 });
});

test.each([0.5, 2 ** 32, 2 ** 32 - 1])('a weight of %d is kept, with those before and after it', (unusual) => {
  const weights = Array.from({ length: 3000 }, (_, row) => (row === 700 ? unusual : row));
  const samples = new SampleBuilder({ weight: true });
  for (const weight of weights) samples.add(0, NONE, 0, 0, 0, weight);
  expect([...samples.finish().weight!]).toEqual(weights);
});
