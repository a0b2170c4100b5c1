import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { newBlobKey, withLocalBlobs } from '@/lib/store/blobs';
import type { ReportRow } from '@/lib/store/reports';
import { discardBlobs } from '@/lib/store/sweep';
import { queueFetch } from '@/lib/symbol-store/fetch-job';
import {
  afterNaming,
  extraSymbolFiles,
  holdsAll,
  recordNaming,
  type StoredSymbolFile,
} from '@/lib/symbol-store/report-files';
import type { EarlyReading } from './early-readings';
import type { CaptureFiles, NameInput, Naming } from './job-tasks';
import type { Pipeline } from './pipeline';

/** A capture that has just been read, and is on its way into the store. */
export interface FreshCapture extends CaptureFiles {
  /** Settles, with the report's new columns, when its blobs are stored. */
  stored: Promise<Partial<ReportRow>>;
  /** Rejects if these files may not be kept. */
  admit(paths: string[]): Promise<void>;
  /** The reading whose worker still has it in memory. */
  heldBy?: EarlyReading;
}

/** Naming can reveal build ids for which the store has files, and those files more; this bounds the rounds. */
const MOST_ROUNDS = 3;

async function runNaming(workers: Pipeline['workers'], input: NameInput, fresh?: FreshCapture): Promise<Naming> {
  const naming = await fresh?.heldBy?.name(input);
  if (naming) return naming;
  // What a failed attempt may have left.
  for (const path of [input.namedPath, input.firstViewsPath]) await rm(path, { force: true });
  return workers.run('name', input);
}

async function nameIntoBlobs(
  { store, workers }: Pipeline,
  report: ReportRow,
  keys: { named: string; firstViews: string },
  fresh?: FreshCapture,
): Promise<{ naming: Naming; lastSeen: StoredSymbolFile[] }> {
  return store.withScratch((folder) =>
    withLocalBlobs(store.blobs, async (pathOf) => {
      const rawPath = fresh?.rawPath ?? (await pathOf(report.rawBlob!));
      const companionsPath = fresh?.companionsPath ?? (await pathOf(report.companionsBlob!));
      const companionsAt = (fresh ?? report).companionsAt ?? 0;
      let stored = await extraSymbolFiles(store, report.id);
      // A round ends with the findings and the first views, which would be wasted if the store has files to add.
      let needs = stored.length === 0 ? fresh?.needs : undefined;
      if (needs) stored = await extraSymbolFiles(store, report.id, needs);
      for (let round = 1; ; round++) {
        const paths = { namedPath: join(folder, `${round}.named`), firstViewsPath: join(folder, `${round}.views`) };
        const used = stored;
        let naming: Naming;
        try {
          const extraFiles = await Promise.all(used.map(async (file) => ({ ...file, path: await pathOf(file.blob) })));
          naming = await runNaming(workers, { rawPath, companionsPath, companionsAt, extraFiles, ...paths }, fresh);
        } catch (error) {
          // Someone may have removed one of the files meanwhile.
          stored = await extraSymbolFiles(store, report.id, needs);
          if (holdsAll(stored, used)) throw error;
          continue;
        }
        needs = naming.facts.needs;
        stored = await extraSymbolFiles(store, report.id, needs);
        if (round < MOST_ROUNDS && !holdsAll(used, stored)) continue;
        await fresh?.admit(naming.hasFirstViews ? Object.values(paths) : [paths.namedPath]);
        await store.blobs.put(keys.named, paths.namedPath);
        if (naming.hasFirstViews) await store.blobs.put(keys.firstViews, paths.firstViewsPath);
        return { naming, lastSeen: stored };
      }
    }),
  );
}

/**
 * Names a report's stored raw profile with the symbol files that it has now, and swaps the result in together with its
 * summary. Of two at once, the one that finishes second starts again, so the last word is always on the newest files.
 * Resolves to null if the report is gone, or has not been read yet.
 */
export async function nameStoredReport(pipeline: Pipeline, id: string, fresh?: FreshCapture): Promise<Naming | null> {
  const { store, hooks } = pipeline;
  for (;;) {
    const report = await store.db.report.findUnique({ where: { id } });
    if (!report || !(fresh ?? report.rawBlob)) return null;
    const unchanged = { id, revision: report.revision };
    const keys = { named: newBlobKey('reports'), firstViews: newBlobKey('reports') };
    let naming: Naming;
    let lastSeen: StoredSymbolFile[];
    try {
      ({ naming, lastSeen } = await nameIntoBlobs(pipeline, report, keys, fresh));
    } catch (error) {
      // Whoever got there first may have removed the blobs that this was about to read.
      if (await store.db.report.count({ where: unchanged })) throw error;
      continue;
    }
    const blobs = { namedBlob: keys.named, firstViewsBlob: naming.hasFirstViews ? keys.firstViews : null };
    const freshColumns = await fresh?.stored;
    const eventsBlob = naming.sharesEvents ? (freshColumns ?? report).rawBlob : null;
    const data = { ...freshColumns, ...blobs, eventsBlob, revision: report.revision + 1 };
    const isSwapped = await store.db.$transaction(async (db) => {
      if ((await db.report.updateMany({ where: unchanged, data })).count === 0) return false;
      await recordNaming(db, id, naming.facts, naming.outcomes);
      await hooks.indexReport(store, db, id, naming.summary);
      return true;
    });
    if (isSwapped) {
      if (naming.hasFirstViews) hooks.onLargeReport?.({ blob: keys.named, eventsBlob });
      await discardBlobs(store, [report.namedBlob, report.firstViewsBlob, fresh && report.rawBlob]);
      await afterNaming(store, id, lastSeen);
      await queueFetch(store, id, fresh !== undefined);
      return naming;
    }
    await discardBlobs(store, Object.values(blobs));
  }
}
