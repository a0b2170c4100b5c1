// Times the views of the hard case, as a query worker runs them, with the JSON of their answers.
//
//     npx tsx bench/queries.ts [--folder DIR] [--scale 1]      DIR keeps the archive and its report between runs
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { memorySource } from '@/lib/base/byte-source';
import { loadReport } from '@/lib/cli/load-report';
import { alignColumns } from '@/lib/export/plain-text';
import { decodeReport, encodeReport } from '@/lib/profile/encoding';
import type { Report } from '@/lib/profile/report';
import { IndexedReport } from '@/lib/query/indexed-report';
import { inQueryOrder } from '@/lib/query/query-order';
import { views, type ViewName } from '@/lib/views/views';
import { writeHardCase } from './hard-case';
import { median, millisecondsOf } from './timing';

/** The views that are on the screen together, and their own options. */
const SCREENS: Record<string, [ViewName[], string?]> = {
  overview: [['timeline', 'overview', 'stateSplit', 'cpuSplit']],
  'flame graph': [['timeline', 'flame']],
  inverted: [['timeline', 'flame'], 'inverted=1'],
  'by process': [['timeline', 'flame'], 'group=process'],
  'by state': [['timeline', 'flameByState']],
  functions: [['timeline', 'functions']],
  'one function': [['timeline', 'function'], 'function=kernel|vmlinux|kernel_step_1'],
  processes: [['timeline', 'processes']],
  objects: [['timeline', 'objects']],
  'heat maps': [['timeline', 'cpuHeatmap', 'subsecondHeatmap']],
};

/** Each is new to the caches. A filter that keeps about half of the samples is the slowest. */
const FILTERS = ['state=USER', 'cpu=0-287', 'from=87', 'cpu=100-575&from=60', 'comm=service7', 'to=80', 'pid=10004'];

async function storedReport(folder: string, scale: number): Promise<Buffer> {
  const [archive, stored] = ['tgz', 'report'].map((extension) => join(folder, `hard-case-${scale}.${extension}`));
  if (!existsSync(archive)) await writeHardCase(archive, scale);
  if (!existsSync(stored)) {
    const { report } = await loadReport([{ name: 'hard-case.tgz', path: archive }]);
    await writeFile(stored, encodeReport(inQueryOrder(report)));
  }
  return readFileSync(stored);
}

/** The yardstick: a plain loop that adds each sample to its stack. */
function onePass({ profile }: Report): Float64Array {
  const { stack } = profile.events[0].samples;
  const sums = new Float64Array(profile.stacks.length);
  for (let row = 0; row < stack.length; row++) sums[stack[row]]++;
  return sums;
}

const { values: options } = parseArgs({ options: { folder: { type: 'string' }, scale: { type: 'string' } } });
const folder = options.folder ?? mkdtempSync(join(tmpdir(), 'tickscope-bench-'));
mkdirSync(folder, { recursive: true });
try {
  const bytes = await storedReport(folder, Number(options.scale ?? 1));
  let report!: Report;
  const decoding = millisecondsOf(() => (report = new IndexedReport(decodeReport(memorySource(bytes)))));
  const floor = median(FILTERS.map(() => millisecondsOf(() => onePass(report))));
  const { events, stacks, processes } = report.profile;
  console.log(
    `${events[0].samples.length} samples, ${onePass(report).filter(Boolean).length} distinct stacks ` +
      `(${stacks.length} with their callers), ${processes.length} processes`,
  );
  console.log(`Decoding takes ${decoding.toFixed(0)} ms, and one pass over the samples ${floor.toFixed(0)} ms.\n`);

  const rows = Object.entries(SCREENS).map(([screen, [shown, own = '']]) => {
    const show = (filter: string): number =>
      millisecondsOf(() => {
        for (const view of shown) JSON.stringify(views[view].answer(report, new URLSearchParams(`${own}&${filter}`)));
      });
    const first = show('');
    const changes = FILTERS.map(show);
    const times = [first, median(changes), Math.max(...changes)].map((time) => time.toFixed(0));
    return [screen, ...times, (median(changes) / floor).toFixed(1)];
  });
  const heading = ['screen', 'first ms', 'filter: median ms', 'worst ms', 'median / one pass'];
  console.log(alignColumns('lrrrr', [heading, ...rows]).join('\n'));
} finally {
  if (!options.folder) rmSync(folder, { recursive: true });
}
