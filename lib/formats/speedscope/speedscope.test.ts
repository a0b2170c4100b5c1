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

  it('gives the time between the events of an evented profile to the frames that are open', async () => {
    const steps = [
      ['O', 0, 10],
      ['O', 1, 12],
      ['C', 2, 13],
      ['C', 1, 17],
      ['C', 0, 18],
      ['O', 1, 30],
      ['C', 1, 31],
    ];
    const events = steps.map(([type, frame, at]) => ({ type, frame, at }));
    const { functions, warnings } = await jsonOf(await load(fileOf({ type: 'evented', unit: 'milliseconds', events })));
    expect(functions).toMatchObject([
      { name: 'work', selfWeight: 6e6 },
      { name: 'main', selfWeight: 3e6, totalWeight: 8e6 },
    ]);
    expect(warnings).toContainEqual(expect.stringContaining('1 sample left out'));
  });

  it('tells a call that recurs from the same function under another caller, or in another thread', async () => {
    const evented = (name: string, steps: string) => ({
      type: 'evented',
      name,
      unit: 'none',
      events: steps.split(' ').map(([type, frame], at) => ({ type, frame: Number(frame), at })),
    });
    const report = await load(fileOf(evented('a', 'O0 O1 C1 O1 C1 C0 O1 O1 C1 C1'), evented('b', 'O0 C0')));
    expect(stacksOf(report)).toEqual({ 'USER main': 4, 'USER main > work': 2, 'USER work': 2, 'USER work > work': 1 });
    expect(report.profile.events[0].samples.thread.filter((thread) => thread === 1)).toHaveLength(1);
  });

  it('takes weights without a unit as counts', async () => {
    expect(stacksOf(await load(fileOf(sampled('', 'none', [[0]], [7]))))).toEqual({ 'USER main': 7 });
  });

  it.each(Object.entries(savedForms(TEXT)))('reads the same with %s', async (_, saved) => {
    expect(essenceOf(await load(saved))).toEqual(essenceOf(await load(TEXT)));
  });

  it('says what it leaves out', async () => {
    const { profile } = await load(fileOf(sampled('', 'none', [[2], [9], 'x', [0]], [1, 1, 1]), { type: 'other' }));
    expect(profile.warnings).toEqual([
      expect.stringContaining('3 samples left out'),
      expect.stringContaining('1 profile of an unknown type'),
    ]);
  });

  it('names the cause where it can read nothing', async () => {
    await expect(load(TEXT.slice(0, -40))).rejects.toThrow(/^pasted: this speedscope file is cut short/);
    await expect(load(fileOf(sampled('', 'none', [['0']], ['1'])))).rejects.toThrow(/numeric weight/);
    await expect(load(fileOf({ type: 'other' }))).rejects.toThrow(/no sampled or evented profile/);
  });
});
