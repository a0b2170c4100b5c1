// Installs and builds what is stale, then runs the unit, server and browser tests, and adds up their results.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findChromium } from './chromium.js';
import { build, root } from './prepare.js';

const scratch = mkdtempSync(join(tmpdir(), 'tickscope-results-'));
const totals = { passed: 0, failed: 0, skipped: 0 };

function runSuite({ args, env, results, count }) {
  const { status } = spawnSync(process.execPath, args, {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: 'inherit',
  });
  const counts = existsSync(results) ? count(JSON.parse(readFileSync(results, 'utf8'))) : { failed: 0 };
  // A suite can fail outside any test.
  if (status !== 0) counts.failed ||= 1;
  for (const key of Object.keys(counts)) totals[key] += counts[key];
}

// Some distributions set this for every shell, and tests must not reach those servers.
delete process.env.DEBUGINFOD_URLS;
build();
const shared = process.env.TICKSCOPE_SHARED ?? join(root, '../shared');
if (!existsSync(join(shared, 'corpus')))
  console.log(`No reference corpus in ${shared}: tests that need it are skipped.`);

const unitResults = join(scratch, 'vitest.json');
runSuite({
  args: [
    'node_modules/vitest/vitest.mjs',
    'run',
    '--reporter=default',
    '--reporter=json',
    `--outputFile=${unitResults}`,
  ],
  results: unitResults,
  count: (run) => ({ passed: run.numPassedTests, failed: run.numFailedTests, skipped: run.numPendingTests }),
});

try {
  const browserResults = join(scratch, 'playwright.json');
  runSuite({
    args: ['node_modules/@playwright/test/cli.js', 'test', '--reporter=list,json'],
    env: { TICKSCOPE_CHROMIUM: await findChromium(), PLAYWRIGHT_JSON_OUTPUT_NAME: browserResults },
    results: browserResults,
    count: ({ stats }) => ({ passed: stats.expected + stats.flaky, failed: stats.unexpected, skipped: stats.skipped }),
  });
} catch (error) {
  console.error(error.message);
  totals.failed++;
}

rmSync(scratch, { recursive: true });
console.log(`${totals.passed} passed, ${totals.failed} failed${totals.skipped ? `, ${totals.skipped} skipped` : ''}`);
process.exitCode = totals.failed > 0 ? 1 : 0;
