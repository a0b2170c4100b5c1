/**
 * What the collector's -w adds to a system call and to a switch, in the CPU time of the recorded program.
 *   sudo npx tsx bench/collector.ts [--runs 5]
 */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { collectorScript } from '@/lib/collector';

const ROUNDS = 100_000;
/** Prints the CPU microseconds for each round: a call that does nothing, or with an argument a call that sleeps. */
const PROGRAM = `
#include <stdio.h>
#include <time.h>
#include <unistd.h>
int main(int count, char **words) {
  for (int left = ${ROUNDS}; left > 0; left--) count > 1 ? usleep(1) : getppid();
  printf("%f\\n", (double)clock() / ${ROUNDS});
}`;

const { values } = parseArgs({ options: { runs: { type: 'string', default: '5' } } });
const folder = mkdtempSync(join(tmpdir(), 'tickscope-bench-'));
const run = (command: string, ...args: string[]): string =>
  execFileSync(command, args, { cwd: folder, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 });
const median = (numbers: number[]): number => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

function measure(options: string[], args: string[]): { microseconds: number; bytes: number } {
  const microseconds = parseFloat(run('sh', 'collect.sh', ...options, '-o', 'out.tgz', './rounds', ...args));
  return { microseconds, bytes: Number(run('sh', '-c', 'tar -xOf out.tgz tickscope/perf.data | wc -c')) / ROUNDS };
}

try {
  writeFileSync(join(folder, 'collect.sh'), collectorScript());
  writeFileSync(join(folder, 'rounds.c'), PROGRAM);
  run('gcc', '-O1', 'rounds.c', '-o', 'rounds');
  const workloads = { 'a call that does nothing': [], 'a call that sleeps': ['sleep'] };
  const rows = Object.entries(workloads).map(([round, args]) => {
    const runs = Array.from({ length: Number(values.runs) }, () => [measure([], args), measure(['-w'], args)]);
    const [plain, traced] = [0, 1].map((side) => median(runs.map((pair) => pair[side].microseconds)));
    return {
      round,
      'µs without -w': plain.toFixed(2),
      'µs with -w': traced.toFixed(2),
      ratio: (traced / plain).toFixed(1),
      'bytes with -w': Math.round(median(runs.map((pair) => pair[1].bytes))),
    };
  });
  console.table(rows);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
