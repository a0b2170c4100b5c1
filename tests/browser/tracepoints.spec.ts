import { writeFileSync } from 'node:fs';
import { expect, expectAccessible, test } from './support/test';

const switchLine = (seconds: number, [name, tid]: [string, number], state: string, [next, nextTid]: [string, number]) =>
  `${name} ${tid} [000] ${seconds.toFixed(6)}: sched:sched_switch: prev_comm=${name} prev_pid=${tid} prev_prio=120 ` +
  `prev_state=${state} ==> next_comm=${next} next_pid=${nextTid} next_prio=120\n` +
  '\tffffffff81000010 schedule+0x10 ([kernel.kallsyms])\n\n';

test('a recording of switches shows waits, and no CPU time', async ({ page, reportOf }, testInfo) => {
  const file = testInfo.outputPath('switches.txt');
  writeFileSync(
    file,
    switchLine(1, ['swapper', 0], 'R', ['<b>shop', 7]) +
      switchLine(2, ['<b>shop', 7], 'S', ['swapper', 0]) +
      switchLine(5, ['swapper', 0], 'R', ['<b>shop', 7]),
  );
  await page.goto(`/reports/${await reportOf(file)}`);
  await expect(page.getByText('These stacks measure “sched:sched_switch”, not time on a CPU')).toBeVisible();
  await expect(page.getByText(/^(Where the CPU went|By CPU)$/)).toHaveCount(0);
  await expectAccessible(page);

  await page.getByRole('link', { name: 'Waiting', exact: true }).click();
  await expect(page.getByRole('row').filter({ hasText: '<b>shop' }).first()).toContainText('3.00 s');
});
