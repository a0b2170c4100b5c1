import { describe, expect, test } from 'vitest';
import { jsonOf, pasted, stacksOf } from '@/tests/support/importers';
import { loadReport } from '@/tests/support/reports';

const load = (text: string) => loadReport(pasted(text));
const stopsOf = async (text: string) => (await load(text)).profile.debugger!.backtraces.map(({ stop }) => stop);

const STACK = '#0  0x0000000000401100 in solve ()\n#1  0x0000000000401300 in main ()\n';
const THREADS = [2, 1].map((at) => `Thread ${at} (Thread 0x7f00aa00${at}740 (LWP 4${at})):\n${STACK}`).join('');

describe('snapshots', () => {
  test.each([
    ['of one thread, which has no header', STACK.repeat(3), [0, 1, 2]],
    ['of two threads, between dates', `${THREADS}Tue Jan  6 10:00:01 UTC 2026\n`.repeat(2), [0, 0, 1, 1]],
    [
      'of eu-stack',
      'PID 41 - process\nTID 41:\n#0  0x0000000000401100 solve\n#1  0x0000000000401300\n'.repeat(2),
      [0, 1],
    ],
  ])('%s are stops of their own', async (_, text, stops) => {
    expect(await stopsOf(text)).toEqual(stops);
  });

  test.each(['[Inferior 1 (process 41) detached]\n', ''])('gdb in a loop meets one process', async (ending) => {
    const attach = `[Thread debugging using libthread_db enabled]\n0x0000000000401100 in solve ()\n${THREADS}${ending}`;
    const report = await load(attach.repeat(3));
    expect(stacksOf(report)).toEqual({ 'USER main > solve': 6 });
    expect([report.profile.processes.length, report.profile.threads.length]).toEqual([1, 2]);
  });

  test.each([
    ['at a prompt', `(gdb) thread apply all bt\n${THREADS}`.repeat(2)],
    ['after a crash', `Program terminated with signal SIGSEGV, Segmentation fault.\n${THREADS}${THREADS}`],
  ])('stacks that are printed twice %s count once', async (_, text) => {
    expect(await stopsOf(text)).toEqual([0, 0]);
  });
});

describe('the journal', () => {
  const dump = (pid: number) => [
    `Jan 06 10:00:00 db1 systemd-coredump[900]: Process ${pid} (panel) of user 1000 dumped core.`,
    '',
    `Stack trace of thread ${pid + 1}:`,
    '#0  0x000055d0c2a41e10 draw_row (panel + 0x1e10)',
    '#1  0x00007f3a14027675 start_thread (libc.so.6)',
    '#2  0x0000000000000000 n/a (n/a + 0x0)',
  ];

  test.each([
    ['as journalctl prints it', `\n${' '.repeat(43)}`],
    ['as syslog keeps it', '#012'],
  ])('has a crash for each dump, %s', async (_, lineBreak) => {
    const report = await load([4100, 4200].map((pid) => `${dump(pid).join(lineBreak)}\n`).join(''));
    expect(stacksOf(report)).toEqual({ 'USER ?no-maps > start_thread > draw_row': 2 });
    expect(await jsonOf(report)).toMatchObject({
      format: 'coredumpctl',
      warnings: [],
      debugger: { faults: [4101, 4201].map((tid) => ({ signal: 'CORE_DUMP', thread: { tid } })) },
    });
  });

  test('takes the signal from the line before', async () => {
    const before =
      'systemd-coredump[899]: Process 4100 (panel) of user 1000 terminated abnormally with signal 6/ABRT, processing...';
    const json = await jsonOf(await load([before, ...dump(4100)].join('\n')));
    expect(json.debugger.faults).toMatchObject([{ signal: 'SIGABRT', at: { name: 'draw_row' } }]);
  });
});

test('a log of thousands of threads keeps each one’s frames and arguments, wrapped or not', async () => {
  const threadOf = (n: number) =>
    `Thread ${n} (LWP ${n}):\n#0  0x0000000000401100 in serve_request (id=${n},\n    retry=0) at s.c:4\n#1  0x0000000000401300 in main () at s.c:9\n`;
  const text = `warning: Could not attach to process 7 (rc=-1)\n${Array.from({ length: 3000 }, (_, at) => threadOf(at + 1)).join('')}(cuda-gdb) quit\n`;
  const report = await loadReport(pasted(text));
  const { tool, backtraces, messages } = report.profile.debugger!;
  expect(stacksOf(report)).toEqual({ 'USER main > serve_request': 3000 });
  expect(backtraces.filter(({ number, frames }) => frames[0].arguments !== `id=${number}, retry=0`)).toEqual([]);
  expect([tool, messages.length, report.profile.warnings]).toEqual(['cuda-gdb', 1, []]);
});
