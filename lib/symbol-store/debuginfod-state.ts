import { inBatches, type Database } from '@/lib/store/database';
import type { Store } from '@/lib/store/store';
import { debuginfodSettings } from './debuginfod-settings';
import { BUILD_PREFIX } from './keys';

export interface MissedBuild {
  path: string;
  buildId: string;
  cause: string;
}

/** The paths of a report's objects that lack names, by build id. */
export async function lackingBuilds(db: Database, reportId: string): Promise<Map<string, string>> {
  const needs = await db.symbolNeed.findMany({
    where: { reportId, isLacking: true, key: { startsWith: BUILD_PREFIX } },
  });
  return new Map(needs.map(({ key, path }) => [key.slice(BUILD_PREFIX.length), path]));
}

/** `misses` is null while debuginfod is off. `unasked` counts the lacking builds for which it has never been asked. */
export async function debuginfodState(
  { db }: Store,
  reportId: string,
): Promise<{ misses: MissedBuild[] | null; unasked: number }> {
  if (!debuginfodSettings()) return { misses: null, unasked: 0 };
  const unasked = await lackingBuilds(db, reportId);
  const misses: MissedBuild[] = [];
  for (const ids of inBatches([...unasked.keys()])) {
    const missed = await db.debuginfodMiss.findMany({ where: { buildId: { in: ids } } });
    const fetched = await db.symbolFile.findMany({ where: { buildId: { in: ids }, source: 'debuginfod' } });
    misses.push(...missed.map(({ buildId, cause }) => ({ path: unasked.get(buildId)!, buildId, cause })));
    for (const { buildId } of [...missed, ...fetched]) unasked.delete(buildId!);
  }
  return { misses, unasked: unasked.size };
}
