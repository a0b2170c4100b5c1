import { chromium, type BrowserContextOptions, type Page } from '@playwright/test';
import { setUpOwner, signIn } from '../../support/accounts';
import { startServer, type TestServer } from '../../support/server';
import { launchOptions } from './chromium';

/** For scripts outside the test runner: a new server, and a page that is signed in to it, for as long as `work` runs. */
export async function withSignedInPage(
  options: BrowserContextOptions,
  work: (page: Page, server: TestServer) => Promise<void>,
): Promise<void> {
  const browser = await chromium.launch(launchOptions);
  const server = await startServer();
  try {
    const context = await browser.newContext({ ...options, baseURL: server.url });
    await signIn(context, server, await setUpOwner(server));
    // tsx wraps named functions in a helper, which does not travel to the page with them.
    await context.addInitScript('globalThis.__name = (value) => value');
    await work(await context.newPage(), server);
  } finally {
    await browser.close();
    await server.stop();
  }
}
