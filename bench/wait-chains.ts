// Times wait chains and the bottleneck, as a query worker runs them, with the JSON of their answers.
//
//     npx tsx bench/wait-chains.ts [ARCHIVE] [--comm pgbench]      by default, a PostgreSQL capture grown to 32 CPUs
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { formatCount } from '@/lib/base/format';
import { loadReport } from '@/lib/cli/load-report';
import { alignColumns } from '@/lib/export/plain-text';
import { IndexedReport } from '@/lib/query/indexed-report';
import { bottleneck } from '@/lib/views/findings/bottleneck-rule';
import { Trace } from '@/lib/views/findings/trace';
import { views, type ViewName } from '@/lib/views/views';
import { endOfTrace } from '@/lib/views/waiting/stretches';
import { referenceArchive } from './reference-archive';
import { median, millisecondsOf } from './timing';

const RUNS = 5;

const { values, positionals } = parseArgs({ options: { comm: { type: 'string' } }, allowPositionals: true });
const path = positionals[0] ?? referenceArchive();
const { report: named } = await loadReport([{ name: basename(path), path }]);
const { scheduler, syscalls } = named.profile.tables;
const chosen = `comm=${values.comm ?? 'pgbench'}`;

/** The yardstick: a plain loop that adds each scheduler event's time to its thread. */
function onePass(): Float64Array {
  const { timeNs, target } = scheduler!.columns;
  const sums = new Float64Array(named.profile.threads.length);
  for (let row = 1; row < timeNs.length; row++) sums[target[row]] += timeNs[row] - timeNs[row - 1];
  return sums;
}

const ask = (view: ViewName, query: string) => (report: IndexedReport) =>
  JSON.stringify(views[view].answer(report, new URLSearchParams(query)));
const CASES: Record<string, (report: IndexedReport) => unknown> = {
  'a chain, as the first question': ask('why', chosen),
  'the same chain under a new filter': ask('why', `${chosen}&from=0`),
  'in half of the time': ask('why', `${chosen}&from=${endOfTrace(named.profile) / 2e9}`),
  'its flame graph': ask('chainFlame', chosen),
  'the chains of all threads': ask('why', 'all=1'),
};

const times = new Map<string, number[]>();
const time = (name: string, work: () => unknown): void =>
  void times.set(name, [...(times.get(name) ?? []), millisecondsOf(work)]);
for (let run = 0; run < RUNS; run++) {
  time('one pass over the events', onePass);
  // A new index keeps nothing of the last run.
  const report = new IndexedReport(named);
  for (const [name, work] of Object.entries(CASES)) time(name, () => work(report));
  const trace = new Trace(new IndexedReport(named));
  time('the finding, from nothing', () => bottleneck(trace));
}

const floor = median(times.get('one pass over the events')!);
const rows = [...times].map(([name, all]) => [name, ...[median(all), all[0], median(all) / floor].map(formatCount)]);
console.log(`${formatCount(scheduler!.length)} scheduler events, ${formatCount(syscalls?.length ?? 0)} system calls`);
console.log(alignColumns('lrrr', [['', 'median ms', 'first run ms', 'median / one pass'], ...rows]).join('\n'));
