/**
 * How fast `tickscope report` reads perf script's text, beside FlameGraph's stackcollapse-perf.pl where that is on PATH.
 *   npx tsx bench/perf-script.ts [--megabytes 300] [--runs 5] [--text FILE]
 * --text adds a row for a real perf script's output, repeated to that size.
 * With --megabytes 2000 --runs 1 it shows the peak memory for a 2 GB file. Build first: node scripts/bundle.js.
 */
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { findTool } from '@/tests/support/tools';
import { writeScriptText } from './perf-script-text';
import { median } from './timing';

const SHAPES = { 'call chains of 16 frames': 16, 'call chains of 3 frames': 3, 'no call chains': 0 };
const COMMAND = resolve(import.meta.dirname, '../bin/tickscope.js');
const PRINT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

const { values } = parseArgs({
  options: {
    megabytes: { type: 'string', default: '300' },
    runs: { type: 'string', default: '5' },
    text: { type: 'string' },
  },
});
const bytes = Number(values.megabytes) * 1e6;
const flameGraph = findTool('stackcollapse-perf.pl');

function timed(command: string, args: string[]): { seconds: number; stdout: string; stderr: string } {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(command, args, { encoding: 'utf8', maxBuffer: 2 ** 29 });
  if (status !== 0) throw new Error(`${command} failed: ${stderr}`);
  return { seconds: (performance.now() - start) / 1000, stdout, stderr };
}

function samplesIn(file: string): number {
  return JSON.parse(timed(process.execPath, [COMMAND, 'report', file, '--format', 'json']).stdout).samples;
}

/** Returns the number of samples. */
function writeRepeated(file: string, original: string): number {
  const text = readFileSync(original);
  const copies = Math.ceil(bytes / text.length);
  writeFileSync(file, '');
  for (let copy = 0; copy < copies; copy++) appendFileSync(file, text);
  return copies * samplesIn(original);
}

function measure(file: string, samples: number, hasChains: boolean): Record<string, number> {
  const megabytes = statSync(file).size / 1e6;
  const runs = Array.from({ length: Number(values.runs) }, () => {
    const { seconds, stdout, stderr } = timed(process.execPath, [
      '--import',
      PRINT_USAGE,
      COMMAND,
      'report',
      file,
      '--format',
      'json',
    ]);
    if (JSON.parse(stdout).samples !== samples) throw new Error(`The report does not hold all ${samples} samples.`);
    const usage: NodeJS.ResourceUsage = JSON.parse(stderr.trim().split('\n').at(-1)!);
    // FlameGraph reads nothing from text without call chains.
    return { seconds, usage, theirs: flameGraph && hasChains ? timed(flameGraph, [file]).seconds : NaN };
  });
  const [ours, theirs] = [median(runs.map((run) => run.seconds)), median(runs.map((run) => run.theirs))];
  return {
    samples,
    'MB/s': Math.round(megabytes / ours),
    'MB/CPU s': Math.round(
      megabytes / median(runs.map(({ usage }) => (usage.userCPUTime + usage.systemCPUTime) / 1e6)),
    ),
    'peak MB': Math.round(Math.max(...runs.map(({ usage }) => usage.maxRSS * 1024)) / 1e6),
    ...(theirs
      ? { 'FlameGraph MB/s': Math.round(megabytes / theirs), 'times as fast': Number((theirs / ours).toFixed(1)) }
      : {}),
  };
}

const folder = mkdtempSync(join(tmpdir(), 'tickscope-bench-'));
try {
  const file = join(folder, 'perf.txt');
  const rows: Record<string, object> = {};
  if (values.text) rows['the given text, repeated'] = measure(file, writeRepeated(file, values.text), true);
  for (const [name, depth] of Object.entries(SHAPES))
    rows[name] = measure(file, writeScriptText(file, { bytes, depth }), depth > 0);
  console.table(rows);
} finally {
  rmSync(folder, { recursive: true });
}
