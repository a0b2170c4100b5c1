import fc from 'fast-check';
import { expect, it } from 'vitest';
import { MemoryHistory } from './memory-history';

it('finds the last range added over an address by a given time, in a history and in its fork', () => {
  const ranges = fc.array(fc.record({ start: fc.nat(30), size: fc.nat(12), value: fc.nat(4) }), {
    maxLength: 20,
    size: 'max',
  });
  const property = fc.property(ranges, fc.nat(20), (additions, forkAt) => {
    const history = new MemoryHistory<number>();
    let child = history.fork();
    additions.forEach(({ start, size, value }, time) => {
      history.add(start, start + size, value, time);
      if (time <= forkAt) child = history.fork();
    });
    const expected = (address: number, time: number) =>
      additions.findLast(({ start, size }, at) => at <= time && address >= start && address < start + size)?.value;
    const addresses = Array.from({ length: 44 }, (_, address) => address);
    for (const time of additions.keys()) {
      expect(addresses.map((address) => history.find(address, time))).toEqual(
        addresses.map((address) => expected(address, time)),
      );
    }
    expect(addresses.map((address) => child.find(address, Infinity))).toEqual(
      addresses.map((address) => expected(address, forkAt)),
    );
    const last = addresses.map((address) => expected(address, Infinity));
    const runs = (values: (number | undefined)[]) => values.filter((value, at) => value !== values[at - 1]);
    expect(runs(history.latest())).toEqual(runs(last.filter((value) => value !== undefined)));
    expect(addresses.map((address) => history.overlaps(address, address + 3))).toEqual(
      addresses.map((address) => last.slice(address, address + 3).some((value) => value !== undefined)),
    );
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
});

it('finds what a long line of forks inherited, and not what their parents added afterwards', () => {
  const range = fc.record({ start: fc.nat(600), size: fc.integer({ min: 1, max: 4 }) });
  const generations = fc.array(fc.array(range, { maxLength: 2 }), { minLength: 250, maxLength: 300 });
  const addresses = Array.from({ length: 605 }, (_, address) => address);
  const property = fc.property(generations, fc.nat(300), (line, someTime) => {
    let history = new MemoryHistory<number>();
    line.forEach((ranges, time) => {
      const parent = history;
      history = parent.fork();
      parent.add(0, addresses.length, NaN, time);
      for (const { start, size } of ranges) history.add(start, start + size, time, time);
    });
    const expected = (address: number, time: number) =>
      line.findLastIndex(
        (ranges, at) => at <= time && ranges.some(({ start, size }) => address >= start && address < start + size),
      );
    for (const time of [someTime, Infinity]) {
      expect(addresses.map((address) => history.find(address, time) ?? -1)).toEqual(
        addresses.map((address) => expected(address, time)),
      );
    }
  });
  fc.assert(property, { seed: 7, numRuns: 30 });
});

it('finds each of a thousand things that were at one address in turn', () => {
  const history = new MemoryHistory<number>();
  const times = Array.from({ length: 1000 }, (_, time) => time);
  const forks = times.map((time) => (history.add(0, 8, time, time), history.fork()));
  expect([-1, ...times].map((time) => history.find(4, time))).toEqual([undefined, ...times]);
  expect(forks.map((fork) => fork.find(4, Infinity))).toEqual(times);
});

it('keeps an area that grew by a page at a time in one piece, and knows its size at each time', () => {
  const history = new MemoryHistory<number>();
  const sizes = Array.from({ length: 1000 }, (_, at) => at + 1);
  for (const pages of sizes) history.add(0, pages, pages, pages);
  expect(history.latest()).toEqual([1000]);
  expect(sizes.map((time) => history.find(0, time))).toEqual(sizes);
  expect(sizes.filter((time) => history.find(time, time) !== undefined)).toEqual([]);
});

it('finds a range from its first address, also where numbers are too large to count by ones', () => {
  const history = new MemoryHistory<string>();
  const start = Number(0xffffffffff600000n);
  history.add(start, start + 4096, '[vsyscall]', 0);
  expect([history.find(start, 0), history.find(start + 4096, 0)]).toEqual(['[vsyscall]', undefined]);
});
