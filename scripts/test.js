// Installs and builds what is stale, then runs the unit, server and browser tests, and adds up their results.
// With --quick it builds nothing, and runs the unit tests that need nothing outside the project.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { findChromium } from './chromium.js';
import { build, install, root } from './prepare.js';

const ERROR_LINES = 3;

const isQuick = process.argv.includes('--quick');
const scratch = mkdtempSync(join(tmpdir(), 'tickscope-results-'));
const missingLog = join(scratch, 'missing');
const totals = { passed: 0, failed: 0, skipped: 0 };
const skippedByFile = new Map();
const failures = [];

/** `testsIn` lists `{ file, title, outcome, error }` for each test in the suite's results. */
function runSuite({ args, env, results, testsIn }) {
  const { status } = spawnSync(process.execPath, args, {
    cwd: root,
    env: { ...process.env, TICKSCOPE_MISSING_LOG: missingLog, ...env },
    stdio: 'inherit',
  });
  const failedBefore = totals.failed;
  const tests = existsSync(results) ? testsIn(JSON.parse(readFileSync(results, 'utf8'))) : [];
  for (const { file, title, outcome, error = '' } of tests) {
    totals[outcome]++;
    if (outcome === 'failed') failures.push({ file, title, error });
    if (outcome === 'skipped') skippedByFile.set(file, (skippedByFile.get(file) ?? 0) + 1);
  }
  // A suite can fail outside any test.
  if (status !== 0 && totals.failed === failedBefore) totals.failed++;
}

function runUnitAndServerTests() {
  const results = join(scratch, 'vitest.json');
  const reporters = [`--reporter=${isQuick ? 'dot' : 'default'}`, '--reporter=json', `--outputFile=${results}`];
  runSuite({
    args: ['node_modules/vitest/vitest.mjs', 'run', ...reporters],
    env: isQuick ? { TICKSCOPE_QUICK: '1' } : {},
    results,
    testsIn: ({ testResults }) =>
      testResults.flatMap(({ name, assertionResults }) =>
        assertionResults.map(({ fullName, status, failureMessages }) => ({
          file: relative(root, name),
          title: fullName,
          outcome: ['passed', 'failed'].includes(status) ? status : 'skipped',
          error: failureMessages?.[0],
        })),
      ),
  });
}

function browserTestsIn({ suites = [], specs = [] }) {
  const outcomes = { expected: 'passed', flaky: 'passed', unexpected: 'failed', skipped: 'skipped' };
  const own = specs.flatMap(({ file, title, tests }) =>
    tests.map(({ status, results }) => ({
      file: `tests/browser/${file}`,
      title,
      outcome: outcomes[status],
      error: results.at(-1)?.error?.message,
    })),
  );
  return [...own, ...suites.flatMap(browserTestsIn)];
}

async function runBrowserTests() {
  const results = join(scratch, 'playwright.json');
  try {
    runSuite({
      args: ['node_modules/@playwright/test/cli.js', 'test', '--reporter=list,json'],
      env: { TICKSCOPE_CHROMIUM: await findChromium(), PLAYWRIGHT_JSON_OUTPUT_NAME: results },
      results,
      testsIn: browserTestsIn,
    });
  } catch (error) {
    console.error(error.message);
    totals.failed++;
  }
}

/** Said again at the end, because the first suite's own account is by then far up the log. */
function sayFailed() {
  if (failures.length > 0) console.log('\nFailed:');
  for (const { file, title, error } of failures) {
    console.log([`  ${file} › ${title}`, ...error.split('\n').slice(0, ERROR_LINES)].join('\n      '));
  }
}

function saySkipped() {
  if (totals.skipped === 0) return;
  console.log('\nSkipped:');
  for (const [file, count] of skippedByFile) console.log(`  ${count} in ${file}`);
  const missing = new Set(readFileSync(missingLog, 'utf8').split('\n').filter(Boolean));
  if (missing.size > 0) console.log(['They need:', ...missing].join('\n  '));
}

// Some distributions set this for every shell, and tests must not reach those servers.
delete process.env.DEBUGINFOD_URLS;
writeFileSync(missingLog, '');
if (isQuick) install();
else build();
runUnitAndServerTests();
if (!isQuick) await runBrowserTests();
saySkipped();
sayFailed();
if (isQuick) console.log('The quick run also leaves out the store, server and browser tests. `npm test` runs all.');
rmSync(scratch, { recursive: true });
console.log(`${totals.passed} passed, ${totals.failed} failed${totals.skipped ? `, ${totals.skipped} skipped` : ''}`);
process.exitCode = totals.failed > 0 ? 1 : 0;
