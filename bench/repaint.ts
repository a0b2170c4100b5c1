// Times the pages in Chromium against a real server. Needs `npm run build`.
//
//     npx tsx bench/repaint.ts [filter] [flame] [hard] [events] [--archive HARD-CASE.tgz]      all parts by default
//
// A repaint runs from the change of the address, which is all that a click on a filter does, to the first frame in
// which nothing is loading any more. No filter is used twice, so neither the page nor the server has the answer.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { Page } from '@playwright/test';
import { quantile } from 'd3';
import { alignColumns } from '@/lib/export/plain-text';
import type { GroupsResult, ProcessRow } from '@/lib/views/cpu/groups';
import type { Overview } from '@/lib/views/overview/overview';
import { withSignedInPage } from '../tests/browser/support/session';
import { temporaryFolder, type TestServer } from '../tests/support/server';
import { corpus, hasCorpus } from '../tests/support/shared';
import { writeHardCase } from './hard-case';
import { referenceArchive } from './reference-archive';

const TABS = [
  'overview',
  'flame',
  'flame?inverted=1',
  'flame?group=process',
  'functions',
  'function?function=HOTTEST',
  'processes',
  'objects',
  'heatmap',
  'resolution',
];
const EVENT_TABS = [
  'waiting',
  'syscalls',
  'syscalls?per=thread',
  'syscalls?part=slowest',
  'syscalls?part=locks',
  'io?part=disks',
  'io?part=files',
  'io?part=sockets',
  'io?part=interrupts',
];
const RUNS = 9;
const FLAME_STACKS = 2500;
const FLAME_DEPTH = 20;

interface Reach {
  seconds: number;
  pids: number[];
  cpus: number;
}

interface Subject {
  name: string;
  id: string;
  target: string;
  cpus: number;
  tabs?: string[];
}

const rows = [['', 'runs', 'median', 'worst', 'target']];

function record(what: string, milliseconds: number[], target = ''): void {
  const figures = [0.5, 1].map((rank) => `${quantile(milliseconds, rank)!.toFixed(0)} ms`);
  rows.push([what, String(milliseconds.length), ...figures, target]);
}

/** One that keeps half of the samples is the slowest. */
function filterOf(turn: number, { seconds, pids, cpus }: Reach): string {
  // The last CPU of each list is one that the host lacks. It only makes the filter new.
  const filters = [
    `from=${(seconds / 2 + turn / 100).toFixed(2)}`,
    `cpu=0-${cpus / 2 - 1},${cpus + turn}`,
    `state=USER&cpu=0-${cpus + turn}`,
    `pid=${pids[turn % pids.length]}&to=${(seconds - turn / 100).toFixed(2)}`,
  ];
  return filters[turn % filters.length];
}

/** In the page: the clock at the end of the first frame that has a report's view and nothing loading. */
function whenPainted(query: string | null): Promise<number> {
  return new Promise((resolve, reject) => {
    const started = query === null ? 0 : performance.now();
    let hasLoaded = query === null;
    const isBusy = (): boolean => document.querySelector('[aria-busy=true]') !== null;
    const watcher = new MutationObserver(() => (hasLoaded ||= isBusy()));
    watcher.observe(document, { subtree: true, childList: true, attributeFilter: ['aria-busy'] });
    function check(): void {
      const failure = document.querySelector('main [role=alert]');
      if (failure) return reject(new Error(failure.textContent));
      if (!hasLoaded || isBusy() || !document.querySelector('main table, main canvas'))
        return void requestAnimationFrame(check);
      watcher.disconnect();
      // A timer that is set in an animation frame runs once that frame is painted.
      setTimeout(() => resolve(performance.now() - started));
    }
    if (query !== null) history.pushState(null, '', `?${query}`);
    requestAnimationFrame(check);
  });
}

async function open(page: Page, path: string): Promise<number> {
  await page.goto(path, { waitUntil: 'commit' });
  return page.evaluate(whenPainted, null);
}

async function timeFilters(
  page: Page,
  server: TestServer,
  { name, id, target, cpus, tabs = TABS }: Subject,
): Promise<void> {
  const { recording, topFunctions }: Overview = await server.json(`/api/v1/reports/${id}/views/overview`);
  const processes: GroupsResult<ProcessRow> = await server.json(`/api/v1/reports/${id}/views/processes?limit=12`);
  const reach = { cpus, seconds: recording.durationNs! / 1e9, pids: processes.rows.map(({ pid }) => pid!) };
  for (const [index, tab] of tabs.entries()) {
    const address = tab.replace('HOTTEST', encodeURIComponent(topFunctions[0].key));
    await open(page, `/reports/${id}/${address}`);
    const times: number[] = [];
    for (let run = 0; run < RUNS; run++) {
      const query = [filterOf(index * RUNS + run, reach), ...address.split('?').slice(1)].join('&');
      times.push(await page.evaluate(whenPainted, query));
    }
    record(`${name}: filter ${tab}`, times, target);
  }
}

/** How long each frame of the page takes while `act` runs. At 60 Hz, 17 ms is the least. */
async function timeFrames(page: Page, act: () => Promise<void>): Promise<number[]> {
  const log = await page.evaluateHandle(() => {
    const state = { stamps: [] as number[], running: true };
    const tick = (): unknown => state.running && state.stamps.push(performance.now()) && requestAnimationFrame(tick);
    requestAnimationFrame(tick);
    return state;
  });
  await act();
  const { stamps } = await log.evaluate((state) => Object.assign(state, { running: false }));
  return stamps.slice(1).map((stamp, at) => stamp - stamps[at]);
}

async function benchFilter(page: Page, server: TestServer): Promise<void> {
  if (!hasCorpus) return console.error('The reference corpus is not beside the project, so `filter` is left out.');
  const id = await server.upload(corpus('linuxki/unknown-split/ki_all.host1.0227_0602.tgz'));
  await timeFilters(page, server, { name: 'unknown-split', id, target: '200 ms', cpus: 576 });
}

async function benchFlame(page: Page, server: TestServer): Promise<void> {
  const stacks = Array.from({ length: FLAME_STACKS }, (_, stack) => {
    const own = Array.from(
      { length: FLAME_DEPTH },
      (_, depth) => `step_${depth === 0 ? stack : (stack * depth) % 5000}`,
    );
    return `part_${stack % 2};group_${stack % 50};${own.join(';')} 1\n`;
  });
  const id = await server.upload(Buffer.from(stacks.join('')), 'wide.folded');
  const name = `${(await server.json(`/api/v1/reports/${id}/views/flame`)).nodes.length} nodes`;
  record(`${name}: open`, [await open(page, `/reports/${id}/flame?layout=icicle`)]);
  const { x, y, width } = (await page.locator('canvas').boundingBox())!;
  record(
    `${name}: a frame while hovering`,
    await timeFrames(page, () => page.mouse.move(x + width - 1, y + 200, { steps: 120 })),
  );
  const zoomInAndOut = async (): Promise<void> => {
    for (let run = 0; run < 2 * RUNS; run++) {
      await page.mouse.click(x + width / 4, y + (run % 2 === 0 ? 30 : 10));
      await page.waitForTimeout(200);
    }
  };
  record(`${name}: a frame while zooming`, await timeFrames(page, zoomInAndOut));
}

async function benchHardCase(page: Page, server: TestServer): Promise<void> {
  const folder = temporaryFolder();
  const archive = values.archive ?? join(folder, 'hard-case.tgz');
  if (!values.archive) await writeHardCase(archive);
  const id = await server.send(archive).finally(() => rmSync(folder, { recursive: true }));
  // On a slow machine this takes longer than the tests' helper will wait.
  while (['queued', 'running'].includes((await server.json(`/api/v1/reports/${id}`)).status))
    await page.waitForTimeout(200);
  record('hard case: open, the moment it is ready', [await open(page, `/reports/${id}`)], '1000 ms');
  const times: number[] = [];
  for (let run = 0; run < RUNS; run++) times.push(await open(page, `/reports/${id}`));
  record('hard case: open again', times, '1000 ms');
  record('hard case: open its flame graph', [await open(page, `/reports/${id}/flame`)], '1000 ms');
  await timeFilters(page, server, { name: 'hard case', id, target: '300 ms', cpus: 576 });
}

async function benchEvents(page: Page, server: TestServer): Promise<void> {
  if (!hasCorpus) return console.error('The reference corpus is not beside the project, so `events` is left out.');
  const id = await server.upload(referenceArchive());
  await timeFilters(page, server, { name: 'reference archive', id, target: '300 ms', cpus: 32, tabs: EVENT_TABS });
}

const PARTS = { filter: benchFilter, flame: benchFlame, hard: benchHardCase, events: benchEvents };
const { values, positionals } = parseArgs({ options: { archive: { type: 'string' } }, allowPositionals: true });

await withSignedInPage({ viewport: { width: 1440, height: 900 } }, async (page, server) => {
  // A user comes from the home page, so the server has loaded its pages by then.
  await page.goto('/');
  for (const [name, run] of Object.entries(PARTS)) {
    if (positionals.length === 0 || positionals.includes(name)) await run(page, server);
  }
});
console.log(alignColumns('lrrrr', rows).join('\n'));
