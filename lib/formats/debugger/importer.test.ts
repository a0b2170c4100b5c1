import { EXPORT_PARAMETERS } from '@/lib/export/query';
import { readQuery } from '@/lib/query/filter';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '@/lib/base/errors';
import { debuggerJson } from '@/lib/export/debugger';
import { debuggerFindings } from '@/lib/views/debugger/findings';
import { ROCGDB_LOG } from '@/tests/support/gpu';
import { loadReport, type TestInput } from '@/tests/support/reports';
import { folderOf } from '@/tests/support/scratch-folders';
import { fixture } from '@/tests/support/shared';
import { hasTools } from '@/tests/support/tools';
import { parseFrame } from './frames';

const log = (name: string) => readFileSync(fixture(`debuggers/${name}.log`), 'utf8');
const LOGS = ['cricket-checkpoint', 'cuda-gdb-python', 'gdb-stripped', 'gdb-threads', 'rocgdb-driver'].map(log);

async function read(bytes: string, symbols: TestInput[] = []) {
  const report = await loadReport({ name: 'upload', bytes }, symbols);
  return {
    ...(debuggerJson(report, readQuery(EXPORT_PARAMETERS)) as any),
    findings: debuggerFindings(report),
    warnings: report.profile.warnings,
  };
}
const names = (group: any) => group.frames.map(({ name }: any) => name);

test.each<[string, object | null]>([
  [
    '#0  poll_once (fd=fd@entry=3, p=<optimized out>) at ../io/poll.c:71',
    { address: null, name: 'poll_once', file: '../io/poll.c', line: 71 },
  ],
  ['#2  0x000055555555a4af in ?? ()', { level: 2, address: 0x55555555a4afn, name: null }],
  ['#3  0x1 in  ()', { address: 1n, name: null }],
  ['#3  0x1 in  () at /lib/libc.so.6', { name: null, object: '/lib/libc.so.6' }],
  ['#3  0x1 in ?? () from /opt/my libs/a.so (deleted)', { object: '/opt/my libs/a.so (deleted)' }],
  [
    '#4  0x1 in void fill<float, 8>(float*, int)<<<(64,1,1),(32,4,1)>>> ()',
    { name: 'void fill<float, 8>(float*, int)', launch: { gridSize: [64, 1, 1], blockSize: [32, 4, 1] } },
  ],
  [
    '#6  0x1 in add_f16 () from memory://2842#offset=0x15d61e0&size=5848',
    { object: 'memory://2842#offset=0x15d61e0&size=5848' },
  ],
  [
    '#1  0x1 in (anonymous namespace)::run(std::function<void ()>) const () from /a.so',
    { name: '(anonymous namespace)::run(std::function<void ()>) const' },
  ],
  [
    '#1  std::function<void ()>::operator() (this=0x1) at f.h:5',
    { name: 'std::function<void ()>::operator()', arguments: 'this=0x1' },
  ],
  [String.raw`#1  0x1 in say (s=0x2 "a) at b.c:9 \"(", c=41 ')') at say.c:3`, { name: 'say', file: 'say.c', line: 3 }],
  ['#1  0x1 in A::operator= (this=0x1, x=...) at C:/src/a.cc:7', { name: 'A::operator=', file: 'C:/src/a.cc' }],
  ['#1  0x0000aaaad8001234 [PAC] in main ()', { address: 0xaaaad8001234n }],
  ['#0  k () at a.h:128 in _Z4waitv inlined from a.h:227', { name: 'k', file: 'a.h', line: 128 }],
  ['#2  <signal handler called>', { name: '<signal handler called>' }],
  ['#0 0x4f5 in main /src/a.c:12:3', null],
  ['#1 reason (it was late)', null],
])('%s', (line, frame) => {
  if (frame) expect(parseFrame(line)).toMatchObject(frame);
  else expect(parseFrame(line)).toBeNull();
});

test.each([
  ['strings that are never closed', `#0 f (s=${'"\\'.repeat(1_000_000)}`, null],
  ['suffixes of libraries', `#0 f () at lib${'.so.1'.repeat(500_000)}(`, null],
  ['line numbers', `#0 f () at a.c${':1 in x'.repeat(400_000)}\u2028`, { name: 'f', file: 'a.c', line: 1 }],
])('a frame with megabytes of %s', (_, line, frame) => {
  expect(parseFrame(line)).toEqual(frame && expect.objectContaining(frame));
});

describe('gdb', () => {
  test.each([
    ['SIGSEGV', 999, /-fsanitize=address/],
    ['SIGSEGV', 1000, /at least 1,000 frames deep, so it may have overflowed.*calls that repeat/],
    ['SIGABRT', 1000, /in walk\. The program ended itself/],
  ])('%s at a depth of %i frames', async (signal, depth, told) => {
    const frames = Array.from({ length: depth }, (_, level) => `#${level}  0x401100 in walk () at a.c:1\n`);
    const stop = `Program received signal ${signal}, Fault.\n0x401100 in walk () at a.c:1\n`;
    const { findings } = await read(`${stop}(gdb) bt\n${frames.join('')}`);
    expect(`${findings[0].evidence} ${findings[0].remedy}`).toMatch(told);
  });

  test('frames that are printed one at a time, in any order, make one backtrace', async () => {
    const frame = (level: number) => `#${level}  0x${(0x401000 + level).toString(16)} in f${level} () at a.c:1\n`;
    const levels = Array.from({ length: 3000 }, (_, level) => level);
    const visits = levels.map((at) => (at * 7) % levels.length).map((level) => `(gdb) frame ${level}\n${frame(level)}`);
    const { backtraces } = await read(`(gdb) bt 2\n${frame(0)}${frame(1)}${visits.join('')}`);
    expect(backtraces.map(names)).toEqual([levels.map((level) => `f${level}`)]);
  });

  test('each thread has one stack, however often it is printed, and a frame without an address holds an inlined call', async () => {
    const { backtraces, warnings } = await read(log('gdb-threads'));
    expect(warnings).toEqual([]);
    expect(
      backtraces.map(({ threads }: any) => threads.map(({ number, tid, name }: any) => [number, tid, name])),
    ).toEqual([
      [['1', 29475, 'orders']],
      [['2', 29478, 'worker-1']],
      [['3', 29479, 'worker 2']],
      [['4', 29480, 'journal writer']],
    ]);
    expect(backtraces[3].frames.slice(2, 4)).toMatchObject([
      { name: 'nap', inlined: true, line: 12, address: '0x5555555554e5' },
      { name: 'journal_main', inlined: false, line: 13, address: '0x5555555554e5' },
    ]);
  });

  test('?? has a reason, and with symbols a name', async () => {
    const [bare] = (await read(log('gdb-stripped'))).backtraces;
    expect(bare.frames[0]).toMatchObject({
      name: 'UNKNOWN',
      object: '/opt/acme/billing',
      unknown: { reason: 'no-symbols' },
    });
    const { backtraces } = await read(log('gdb-stripped'), [fixture('acme/billing.debug')]);
    expect(backtraces.map(names)).toEqual([
      ['compute_tax', 'billing_step', 'main', '__libc_start_call_main', '__libc_start_main_impl', '_start'],
      // The earlier stop, of `starti`.
      ['_start'],
    ]);
  });

  test('with only a list of libraries, the program’s frames ask for the mappings', async () => {
    const [{ frames }] = (await read(log('gdb-stripped').replace(/\(gdb\) info proc[^]*(?=\(gdb\) info shared)/, '')))
      .backtraces;
    expect(frames[0].unknown).toMatchObject({
      reason: 'no-maps',
      remedy: expect.stringContaining('info proc mappings'),
    });
  });

  test('a core file’s first frame, its fault and its backtrace are one thread', async () => {
    const { backtraces, faults } = await read(`Core was generated by \`./app -v'.
Program terminated with signal SIGSEGV, Segmentation fault.
#0  0x0000000000401126 in crash (p=0x0) at app.c:3
[Current thread is 1 (Thread 0x7f00 (LWP 77))]
(gdb) bt full
#0  0x0000000000401126 in crash (p=0x0) at app.c:3
        i = 1
#1  0x0000000000401140 in main () at app.c:9
No locals.
Backtrace stopped: previous frame inner to this frame (corrupt stack?)
(gdb) up
#1  0x0000000000401140 in main () at app.c:9
`);
    expect(backtraces).toMatchObject([
      {
        threads: [{ tid: 77, faulted: true }],
        ending: 'unwinding-failed',
        frames: [{ name: 'crash', faulting: true }, { faulting: false }],
      },
    ]);
    expect(faults).toMatchObject([{ signal: 'SIGSEGV', at: { file: 'app.c', line: 3 }, stoppedAt: null }]);
  });

  test('frames that a ticket leaves out do not make their neighbours call each other', async () => {
    const [group] = (await read('#0  0x10 in a ()\n...\n#9  0x20 in b ()\n')).backtraces;
    expect(group.frames.map(({ level }: any) => level)).toEqual([0, null, 9]);
  });

  test('repeated samples of one process are grouped, and a second process has its own mappings', async () => {
    const session = (pid: number, path: string) =>
      `Attaching to process ${pid}\n#0  0x1010 in ?? ()\n0x1000 0x2000 0x1000 0x0 ${path}\n[Inferior 1 (process ${pid}) detached]\n`;
    const { backtraces } = await read(session(1, '/bin/a') + session(2, '/bin/b'));
    expect(backtraces.map(({ frames }: any) => frames[0].object)).toEqual(['/bin/a', '/bin/b']);
    const stack = 'Thread 1 (process 5):\n#0  0x10 in spin ()\n#1  0x20 in main ()\n';
    expect((await read(`${stack}(gdb) c\n${stack}`)).backtraces).toMatchObject([
      { threadCount: 2, threads: [{ stop: 1 }, { stop: 2 }] },
    ]);
  });

  test('names from a binary that gdb itself doubts are unverified', async () => {
    const warning = 'warning: core file may not match specified executable file.\n';
    const [{ frames }] = (await read(`${warning}#0  0x10 in read () from /lib/libc.so.6\n#1  0x20 in main ()\n`))
      .backtraces;
    expect(frames.map(({ unverified }: any) => unverified)).toEqual([false, true]);
  });

  test('a runaway recursion keeps both its ends', async () => {
    const frames = Array.from(
      { length: 20_000 },
      (_, level) => `#${level}  0x10 in ${level < 19_999 ? 'again' : 'main'} ()\n`,
    );
    const { backtraces, warnings } = await read(frames.join(''));
    expect(backtraces[0].frames.at(-1)).toMatchObject({ name: 'main', level: 19_999 });
    expect(warnings).toEqual([expect.stringContaining('has 20,000 frames')]);
  });

  test('a frame that cannot be read is counted', async () => {
    const { warnings } = await read('#0  0x10 in a ()\n#1  0x20 in b (x=1, y=\n#2  0x30 in c ()\n');
    expect(warnings).toEqual([expect.stringMatching(/1 line could not be read \(line 2/)]);
  });

  test.skipIf(!hasTools('gcc', 'gdb', 'strip'))(
    'a real crash in a stripped library resolves through either table',
    async () => {
      const folder = folderOf({
        'lib.c':
          'static int inner(int *p) { return *p; }\nstatic int middle(int *p) { return inner(p) + 1; }\nint outer(int *p) { return middle(p) + 1; }\n',
        'main.c': 'int outer(int *);\nint main(void) { return outer(0); }\n',
      });
      const run = (program: string, ...args: string[]) =>
        execFileSync(program, args, { cwd: folder, encoding: 'utf8', stdio: 'pipe' });
      run('gcc', '-g', '-shared', '-fPIC', 'lib.c', '-o', 'libcrash.so.debug');
      run('strip', 'libcrash.so.debug', '-o', 'libcrash.so');
      run('gcc', 'main.c', '-L.', '-lcrash', `-Wl,-rpath,${folder}`, '-o', 'app');
      for (const table of ['info proc mappings', 'info sharedlibrary']) {
        const output = run(
          'gdb',
          '-nx',
          '-batch',
          '-iex',
          'set debuginfod enabled off',
          '-ex',
          'run',
          '-ex',
          'bt',
          '-ex',
          table,
          './app',
        );
        const { backtraces, findings } = await read(output, [join(folder, 'libcrash.so.debug')]);
        expect(backtraces.map(names)).toEqual([['inner', 'middle', 'outer', 'main']]);
        expect(findings[0].title).toMatch(/^Segmentation fault at .*lib\.c:1$/);
      }
    },
  );
});

describe('rocgdb', () => {
  test('identical waves are grouped, the one that faulted first', async () => {
    const { tool, backtraces, findings } = await read(ROCGDB_LOG);
    expect(tool).toBe('rocgdb');
    expect(backtraces.map((group: any) => [group.side, group.threadCount, group.kernel])).toEqual([
      ['gpu', 3, 'relax'],
      ['host', 1, null],
      ['gpu', 1, 'relax'],
    ]);
    expect(backtraces[0].threads[0]).toMatchObject({
      number: '6',
      faulted: true,
      gpu: {
        device: 1,
        queue: 2,
        dispatch: 1,
        block: [1, 0, 0],
        thread: [0, 0, 0],
        lanes: { active: '8000000000000001', activeCount: 2, laneCount: 64 },
      },
    });
    expect(findings.map(({ id }: any) => id)).toEqual(['fatal-signal', 'imprecise-memory-fault']);
  });

  test('a breakpoint gives lanes, and `info threads` gives each wave’s top frame, also after a late attach or in a cluster', async () => {
    const { backtraces } = await read(`[Switching to AMDGPU Wave 1:2:1:1 (0,0,0)/0]
Thread 5 "k" hit Breakpoint 1, with lanes [0-15 32-47], k (n=1) at k.hip:8
(gdb) info threads
* 5    AMDGPU Wave 1:2:1:1 (0,0,0)/0 "k"  k (n=1) at k.hip:8
  6    AMDGPU Wave 1:1:?:2 (?,?,?)/? "k"  k (n=1) at k.hip:8
  7    AMDGPU Wave 1:2:1:3 (0,0,0)/(1,0,0)/2 "k"  k (n=1) at k.hip:8
`);
    expect(backtraces).toHaveLength(1);
    expect(backtraces[0].threads.map(({ gpu }: any) => gpu)).toEqual([
      expect.objectContaining({
        block: [0, 0, 0],
        lanes: { width: 64, active: 'ffff0000ffff', activeCount: 32, laneCount: 64 },
      }),
      { device: 1, queue: 1, lanes: null },
      expect.objectContaining({ block: [1, 0, 0], wave: 2 }),
    ]);
  });

  test('the debugger’s own stack is not the program’s', async () => {
    expect(await read(log('rocgdb-driver'))).toMatchObject({ backtraces: [], warnings: [] });
  });
});

describe('cuda-gdb', () => {
  test('the fault is where the exception says, and host and GPU stacks are apart', async () => {
    const { faults, backtraces } = await read(log('cuda-gdb-python'));
    expect(faults).toMatchObject([
      {
        signal: 'CUDA_EXCEPTION_14',
        kernel: 'render_tiles',
        at: { address: '0x55d0c1a08620', file: 'render.cu', line: 17 },
        stoppedAt: { line: 50 },
      },
    ]);
    expect(backtraces).toMatchObject([
      {
        side: 'gpu',
        frames: [{ faulting: false, arguments: 'out=0x7fffccc00000, n=16000' }],
        threads: [{ gpu: { block: [12, 0, 0], thread: [96, 0, 0] } }],
      },
      { side: 'host', threads: [{ tid: 31877, name: 'python', faulted: false }] },
    ]);
  });

  test('a core dump, with the warp’s masks', async () => {
    const { faults } = await read(`Opening GPU coredump: core.nvcudmp
CUDA Exception: Warp Misaligned Address
The exception was triggered at PC 0x7f00000100  load(int*)  (a.cu:4)
[Current focus set to CUDA kernel 0, grid 1, block (0,0,0), thread (32,0,0), device 0, sm 2, warp 1, lane 0]
#0  0x0000007f00000200 in k<<<(1,1,1),(64,1,1)>>> () at a.cu:9
(cuda-gdb) info cuda warps
Device 0 SM 2
   0   0xffffffff   0x00000000   0x0000000000000200   0   (0,0,0)   (0,0,0)
*  1   0x0000000f   0x000000f0   0x0000000000000200   0   (0,0,0)   (32,0,0)
`);
    expect(faults).toMatchObject([
      { at: { name: 'load(int*)', line: 4 }, thread: { gpu: { lanes: { activeCount: 4, laneCount: 8 } } } },
    ]);
  });

  test('Cricket’s relative and virtual addresses are one frame', async () => {
    const text = log('cricket-checkpoint');
    for (const lines of [text, text.slice(text.indexOf('checkpointing'))]) {
      expect((await read(lines)).backtraces).toMatchObject([
        {
          threads: [{ gpu: { lanes: { activeCount: 16, laneCount: 32 } } }],
          frames: [
            {
              name: 'kernel(unsigned short*, unsigned short*, unsigned short*, char, short, int, long long)',
              mangledName: '_Z6kernelPtS_S_csix',
              address: '0x7f52c4fae0a0',
              relativeAddress: '0x6a0',
            },
          ],
        },
      ]);
    }
  });
});

describe('as pasted', () => {
  const eachLine = (change: (line: string) => string) => (text: string) => text.split('\n').map(change).join('\n');
  const wrapWords = (line: string) => line.replace(/(?=.{73})(.{1,72}) +/g, '$1\n');
  /** What is left when line numbers and quotations are set aside. */
  const meaning = ({ backtraces, faults, findings, warnings }: any) => ({
    stacks: backtraces.map((group: any) => [
      group.threads.map(({ tid, gpu }: any) => [tid, gpu]),
      group.frames.map((frame: any) => ({ ...frame, arguments: '' })),
    ]),
    faults: faults.map(({ at }: any) => at),
    findings: findings.map(({ title }: any) => title),
    warnings,
  });

  test.each<[string, (text: string) => string]>([
    ['in a mail reply', (text) => `Hello,\r\n\r\n${eachLine((line) => `> > ${line}\r`)(text)}\r\nThanks`],
    ['in a Markdown block', (text) => `It fails:\n\`\`\`\n${eachLine((line) => `    ${line}`)(text)}\n\`\`\``],
    [
      'from a web page',
      (text) =>
        text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('  ', '\u00a0 '),
    ],
    [
      'from a CI job, in colour',
      eachLine((line) => `2024-01-15T09:10:11.120Z ${line.replace(/0x[\da-f]+/, '\x1b[34m$&\x1b[m')}`),
    ],
    ['double-spaced', eachLine((line) => `${line}\n`)],
    [
      'through the pager',
      (text) => text.replace('#1 ', '--Type <RET> for more, q to quit, c to continue without paging--\n#1 '),
    ],
    ['wrapped between words, and quoted', (text) => eachLine((line) => `> ${line}`)(eachLine(wrapWords)(text))],
    ['wrapped by a terminal', eachLine((line) => line.replace(/.{80}(?=.)/g, '$&\n'))],
  ])('%s reads the same', async (_, paste) => {
    for (const text of [...LOGS, ROCGDB_LOG])
      expect(meaning(await read(paste(text)))).toEqual(meaning(await read(text)));
  });

  test('damage gives a report or a plain error', async () => {
    const edits = fc.array(
      fc.tuple(fc.nat(), fc.nat(200), fc.constantFrom('', '\n', '(', ')', '"', '#0 ', '0x', '\n(gdb) c\n')),
      { maxLength: 6 },
    );
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...LOGS, ROCGDB_LOG), edits, async (text, changes) => {
        const damaged = changes.reduce(
          (held, [at, cut, put]) => held.slice(0, at % held.length) + put + held.slice((at % held.length) + cut),
          text,
        );
        const result = await read(damaged).catch((error) => void expect(error).toBeInstanceOf(InputError));
        for (const { frames } of result?.backtraces ?? []) expect(frames.length).toBeGreaterThan(0);
      }),
      { seed: 7, numRuns: 300 },
    );
  });
});

test.each([
  ['dmesg.1225_0900', 'ptrace: Operation not permitted.\n'],
  ['stacks.1225_0900', '#0  0x10 in main ()\n'],
  ['notes.md', '#1 priority (for today)\nUse gdb if it fails.\n'],
  ['asan.txt', '    #0 0x4f5 in main /src/a.c:12:3\n'],
])('%s is not taken for a log', async (name, bytes) => {
  await expect(loadReport({ name, bytes })).rejects.toThrow(InputError);
});
