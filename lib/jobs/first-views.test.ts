import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { decodeReport } from '@/lib/profile/encoding';
import { views } from '@/lib/views/views';
import { mixedArchive } from '@/tests/support/reports';
import { FIRST_VIEWS } from './first-views';
import { jobTasks } from './job-tasks';

test('opening a report loads no table of calls, requests or interrupts', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'tickscope-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [capture] = await jobTasks.read({ name: 'mixed.tgz', partPaths: [mixedArchive], folder }, () => {});
  const [namedPath, firstViewsPath] = ['named', 'views'].map((name) => join(folder, name));
  await jobTasks.name({ ...capture, extraFiles: [], namedPath, firstViewsPath });

  // The first screen's answers are stored.
  expect(Object.keys(JSON.parse(readFileSync(firstViewsPath, 'utf8')).answers)).toEqual(FIRST_VIEWS);

  // And the views of samples, with which a worker warms up, do without the tables.
  const report = decodeReport(memorySource(readFileSync(namedPath)), memorySource(readFileSync(capture.rawPath)));
  const { syscalls, requests, interrupts } = report.profile.tables;
  for (const table of [syscalls, requests, interrupts]) {
    Object.defineProperty(table, 'columns', { get: () => expect.unreachable('a table was loaded') });
  }
  for (const name of ['about', 'overview', 'stateSplit', 'timeline', 'flame', 'functions'] as const) {
    expect(views[name].answer(report), name).not.toHaveProperty('unavailable');
  }
  expect(() => views.syscalls.answer(report)).toThrow('a table was loaded');
});
