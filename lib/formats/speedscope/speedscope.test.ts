import { describe, expect, it } from 'vitest';
import { essenceOf, importChecked, jsonOf, pasted, savedForms, stacksOf } from '@/tests/support/importers';
import { loadReport } from '@/tests/support/reports';

const sampled = (name: string, unit: string, samples: unknown[], weights: unknown[]) => ({
  type: 'sampled',
  name,
  unit,
  samples,
  weights,
});
const fileOf = (...profiles: object[]) =>
  `${JSON.stringify({ profiles, shared: { frames: [{ name: 'main', file: 'app.py', line: 3 }, { name: 'work' }, { name: 'sys_read_[k]' }] } }, null, '\t')}\n`;
const TEXT = fileOf(
  sampled(
    'MainThread',
    'milliseconds',
    [
      [0, 1],
      [0, 1],
      [0, 2],
    ],
    [10, 10, 5],
  ),
  sampled('pool', 'seconds', [[1]], [1]),
);
const load = (text: Uint8Array | string) => loadReport(pasted(text));

describe('speedscope JSON', () => {
  it('reads each sampled profile as a thread, with weights in one unit', async () => {
    const report = await importChecked('speedscope', TEXT);
    expect(stacksOf(report)).toEqual({ 'USER main > work': 2, 'SYS main > sys_read': 1, 'USER work': 1 });
    expect(report.profile.threads.map(({ name }) => name)).toEqual(['MainThread', 'pool']);
    expect(await jsonOf(report)).toMatchObject({ weightUnit: 'nanoseconds', stateWeights: { USER: 1.02e9, SYS: 5e6 } });
  });

  it('takes weights without a unit as counts', async () => {
    expect(stacksOf(await load(fileOf(sampled('', 'none', [[0]], [7]))))).toEqual({ 'USER main': 7 });
  });

  it.each(Object.entries(savedForms(TEXT)))('reads the same with %s', async (_, saved) => {
    expect(essenceOf(await load(saved))).toEqual(essenceOf(await load(TEXT)));
  });

  it('says what it leaves out', async () => {
    const { profile } = await load(fileOf(sampled('', 'none', [[2], [9], 'x', [0]], [1, 1, 1]), { type: 'evented' }));
    expect(profile.warnings).toEqual([
      expect.stringContaining('3 samples left out'),
      expect.stringContaining('1 evented profile'),
    ]);
  });

  it('names the cause where it can read nothing', async () => {
    await expect(load(TEXT.slice(0, -40))).rejects.toThrow(/^pasted: this speedscope file is cut short/);
    await expect(load(fileOf(sampled('', 'none', [['0']], ['1'])))).rejects.toThrow(/numeric weight/);
    await expect(load(fileOf({ type: 'evented' }))).rejects.toThrow(/no sampled profile/);
  });
});
