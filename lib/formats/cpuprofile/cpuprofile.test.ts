import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '@/lib/base/errors';
import { essenceOf, importChecked, jsonOf, pasted, rowsOf, savedForms, stacksOf } from '@/tests/support/importers';
import { loadReport } from '@/tests/support/reports';
import { folderOf } from '@/tests/support/scratch-folders';

const node = (id: number, functionName: string, children: number[] = [], lineNumber = -1) => ({
  id,
  callFrame: { functionName, url: lineNumber < 0 ? '' : 'file:///srv/app.js', lineNumber, columnNumber: 0 },
  hitCount: id,
  children,
});
const PROFILE = {
  nodes: [
    node(1, '(root)', [2, 3, 4]),
    node(2, '(program)'),
    node(3, '(idle)'),
    node(4, '', [5, 6], 0),
    node(5, 'run', [], 9),
    node(6, 'run', [], 19),
  ],
  startTime: 5000,
  endTime: 5100,
  samples: [2, 5, 6, 5, 3],
  timeDeltas: [0, 10, 30, -10, 40],
};
const TEXT = `${JSON.stringify(PROFILE, null, 2)}\n`;
const load = (json: object) => loadReport(pasted(JSON.stringify(json)));

test('each sample weighs the time until the next, and functions of one name stay apart', async () => {
  const report = await importChecked('cpuprofile', TEXT);
  expect(rowsOf(report).map(({ state, functions, value }) => [state, functions.at(-1)!.name, value / 1000])).toEqual([
    ['USER', 'UNKNOWN', 10],
    ['USER', 'run :10:1', 20],
    ['USER', 'run :10:1', 10],
    ['USER', 'run :20:1', 30],
    ['IDLE', '(idle)', 30],
  ]);
  expect((await jsonOf(report)).functions[0].object).toBe('/srv/app.js');
});

test('a profile without samples gives its nodes’ counts, also inside the inspector’s answer', async () => {
  const report = await load({ result: { profile: { nodes: PROFILE.nodes } } });
  expect(stacksOf(report)).toMatchObject({ 'USER (anonymous) :1:1 > run :20:1': 6 });
});

test('a cycle ends, and samples of no node are counted', async () => {
  const nodes = [node(1, '(root)', [2]), node(2, 'a', [3]), node(3, 'b', [2])];
  const report = await load({ nodes, samples: [3, 9], timeDeltas: [1, 1], startTime: 0, endTime: 3 });
  expect(stacksOf(report)).toEqual({ 'USER a > b': 1 });
  expect(report.profile.warnings).toContainEqual(expect.stringContaining('1 sample left out'));
});

test('is refused where no sample can be read', async () => {
  await expect(load({ ...PROFILE, samples: PROFILE.samples.map(String) })).rejects.toThrow(/no sample of this V8/);
});

test.each(Object.entries(savedForms(TEXT)))('reads the same with %s', async (_, saved) => {
  expect(essenceOf(await loadReport(pasted(saved)))).toEqual(essenceOf(await load(PROFILE)));
});

test('gives a report or a message, whatever its fields hold', async () => {
  const field = fc.constantFrom(...Object.keys(PROFILE));
  const property = fc.asyncProperty(field, fc.oneof(fc.jsonValue(), fc.array(fc.jsonValue())), (name, value) =>
    load({ ...PROFILE, [name]: value })
      .then(jsonOf)
      .then(Boolean, (error) => error instanceof InputError),
  );
  await fc.assert(property, { seed: 3, numRuns: 200 });
});

test('reads what node --cpu-prof writes', async () => {
  const folder = folderOf({ 'spin.js': 'function spin() { for (let i = 0, x = 0; i < 1e8; i++) x ^= i; }\nspin();\n' });
  execFileSync(process.execPath, ['--cpu-prof', '--cpu-prof-name=out.cpuprofile', 'spin.js'], { cwd: folder });
  const text = readFileSync(join(folder, 'out.cpuprofile'), 'utf8');
  const { nodes, samples } = JSON.parse(text);
  const ids = nodes.filter((each: any) => each.callFrame.functionName === 'spin').map(({ id }: any) => id);
  const json = await jsonOf(await loadReport(pasted(text)));
  expect(json.samples).toBe(samples.length);
  expect(json.functions.find(({ name }: any) => name === 'spin').self).toBe(
    samples.filter((id: number) => ids.includes(id)).length,
  );
});
