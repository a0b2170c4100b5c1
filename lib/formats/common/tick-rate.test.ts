import { expect, test } from 'vitest';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { measuredRateHz } from './tick-rate';

/** Two CPUs, each with these gaps in milliseconds, over and over. */
function rateOf(gaps: number[], count = 200) {
  const samples = new SampleBuilder({ time: true, cpu: true });
  for (let tick = 0, time = 0; tick < count; time += gaps[tick++ % gaps.length] * 1e6) {
    for (const cpu of [0, 1]) samples.add(0, -1, 0, time + cpu * 1000, cpu);
  }
  return measuredRateHz(samples.finish());
}

test.each([
  ['steady', [16.01, 15.98], 62.5],
  ['late and early', [12, 16, 20, 16.2, 15.9], 62.5],
  ['mostly idle', [11, 700, 44, 11, 900, 330], 1000 / 11],
  ['on 300 jiffies a second', [13.333], 75],
  ['slow', [104], 1000 / 104],
])('ticks that are %s', (_, gaps, rate) => {
  expect(rateOf(gaps)).toBeCloseTo(rate);
});

test('a few ticks give no rate', () => {
  expect(rateOf([16], 5)).toBeUndefined();
});
