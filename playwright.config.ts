import { defineConfig } from '@playwright/test';
import { launchOptions } from './tests/browser/support/chromium';

export default defineConfig({
  testDir: 'tests/browser',
  workers: 1,
  // A test that needs its second try is still listed, as flaky.
  retries: process.env.CI ? 1 : 0,
  forbidOnly: true,
  timeout: 180_000,
  expect: { timeout: 20_000 },
  reporter: 'list',
  use: { launchOptions, viewport: { width: 1360, height: 900 }, actionTimeout: 30_000, screenshot: 'only-on-failure' },
});
