import { readFileSync } from 'node:fs';
import type { Locator, Page } from '@playwright/test';
import { settled } from './test';

export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

/** A table's rows, without its header. */
export const rowsOf = (page: Page, name: string) =>
  page.getByRole('table', { name, exact: true }).locator('tbody tr[aria-rowindex]');

/** Asks the page, because `page.url()` learns of a change a moment after the action that made it. */
export const paramsOf = async (page: Page) =>
  Object.fromEntries(new URLSearchParams(await page.evaluate(() => location.search)));

export const openTab = (page: Page, name: string) =>
  page.getByRole('navigation', { name: 'Views of the report' }).getByRole('link', { name }).click();

/** Drags between two points, given as fractions of the element's width and height. */
export async function drag(element: Locator, from: [number, number], to: [number, number]) {
  await settled(element.page());
  await element.scrollIntoViewIfNeeded();
  const { x, y, width, height } = (await element.boundingBox())!;
  const { mouse } = element.page();
  await mouse.move(x + from[0] * width, y + from[1] * height);
  await mouse.down();
  await mouse.move(x + to[0] * width, y + to[1] * height, { steps: 3 });
  await mouse.up();
}

/** Clicks, and gives the text of the file that this downloads. */
export async function downloaded(link: Locator) {
  const [download] = await Promise.all([link.page().waitForEvent('download'), link.click()]);
  return readFileSync(await download.path());
}

const ROW_HEIGHT = 20;

/** A flame graph on the page. Places are a fraction of its width, and a row counted from the root. */
export function flameOf(page: Page, name = 'Flame graph', { icicle = false } = {}) {
  const graph = page.getByRole('application', { name, exact: true });
  const canvas = graph.locator('canvas');
  async function place(across: number, row: number) {
    await settled(page);
    const { width, height } = (await canvas.boundingBox())!;
    const fromRoot = (row + 0.5) * ROW_HEIGHT;
    return { x: across * width, y: icicle ? fromRoot : height - fromRoot };
  }
  return {
    graph,
    breadcrumb: page.getByRole('navigation', { name: `Zoom of: ${name}` }).getByRole('button'),
    selected: graph.locator('..').getByRole('group', { name: 'Selected frame' }),
    click: async (across: number, row: number, button: 'left' | 'right' = 'left') =>
      canvas.click({ position: await place(across, row), button }),
    /** The hover card there. */
    async hover(across: number, row: number) {
      await canvas.hover({ position: await place(across, row) });
      return page.getByRole('tooltip');
    },
    /** The distinct colours, as [red, green, blue, alpha], of a short run of painted pixels. */
    async colours(across: number, row: number) {
      return canvas.evaluate(
        (element: HTMLCanvasElement, { x, y }) => {
          const { data } = element.getContext('2d')!.getImageData(x, y, 12, 1);
          const pixels = Array.from({ length: 12 }, (_, at) => data.slice(4 * at, 4 * at + 4).join());
          return [...new Set(pixels)].map((pixel) => pixel.split(',').map(Number));
        },
        await place(across, row),
      );
    },
  };
}
