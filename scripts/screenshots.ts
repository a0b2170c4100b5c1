// Retakes the pictures in docs/images from the bundled samples. Needs `npm run build`, g++ and perf.
//
//     npx tsx scripts/screenshots.ts
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { withSignedInPage } from '../tests/browser/support/session';
import { recordHotProgram } from '../tests/support/hot-program';
import { mixedArchive, slowOrdersArchive } from '../tests/support/reports';
import { temporaryFolder } from '../tests/support/server';
import { projectRoot } from '../tests/support/shared';

await withSignedInPage({ viewport: { width: 1360, height: 880 } }, async (page, server) => {
  const report = `/reports/${await server.upload(mixedArchive)}`;
  const slow = `/reports/${await server.upload(slowOrdersArchive)}`;

  async function take(
    name: string,
    path: string,
    colorScheme: 'light' | 'dark',
    pose?: () => Promise<void>,
  ): Promise<void> {
    await page.emulateMedia({ colorScheme });
    await page.goto(path, { waitUntil: 'networkidle' });
    await page.waitForFunction(() => !document.querySelector('[aria-busy=true]'));
    await pose?.();
    await page.screenshot({ path: join(projectRoot, 'docs/images', `${name}.png`) });
  }

  await take('overview', slow, 'light');
  await take('waiting', `${slow}/waiting?comm=storefront`, 'light');
  await take('timeline', `${slow}/tracks?track=319&at=5&pin=319&pin=328&pin=disk0`, 'light');
  await take('resolution', `${report}/resolution`, 'light');
  await take('flame', `${report}/flame?heavy=1`, 'dark', async () => {
    const { x, y, width, height } = (await page.locator('canvas').boundingBox())!;
    await page.mouse.move(x + 0.25 * width, y + height - 50);
    await page.getByRole('tooltip').waitFor();
  });

  const folder = temporaryFolder();
  const hot = recordHotProgram(folder, true);
  const id = await hot.upload(server);
  await server.json(`/api/v1/reports/${id}/source?name=hot.cpp`, { body: readFileSync(hot.source) });
  rmSync(folder, { recursive: true });
  await page.emulateMedia({ colorScheme: 'light' });
  await page.goto(`/reports/${id}/function?${hot.query}`, { waitUntil: 'networkidle' });
  await page.getByRole('button', { name: 'hot.cpp:10', exact: true }).click();
  await page.getByRole('region', { name: 'Code' }).screenshot({ path: join(projectRoot, 'docs/images/code.png') });
});
