import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import type { Report } from '@/lib/profile/report';
import { rowsOf, tally } from '@/tests/support/importers';
import { perfCanRecord, perfWorkshop } from '@/tests/support/perf-recording';
import { loadReport } from '@/tests/support/reports';
import { fixture } from '@/tests/support/shared';
import { hasTools } from '@/tests/support/tools';
import { collectorScript } from '.';

const { folder, env, path, run } = perfWorkshop();
writeFileSync(path('collect.sh'), collectorScript());

/** Each sample's leaf, in order of time. */
const leavesOf = (report: Report) =>
  rowsOf(report)
    .sort((a, b) => a.timeNs! - b.timeNs!)
    .map(({ functions, frames }) => ({
      ...functions.at(-1)!,
      file: report.names.sourceFiles[report.names.frames.file[frames.at(-1)!]],
      line: report.names.frames.line[frames.at(-1)!],
    }));

it.skipIf(!perfCanRecord())('a line that Node inlines from another script is in that script', async () => {
  const mix = `${'\n'.repeat(40)}exports.mix = (sum, round) => (sum * 31 + round) % 1000003;`;
  const main = `const { mix } = require('./mix.cjs');
    function spin(sum) { for (let round = 0; round < 10000; round++) sum = mix(sum, round); return sum; }
    for (let sum = 0, start = process.cpuUsage(); process.cpuUsage(start).user < 400_000; ) sum = spin(sum);`;
  mkdirSync(path('inlining'));
  writeFileSync(path('inlining/mix.cjs'), mix);
  writeFileSync(path('inlining/main.cjs'), main);
  const node = `"${process.execPath}" --perf-prof --always-sparkplug main.cjs`;
  run('sh', '-c', `cd inlining && perf record -k mono -e cpu-clock -F 999 -N ${node}`);
  const dump = readdirSync(path('inlining')).find((name) => name.endsWith('.dump'))!;

  const report = await loadReport(path('inlining/perf.data'), [path(`inlining/${dump}`)]);
  const optimised = leavesOf(report).filter(({ name }) => /:\*.*main\.cjs/.test(name));
  const places = tally(optimised, ({ file, line }) => `${basename(file ?? '')}:${line}`);
  expect(places['mix.cjs:41']).toBeGreaterThan(0);
  expect(places).not.toHaveProperty(['main.cjs:41']);
});

describe.skipIf(!perfCanRecord())('Node, which puts one function after another at an address', () => {
  let map: string;
  /** What perf makes of each sample after `perf inject --jit`; null outside the program's own functions. */
  let perfs: (string | null)[];
  const isOwn = (name: string) => /^\w+:.phase\d/.test(name);
  const ownNames = (report: Report) => leavesOf(report).map(({ name }) => (isOwn(name) ? name : null));
  const marked = (report: Report) => leavesOf(report).filter(({ name, unverified }) => isOwn(name) && unverified);
  const injected = () => readdirSync(folder).filter((name) => name.startsWith('jitted-'));

  beforeAll(() => {
    const flags = ['--expose-gc', '--perf-prof', '--perf-basic-prof', '--no-compilation-cache'];
    // Packing Node itself would take most of the test's time.
    writeFileSync(path('quick.sh'), collectorScript().replace('/tmp/perf-*.map |', `$& ${process.execPath} |`));
    run('sh', 'quick.sh', '-F', '999', '-o', 'node.tgz', process.execPath, ...flags, fixture('perf/phases.js'));
    run('tar', '-xzf', 'node.tgz');
    map = readdirSync(path('tickscope')).find((name) => name.endsWith('.map'))!;
    run('perf', 'inject', '--jit', '-i', 'tickscope/perf.data', '-o', 'injected.data');
    const lines = String(run('perf', 'script', '-i', 'injected.data', '-G', '-F', 'ip,sym'))
      .trimEnd()
      .split('\n');
    perfs = lines.map((line) => line.replace(/^ *\w+ /, '')).map((name) => (isOwn(name) ? name : null));
  }, 120_000);
  afterAll(() => rmSync(`/tmp/${map}`, { force: true }));

  function expectNamesOfPerf(report: Report) {
    expect(new Set(perfs.flatMap((name) => name?.match(/phase\d+/) ?? [])).size).toBe(12);
    expect(ownNames(report)).toEqual(perfs);
    expect(marked(report).length).toBe(0);
    const optimised = leavesOf(report).filter(({ name }) => name.includes(':*phase'));
    expect(tally(optimised, ({ line }) => String(line))[5]).toBeGreaterThan(optimised.length * 0.9);
  }

  it('the collector’s archive names every sample as perf inject does, with its line', async () => {
    expectNamesOfPerf(await loadReport(path('node.tgz')));
  });

  it('its map alone gives no wrong name unmarked', async () => {
    const leaves = leavesOf(await loadReport(path('tickscope/perf.data'), [path(`tickscope/${map}`)]));
    const wrong = leaves.filter(({ name }, row) => perfs[row] && name !== perfs[row]);
    expect(wrong.length).toBeGreaterThan(0);
    expect(wrong.filter(({ doubt }) => doubt !== 'reused-jit-space')).toEqual([]);
  });

  it.each(['with', 'without'])('the files of perf inject name it, %s program headers', async (headers) => {
    const files = injected().map((name) => ({ name, bytes: readFileSync(path(name)) }));
    const [headersAt, countAt] = [32, 56];
    if (headers === 'without')
      for (const { bytes } of files) bytes.fill(0, headersAt, headersAt + 8).fill(0, countAt, countAt + 2);
    const report = await loadReport(path('injected.data'), files);
    expectNamesOfPerf(report);
    expect(report.names.warnings).toEqual([]);
  });

  it('a file of another function does not pass for the one that ran', async () => {
    const bytes = readFileSync(path(injected()[0]));
    const swapped = injected().map((name) => ({ name, bytes }));
    const leaves = leavesOf(await loadReport(path('injected.data'), swapped)).filter((_, row) => perfs[row]);
    expect(leaves.filter(({ unknown, unverified }) => !unknown && !unverified).length).toBe(0);
  });

  it('without those files, the remedy asks for them', async () => {
    const leaves = leavesOf(await loadReport(path('injected.data')));
    expect(leaves[perfs.findIndex(Boolean)].unknown?.remedy.summary).toContain('jitted-*.so');
  });
});

describe.skipIf(!perfCanRecord() || !hasTools('java', 'javac', 'jcmd'))('a running JVM', () => {
  it('is asked for its map, and runs on', async () => {
    writeFileSync(
      path('Busy.java'),
      `class Busy {
        static long sink;
        static void spin() { for (int i = 0; i < 20000; i++) sink = sink * 31 + i; }
        public static void main(String[] words) {
          for (int round = 0; ; round++) { spin(); if (round == 20000) System.out.println(); }
        }
      }`,
    );
    run('javac', 'Busy.java');
    const flags = ['-Xbatch', '-XX:CompileCommand=quiet', '-XX:CompileCommand=dontinline,Busy::spin'];
    const java = spawn('java', [...flags, 'Busy'], { cwd: folder });
    onTestFinished(() => {
      java.kill();
      rmSync(`/tmp/perf-${java.pid}.map`, { force: true });
    });
    await once(java.stdout, 'data');
    const collected = spawnSync('sh', ['collect.sh', '-d', '1', '-p', String(java.pid), '-o', 'java.tgz'], {
      cwd: folder,
      env,
    });
    expect(collected.status).toBe(0);
    const leaves = leavesOf(await loadReport(path('java.tgz')));
    const spinning = leaves.filter(({ name, unverified }) => name.includes('Busy.spin') && !unverified);
    expect(spinning.length).toBeGreaterThan(leaves.length / 2);
    expect(readFileSync(`/proc/${java.pid}/status`, 'utf8')).toMatch(/^State:\s+[RS]/m);
  }, 120_000);
});
