import { expect, test } from 'vitest';
import { query, reportOf } from '@/tests/support/diagram';
import { exportedText } from '@/tests/support/reports';
import { views } from '../views';

const BACK_ENDS = `
  20 USER pid=2 comm=postgres: main > scan
  20 USER pid=3 comm=postgres: main > scan
  20 SYS pid=4 comm=postgres: main | read
  30 USER pid=9 comm=pgbench: main > ask
   6 USER pid=20 comm=: f
   4 USER pid=21 comm=: f`;

const rowsOf = (diagram: string, filter = '') => views.commands.answer(reportOf(diagram), query(filter))['rows'];

test('processes of one name are one row, and those without a name stay apart', () => {
  expect(rowsOf(BACK_ENDS)).toMatchObject([
    { name: 'postgres', value: 60, processes: 3, pid: null, states: { USER: 40, SYS: 20 } },
    { name: 'pgbench', value: 30, processes: 1, pid: 9 },
    { name: '(no name)', value: 6, pid: 20 },
    { name: '(no name)', value: 4, pid: 21 },
  ]);
  expect(rowsOf(BACK_ENDS, 'state=SYS')).toMatchObject([{ name: 'postgres', value: 20, pid: 4 }]);
});

test('a row’s filter selects just its samples, also where another command’s thread has its name', () => {
  for (const diagram of [BACK_ENDS, `${BACK_ENDS}\n5 USER pid=9 tid=10 thread=postgres: f`]) {
    for (const { filter, value } of rowsOf(diagram))
      expect(views.flame.answer(reportOf(diagram), query(filter)).measure.total).toBe(value);
  }
});

test('the flame graph, the overview and the summaries group in the same way', async () => {
  const report = reportOf(BACK_ENDS);
  const { labels } = views.flame.answer(report, query('group=command'));
  expect(labels.filter(({ kind }) => kind === 'command').map(({ name }) => name)).toEqual([
    '(no name) (20)',
    '(no name) (21)',
    'pgbench',
    'postgres',
  ]);
  expect(views.overview.answer(report, query()).topProcesses[0]).toMatchObject({ name: 'postgres', value: 60 });
  expect(await exportedText(report, 'text')).toMatch(/COMMANDS .*\n.*\n +60 +60.00% +3 +postgres\n/);
  expect(await exportedText(report, 'markdown')).toMatch(/3 processes +\| `postgres`/);
});
