// `tickscope report --format json` on large inputs of each kind, against a yardstick for each. Build first.
//
//     npx tsx bench/large-inputs.ts [--runs 3] [--only TEXT]       TEXT is a part of a case's name
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { gzipSync } from 'node:zlib';
import { formatBytes } from '@/lib/base/format';
import { alignColumns } from '@/lib/export/plain-text';
import { acme } from '@/tests/support/acme';
import { tarOf } from '@/tests/support/linuxki';
import { PerfWriter, USER } from '@/tests/support/perf-data';
import { LAUNCHER } from '@/tests/support/server';
import { findTool, perfCanRecord } from '@/tests/support/tools';
import { floorCommand, measure, type Measurement } from './commands';
import {
  writeBusyParent,
  writeLibraries,
  writeLockQueue,
  writeLossyForks,
  writeReloads,
  writeRemaps,
  writeRunQueue,
} from './crowded-traces';
import { writeHardCase } from './hard-case';
import { writeScriptText } from './perf-script-text';
import { median } from './timing';

interface Case {
  target: string;
  /** Writes the input to `path`, in a folder of its own. */
  prepare(path: string): Prepared | Promise<Prepared>;
}

interface Prepared {
  /** The default is `report`. */
  command?: string[];
  symbols?: string[];
  yardstick?: { name: string; command: string[] };
}

const report = (path: string, symbols: string[] = []): string[] => [
  ...LAUNCHER,
  ...['report', path, '--format', 'json'],
  ...symbols.flatMap((file) => ['--symbols', file]),
];

const why = (path: string): string[] => [...LAUNCHER, 'why', path];

function writeCaptures(path: string, count: number): void {
  const members: Record<string, string> = {};
  for (let host = 0; host < count; host++) {
    members[`case/host${host}/cpu.folded`] = 'main;solve 30\nmain;load 12\n';
    for (let note = 0; note < 5; note++) members[`case/host${host}/note${note}.txt`] = 'a few words\n';
  }
  writeFileSync(path, gzipSync(tarOf(members)));
}

/** Each has 40 frames, with arguments of its own. */
function writeThreads(path: string, count: number): void {
  const frame = (thread: number, level: number): string => {
    const address = (0x7ffff6200000 + level * 4096 + (level < 6 ? (thread % 500) * 4 : 0)).toString(16);
    const values = `this=0x${(0x7fffe0000000 + thread * 64 + level).toString(16)}, n=${thread}, name=0x55d0c2a41e10 "orders"`;
    return `#${level}  0x0000${address} in shop::Stage${level}::run (${values}) at /src/shop/stage${level}.cpp:${level + 10}\n`;
  };
  const threads = Array.from({ length: count }, (_, thread) => {
    const frames = Array.from({ length: 40 }, (_, level) => frame(thread, level));
    return `\nThread ${thread + 1} (LWP ${4000 + thread} "pool"):\n${frames.join('')}`;
  });
  writeFileSync(path, threads.join(''));
}

/** The kernel reports the whole of a runtime's code area again each time that it grows by a page. */
function writeGrowingCode(path: string, pages: number): void {
  const [writer, pid, start] = [new PerfWriter(), 7, 0x10000000];
  for (let page = 0; page < pages; page++) {
    writer.mmap(page * 1e6, pid, start, (page + 1) * 4096, '//anon');
    writer.sample(page * 1e6 + 1, pid, [USER, start + page * 4096, start + 16]);
  }
  writeFileSync(path, writer.file());
}

/** Each process maps some code and forks the next, and runs what the first one mapped. */
function writeForkLine(path: string, processes: number): void {
  const [writer, start] = [new PerfWriter(), 0x10000000];
  for (let at = 0; at < processes; at++) {
    const pid = 100 + at;
    writer.fork(at * 1e6, pid - 1, pid);
    writer.mmap(at * 1e6 + 1, pid, start + at * 4096, 4096, '//anon');
    writer.sample(at * 1e6 + 2, pid, [USER, start + 16]);
  }
  writeFileSync(path, writer.file());
}

/** Each job runs its own copy of one program, and `PATH.symbols` holds them all. */
function writeBuildFarm(path: string, jobs: number): void {
  const [writer, start, program] = [new PerfWriter(), 0x10001000, acme('billing.debug')];
  const copies: Record<string, Buffer> = {};
  for (let job = 0; job < jobs; job++) {
    writer.mmap(job * 1e6, 100 + job, start, 4096, `/farm/job${job}/a.out`, 4096);
    writer.sample(job * 1e6 + 1, 100 + job, [USER, start + 0x150]);
    copies[`job${job}/a.out`] = program;
  }
  writeFileSync(path, writer.file());
  writeFileSync(`${path}.symbols`, tarOf(copies));
}

function againstATenth(
  write: (path: string, count: number) => void,
  count: number,
  commandFor: (path: string) => string[] = report,
): Case['prepare'] {
  return (path) => {
    write(path, count);
    write(`${path}.tenth`, count / 10);
    return { command: commandFor(path), yardstick: { name: 'a tenth of it', command: commandFor(`${path}.tenth`) } };
  };
}

function scriptText(depth: number, bytes = 300e6): Case['prepare'] {
  return (path) => (writeScriptText(path, { bytes, depth }), {});
}

/** Records Node as it repeats `work`, for a million samples. At a higher rate a virtual machine's kernel drops many. */
function nodeRecording(work: string): Case['prepare'] {
  return (path) => {
    const [perf, cwd] = [findTool('perf')!, join(path, '..')];
    const script = `while (process.cpuUsage().user < 50e6) { ${work} }; console.log(process.pid)`;
    const node = [process.execPath, '--perf-basic-prof', '--input-type=commonjs', '-e', script];
    const record = ['record', '--quiet', '--no-buildid-cache', '-g', '-F', '20000', '-o', path, '--', ...node];
    const jitMap = `/tmp/perf-${execFileSync(perf, record, { cwd, encoding: 'utf8' }).trim()}.map`;
    process.on('exit', () => rmSync(jitMap, { force: true }));
    // The files in which perf finds its names: this process maps the same libraries.
    const libraries = new Set(readFileSync('/proc/self/maps', 'utf8').match(/\/\S*\/lib(c|m|stdc\+\+)\.so\S*$/gm));
    return {
      symbols: [process.execPath, jitMap, '/proc/kallsyms', ...libraries],
      yardstick: {
        name: 'perf report',
        command: [perf, 'report', '-i', path, '--stdio', '--no-children', '-g', 'none'],
      },
    };
  };
}

const SERVING = `const rows = Array.from({ length: 2000 }, (_, id) => ({ id, name: 'item ' + ((id * 7919) % 2000) }));
  JSON.parse(JSON.stringify(rows)).sort((a, b) => (a.name < b.name ? -1 : 1)).filter(({ name }) => /1.*2/.test(name))`;
const COMPILING = `require(${JSON.stringify(createRequire(import.meta.url).resolve('typescript'))})
  .transpile(require('fs').readFileSync(${JSON.stringify(import.meta.filename)}, 'utf8'))`;

const CASES: Record<string, Case> = {
  '1,000 captures in an archive': { target: 'ratio 10', prepare: againstATenth(writeCaptures, 1000) },
  'a gdb log of 20,000 threads': { target: 'ratio 10', prepare: againstATenth(writeThreads, 20_000) },
  'a queue of 20,000 threads': { target: 'ratio 10', prepare: againstATenth(writeLockQueue, 20_000) },
  'why, 3,000 threads on one CPU': { target: 'ratio 10', prepare: againstATenth(writeRunQueue, 3000, why) },
  '30,000 forks between losses': { target: 'ratio 10', prepare: againstATenth(writeLossyForks, 30_000) },
  '30,000 children and open files': { target: 'ratio 10', prepare: againstATenth(writeBusyParent, 30_000) },
  '30,000 libraries in one place': { target: 'ratio 10', prepare: againstATenth(writeReloads, 30_000) },
  '30,000 libraries side by side': { target: 'ratio 10', prepare: againstATenth(writeLibraries, 30_000) },
  'one file in 30,000 places': { target: 'ratio 10', prepare: againstATenth(writeRemaps, 30_000) },
  'perf.data, code growing 30,000 times': { target: 'ratio 10', prepare: againstATenth(writeGrowingCode, 30_000) },
  'perf.data, a line of 30,000 forks': { target: 'ratio 10', prepare: againstATenth(writeForkLine, 30_000) },
  'perf.data, 8,000 programs called a.out': {
    target: 'ratio 10',
    prepare: againstATenth(writeBuildFarm, 8000, (path) => report(path, [`${path}.symbols`])),
  },
  'perf script, chains of 16': { target: '150 MB/s', prepare: scriptText(16) },
  'perf script, chains of 3': { target: '150 MB/s', prepare: scriptText(3) },
  'perf script, no chains': { target: '150 MB/s', prepare: scriptText(0) },
  'perf script, no chains, 2 GB': { target: '500 MB', prepare: scriptText(0, 2e9) },
  'the hard case': {
    target: 'ratio 3',
    async prepare(path) {
      await writeHardCase(path);
      return { yardstick: { name: 'its floor', command: floorCommand(path) } };
    },
  },
  ...(perfCanRecord() && {
    'perf.data, Node handling JSON': { target: 'ratio 1', prepare: nodeRecording(SERVING) },
    'perf.data, Node compiling': { target: 'ratio 1', prepare: nodeRecording(COMPILING) },
  }),
};

async function rowOf({ target, prepare }: Case, path: string, runs: number): Promise<string[]> {
  const { symbols, yardstick, command = report(path, symbols) } = await prepare(path);
  const [ours, theirs]: Measurement[][] = [[], []];
  for (let run = 0; run < runs; run++) {
    ours.push(measure(command));
    if (yardstick) theirs.push(measure(yardstick.command));
  }
  const typical = (all: Measurement[], figure: keyof Measurement): number => median(all.map((one) => one[figure]!));
  const shown = (value: number, places: number): string => (Number.isNaN(Number(value)) ? '' : value.toFixed(places));
  const ratio = (figure: keyof Measurement): string => shown(typical(ours, figure) / typical(theirs, figure), 1);
  const [{ size }, seconds] = [statSync(path), typical(ours, 'seconds')];
  return [
    ...[formatBytes(size), shown(seconds, 2), shown(typical(ours, 'cpuSeconds'), 2), shown(size / 1e6 / seconds, 0)],
    shown(typical(ours, 'peakBytes') / 1e6, 0),
    ...[yardstick?.name ?? '', shown(typical(theirs, 'seconds'), 2), ratio('seconds'), ratio('cpuSeconds'), target],
  ];
}

const { values: options } = parseArgs({
  options: { runs: { type: 'string', default: '3' }, only: { type: 'string', default: '' } },
});
const rows = [['', 'size', 's', 'CPU s', 'MB/s', 'peak MB', 'yardstick', 'its s', 'ratio', 'of CPU', 'target']];
for (const [name, each] of Object.entries(CASES).filter(([name]) => name.includes(options.only))) {
  console.error(`Measuring ${name}…`);
  const folder = mkdtempSync(join(tmpdir(), 'tickscope-bench-'));
  try {
    rows.push([name, ...(await rowOf(each, join(folder, 'input'), Number(options.runs)))]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
console.log(`Medians of ${options.runs} alternating runs\n${alignColumns('lrrrrrlrrrl', rows).join('\n')}`);
if (!perfCanRecord()) console.log('perf is not on PATH or may not record, so perf.data has no rows.');
