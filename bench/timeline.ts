// Times pans and zooms of the timeline in Chromium, against a real server. Needs `npm run build`.
//
//     npx tsx bench/timeline.ts [ARCHIVE.tgz]      by default the 32-CPU reference archive
//
// A move runs from its key to the first frame that is painted with the server's answer for the new window. No window is
// used twice. The floor is a move that changes nothing on the server: one request for the report's state, and a frame.
import { parseArgs } from 'node:util';
import type { Page } from '@playwright/test';
import { quantile } from 'd3';
import { alignColumns } from '@/lib/export/plain-text';
import type { TrackList } from '@/lib/views/tracks/track-list';
import { withSignedInPage } from '../tests/browser/support/session';
import { referenceArchive } from './reference-archive';

const TARGET_MS = 150;
/** From the whole trace down to some microseconds, with a pan at each scale, and then back out. */
const KEYS = 'wd'.repeat(20) + 's'.repeat(19);

/** In the page: presses a key, and gives the time until the frame after the answer. */
function timeKey(key: string): Promise<number> {
  return new Promise((resolve, reject) => {
    const started = performance.now();
    setTimeout(() => reject(new Error(`Nothing was fetched for ${key} at ${location.search}.`)), 20_000);
    const watcher = new MutationObserver(() => {
      if (document.querySelector('[aria-busy=true]')) return;
      watcher.disconnect();
      // A timer that is set in an animation frame runs once that frame is painted.
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - started)));
    });
    watcher.observe(document, { subtree: true, attributeFilter: ['aria-busy'] });
    document.body.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
  });
}

async function timeFloor(path: string): Promise<number> {
  const started = performance.now();
  await (await fetch(path)).json();
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - started;
}

async function open(page: Page, path: string): Promise<number> {
  const started = performance.now();
  await page.goto(path);
  await page.getByRole('application').waitFor();
  await page.waitForFunction(() => !document.querySelector('[aria-busy=true]'));
  return performance.now() - started;
}

const { positionals } = parseArgs({ allowPositionals: true });
const archive = positionals[0] ?? referenceArchive();
const rows = [['', 'moves', 'median', 'p90', 'worst', 'floor', 'median / floor']];

await withSignedInPage({ viewport: { width: 1440, height: 900 } }, async (page, server) => {
  const id = await server.upload(archive);
  console.log(
    `The first opening, which loads and indexes the events: ${(await open(page, `/reports/${id}/tracks`)).toFixed(0)} ms.`,
  );
  const { groups }: TrackList = await server.json(`/api/v1/reports/${id}/views/tracks`);
  const [cpus, busiest] = [groups[0], groups.find(({ pid }) => pid)!.tracks[0]];
  const cases = {
    threads: '',
    [`${cpus.tracks.length} CPUs, unfolded`]: 'fold=cpus',
    'with a flame chart and a selection': `chart=${busiest.id}&track=${busiest.id}&at=1&start=0`,
  };
  for (const [name, query] of Object.entries(cases)) {
    await open(page, `/reports/${id}/tracks?${query}`);
    const [times, floors]: number[][] = [[], []];
    for (const key of KEYS) {
      times.push(await page.evaluate(timeKey, key));
      floors.push(await page.evaluate(timeFloor, `/api/v1/reports/${id}`));
    }
    const [median, floor] = [quantile(times, 0.5)!, quantile(floors, 0.5)!];
    const figures = [median, quantile(times, 0.9)!, quantile(times, 1)!, floor].map((time) => `${time.toFixed(0)} ms`);
    rows.push([name, `${times.length}`, ...figures, (median / floor).toFixed(1)]);
  }
});
console.log(`${alignColumns('lrrrrrr', rows).join('\n')}\nThe target is ${TARGET_MS} ms.`);
