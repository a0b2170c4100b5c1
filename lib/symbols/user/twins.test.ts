import { expect, test } from 'vitest';
import { FrameFlag, NONE, Space } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { Twins } from './twins';

const LIBRARY_BYTES = 0x1000;
const objects = Array.from({ length: 101 }, () => ({ kind: 'file' }));

type Sighting = [process: number, library: number, offset: number, flags?: number];

/** Each process loads the libraries at addresses of its own. */
function twinsOf(sightings: Sighting[], fileOffset = 0n): number[] {
  const startOf = (process: number, library: number): number => ((process + 1) * 200 + library) * LIBRARY_BYTES;
  const builder = new StackBuilder();
  for (const [process, library, offset, flags = 0] of sightings) {
    builder.frame(startOf(process, library) + offset, 0, builder.context(Space.USER, flags, process));
  }
  const twins = new Twins(
    { ...builder.finish(), addressSpaces: [{}, {}] } as any,
    { namesByOffset: () => true } as any,
  );
  return sightings.map(([process, library], frame) => {
    const start = BigInt(startOf(process, library));
    const mapping = { start, end: start + BigInt(LIBRARY_BYTES), offset: process === 1 ? fileOffset : 0n };
    const twin = twins.of(frame);
    const resolved = { status: 'named', object: objects[library], mapping, grounds: { mapping: 'recorded' } };
    if (twin === NONE) twins.note(frame, resolved as any);
    return twin;
  });
}

test('a twin is at the same byte of the same file, in a mapping that has had a frame named', () => {
  expect(
    twinsOf([
      [0, 0, 8],
      [0, 1, 8],
      [0, 1, 16],
      [1, 1, 16],
      [1, 0, 16],
      [1, 1, 8],
      [1, 0, 9, FrameFlag.RETURN_ADDRESS],
      [1, 0, 9],
    ]),
  ).toEqual([NONE, NONE, NONE, NONE, NONE, 1, 0, NONE]);
});

test('offsets that differ only past 32 bits are different places', () => {
  const sightings: Sighting[] = [
    [0, 0, 8],
    [1, 0, 16],
    [1, 0, 8],
  ];
  expect([twinsOf(sightings)[2], twinsOf(sightings, 2n ** 32n)[2]]).toEqual([0, NONE]);
});

test('a process has twins in its first hundred mappings', () => {
  const inAll = (process: number, offset: number) => objects.map((_, library): Sighting => [process, library, offset]);
  const twins = twinsOf([...inAll(0, 8), ...inAll(1, 16), ...inAll(1, 8)]).slice(-objects.length);
  expect(twins).toEqual(objects.map((_, library) => (library < 100 ? library : NONE)));
});
