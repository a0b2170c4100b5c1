import { InputError } from '@/lib/base/errors';
import type { Store } from '@/lib/store/store';
import { saveSymbolFiles } from '@/lib/store/symbol-files';
import { WorkerError } from '@/lib/workers/worker-process';
import { withUnpackedSymbols } from './attachments';
import { queueChangedReports } from './changes';
import type { SymbolContext } from './context';
import { ARTIFACTS, DebuginfodClient, DebuginfodMiss } from './debuginfod';
import { debuginfodSettings } from './debuginfod-settings';
import { debuginfodState, lackingBuilds } from './debuginfod-state';
import { buildKey } from './keys';

export const FETCH_JOB = 'fetch-symbols';

const MINUTE_MS = 60_000;
const RETRY_AFTER_MS = { miss: 360 * MINUTE_MS, failure: 10 * MINUTE_MS };

/** Puts one build's files into the team store, which is the cache of hits. Returns why there were none. */
async function fetchBuild(
  context: SymbolContext,
  client: DebuginfodClient,
  buildId: string,
  path: string,
): Promise<DebuginfodMiss | null> {
  const misses: DebuginfodMiss[] = [];
  for (const artifact of ARTIFACTS) {
    const name = path.slice(path.lastIndexOf('/') + 1) + (artifact === 'debuginfo' ? '.debug' : '');
    try {
      await client.fetch(buildId, artifact, (chunks) =>
        withUnpackedSymbols(context, { name, chunks }, async ({ files }) => {
          if (files.some((file) => file.buildId !== buildId))
            throw new DebuginfodMiss('sent a file of another build', false);
          await saveSymbolFiles(context.store, files, 'debuginfod');
        }).catch((error: unknown) => {
          throw error instanceof InputError || error instanceof WorkerError
            ? new DebuginfodMiss('sent something that is not a usable ELF file', false)
            : error;
        }),
      );
    } catch (error) {
      if (!(error instanceof DebuginfodMiss)) throw error;
      misses.push(error);
    }
  }
  // After a failure it is not known what the server has, whatever it said of the other file.
  return misses.find(({ isFailure }) => isFailure) ?? (misses.length === ARTIFACTS.length ? misses[0] : null);
}

/** Only a new analysis asks again after a miss. One change to the store can have thousands of reports named again. */
export async function queueFetch(store: Store, reportId: string, isNewAnalysis: boolean): Promise<void> {
  const { misses, unasked } = await debuginfodState(store, reportId);
  if (unasked > 0 || (isNewAnalysis && misses?.length)) await store.jobs.add(FETCH_JOB, [reportId]);
}

/** Asks debuginfod for each of a report's builds that lack names, unless it has been asked before. */
export async function fetchSymbols(context: SymbolContext, reportId: string, stopping: AbortSignal): Promise<void> {
  const settings = debuginfodSettings();
  if (!settings) return;
  const { db } = context.store;
  const client = new DebuginfodClient(settings, stopping);
  for (const [buildId, path] of await lackingBuilds(db, reportId)) {
    const isFetched = async (): Promise<boolean> =>
      (await db.symbolFile.count({ where: { storeKey: buildKey(buildId), source: 'debuginfod' } })) > 0;
    const earlierMiss = await db.debuginfodMiss.findUnique({ where: { buildId } });
    if (earlierMiss ? earlierMiss.retryAt > new Date() : await isFetched()) continue;

    const miss = await fetchBuild(context, client, buildId, path);
    const cause = miss?.message ?? ((await isFetched()) ? null : 'it has nothing beyond the files already at hand');
    const retryAt = new Date(Date.now() + RETRY_AFTER_MS[miss?.isFailure ? 'failure' : 'miss']);
    if (cause === null) await db.debuginfodMiss.deleteMany({ where: { buildId } });
    else
      await db.debuginfodMiss.upsert({
        where: { buildId },
        create: { buildId, cause, retryAt },
        update: { cause, retryAt },
      });
  }
  await queueChangedReports(context.store, reportId);
  await queueChangedReports(context.store);
}
