// Other tools' output, in the shapes in which people bring it.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { exportReport } from '@/lib/export/export';
import { essenceOf, jsonOf, pasted } from './support/importers';
import { loadReport } from './support/reports';
import { fixture } from './support/shared';

const textOf = (name: string) => readFileSync(fixture(`cases/${name}`), 'utf8');
const load = (name: string) => loadReport(pasted(textOf(name)));

describe('events', () => {
  test('one event on both kinds of core is one event', async () => {
    const json = await jsonOf(await load('hybrid-cores.txt'));
    expect(json).toMatchObject({ event: 'cycles:P', samples: 10, events: [{ name: 'cycles:P', unit: 'cycles' }] });
    expect(json.functions[0]).toMatchObject({ name: 'solve', selfWeight: 999_000 });
    expect(json.stateWeights.USER).toBe(1_000_000);
  });

  test('the text report names the event shown and the others', async () => {
    const report = await loadReport(pasted(textOf('hybrid-cores.txt').replace('cpu_atom/cycles/P', 'page-faults')));
    const { body } = await exportReport(report, 'text', new URLSearchParams());
    expect(body).toMatch(/Event +cpu_core\/cycles\/P\n +Other events +page-faults \(1 sample\)/);
  });
});

test('no-break spaces read as plain ones', async () => {
  const report = await load('no-break-spaces.txt');
  const plain = await loadReport(pasted(textOf('no-break-spaces.txt').replaceAll('\u00a0', ' ')));
  expect(await jsonOf(report)).toMatchObject({ samples: 10, warnings: [] });
  expect(essenceOf(report)).toEqual(essenceOf(plain));
});
