import { expect, test } from 'vitest';
import { keptWithin, panned, showing, zoomed } from './time-window';

const span = (startNs: number, endNs: number) => ({ startNs, endNs });

test('a zoom keeps the moment under the pointer in place, and stops at a microsecond', () => {
  expect(zoomed(span(0, 8000), 0.5, 0.25)).toEqual(span(1000, 5000));
  expect(zoomed(span(0, 2000), 0.01, 0.5)).toEqual(span(500, 1500));
});

test('a window stays inside the trace', () => {
  const trace = span(0, 10_000);
  expect(keptWithin(panned(span(6000, 8000), 3), trace)).toEqual(span(8000, 10_000));
  expect(keptWithin(zoomed(span(6000, 8000), 100, 0.5), trace)).toEqual(trace);
});

test('a window moves to a moment only if that is out of sight', () => {
  expect(showing(span(0, 2000), 1900)).toEqual(span(0, 2000));
  expect(showing(span(0, 2000), 5000)).toEqual(span(4000, 6000));
});
