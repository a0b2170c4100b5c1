import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { openStore } from '@/lib/store/store';
import { BACKENDS } from '@/tests/support/backends';
import { temporaryFolder } from '@/tests/support/server';
import { indexReport, removeUnusedTerms, type IndexedSummary } from './report-index';

const summaryWith = (...names: string[]): IndexedSummary => ({
  host: null,
  samples: 1,
  states: { USER: 1, SYS: 0, INTR: 0, IDLE: 0 },
  namedShare: 1,
  findings: [],
  functions: names.map((name) => ({ name, object: null, selfShare: 0.5, totalShare: 0.5 })),
  objects: [],
});

for (const { name, start, isMissing } of BACKENDS) {
  it.skipIf(isMissing)(`a purge leaves the terms of a report that is being indexed, on ${name}`, async () => {
    const [backend, folder] = [await start(), temporaryFolder()];
    const env = { DATABASE_URL: '', TICKSCOPE_S3_BUCKET: '', ...(await backend.newInstall()) };
    for (const [variable, value] of Object.entries(env)) vi.stubEnv(variable, value);
    const store = await openStore(folder);
    onTestFinished(async () => {
      await store.close();
      await backend.stop();
      rmSync(folder, { recursive: true });
      vi.unstubAllEnvs();
    });
    const { db } = store;
    for (const id of ['old', 'new'])
      await db.report.create({ data: { id, title: id, upload: { create: { id, name: id } } } });
    await db.$transaction((tx) => indexReport(store, tx, 'old', summaryWith('shared', 'gone')));
    await db.report.delete({ where: { id: 'old' } });

    let removal: Promise<void> | undefined;
    await db.$transaction(async (tx) => {
      await indexReport(store, tx, 'new', summaryWith('shared'));
      removal = removeUnusedTerms(store);
      // Long enough for the removal to begin.
      await sleep(300);
    });
    await removal;
    expect(await db.term.findMany({ include: { reports: true } })).toMatchObject([
      { name: 'shared', reports: [{ reportId: 'new' }] },
    ]);
  });
}
