import { AxeBuilder } from '@axe-core/playwright';
import { test as base, expect, type Page } from '@playwright/test';
import { setUpOwner, signIn, type TestAccount } from '../../support/accounts';
import { startServer, type TestServer } from '../../support/server';

export { expect };

interface SharedFixtures {
  /** One real server for all tests, so a test must not count on being alone in it. */
  server: TestServer;
  owner: TestAccount;
  /** Uploads a file once for all tests that only read its report, and gives the report's id. */
  reportOf: (file: string) => Promise<string>;
}

interface TestFixtures {
  /** Whatever is in here at the end fails the test. */
  pageErrors: string[];
}

/** Collects a page's uncaught errors and console errors. The browser's own note on a 4xx answer is not one. */
export function watchErrors(page: Page, errors: string[]) {
  page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
  page.on('console', (message) => {
    if (message.type() === 'error' && !/status of 4\d\d/.test(message.text())) errors.push(message.text());
  });
}

/** `page` is signed in as the owner, and takes addresses relative to the server. */
export const test = base.extend<TestFixtures, SharedFixtures>({
  server: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const server = await startServer();
      await use(server);
      await server.stop();
    },
    { scope: 'worker' },
  ],
  owner: [async ({ server }, use) => use(await setUpOwner(server)), { scope: 'worker' }],
  reportOf: [
    async ({ server }, use) => {
      const ids = new Map<string, Promise<string>>();
      await use((file) => ids.get(file) ?? ids.set(file, server.upload(file)).get(file)!);
    },
    { scope: 'worker' },
  ],
  baseURL: ({ server }, use) => use(server.url),
  // eslint-disable-next-line no-empty-pattern
  pageErrors: async ({}, use) => {
    const errors: string[] = [];
    await use(errors);
    expect(errors, 'errors in the browser').toEqual([]);
  },
  page: async ({ page, server, owner, pageErrors }, use) => {
    await signIn(page.context(), server, owner);
    watchErrors(page, pageErrors);
    await use(page);
  },
});

/** Keeps the page's requests for these addresses from the server, as a slow network does, until the answer is called. */
export async function hold(page: Page, addresses: string) {
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(addresses, (route) => released.then(() => route.continue()));
  return release;
}

/** Waits until nothing on the page is loading or stale. */
export async function settled(page: Page) {
  await expect(page.locator('main')).toBeVisible();
  await expect(page.locator('[aria-busy=true]')).toHaveCount(0);
}

/** Fails on a serious or critical axe violation, in the light theme or the dark. */
export async function expectAccessible(page: Page) {
  await settled(page);
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ['violations'] });
    const { violations } = await (
      colorScheme === 'dark' ? axe.withRules(['color-contrast', 'link-in-text-block']) : axe
    ).analyze();
    const serious = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`));
    expect(serious, `axe, ${colorScheme}`).toEqual([]);
  }
  await page.emulateMedia({ colorScheme: 'light' });
}
