import { greatest, group } from 'd3-array';
import { inBatches, stillThere } from '@/lib/store/database';
import type { Store } from '@/lib/store/store';
import {
  changeSymbols,
  noteStoreChange,
  removeUnusedSymbolFiles,
  saveSymbolFiles,
  type SymbolFileRow,
} from '@/lib/store/symbol-files';
import { withUnpackedSymbols, type Sent } from './attachments';
import { queueChangedReports } from './changes';
import type { SymbolContext } from './context';
import { BUILD_PREFIX, STEM_PREFIX } from './keys';

export interface StoreEntry extends Pick<
  SymbolFileRow,
  'id' | 'kind' | 'name' | 'bytes' | 'buildId' | 'contents' | 'source'
> {
  /** For a manifest: the host that it is remembered for. */
  host: string | null;
  createdAt: string;
  /** How many reports it is attached to, or have its build id or host. */
  reports: number;
}

export interface StoreListing {
  entries: StoreEntry[];
  /** Of all that match the search. */
  count: number;
  bytes: number;
}

export interface StoreAddition {
  added: number;
  alreadyStored: number;
  warnings: string[];
}

/** A build in the store with the name of an object whose own build id the report lacks. */
export interface Offer {
  path: string;
  buildId: string;
  files: { name: string; contents: string }[];
  /** When the build entered the store, and the title of a report that it is attached to. */
  addedAt: string;
  attachedTo: string | null;
}

const MOST_OFFERS = 200;
const REPORT_USING = { id: true, title: true, createdAt: true, deletedAt: true };

async function reportsUsing(db: Store['db'], fileId: string, key: string): Promise<number> {
  const byKey = await db.symbolNeed.count({ where: { key, report: { deletedAt: null } } });
  const onlyAttached = await db.attachment.groupBy({
    by: ['reportId'],
    where: { files: { some: { fileId } }, report: { deletedAt: null, symbolNeeds: { none: { key } } } },
  });
  return byKey + onlyAttached.length;
}

type Paging = { offset: number; limit: number };
type StorePage = Omit<StoreListing, 'entries'> & { rows: SymbolFileRow[] };

const IN_STORE = { storeKey: { not: null } };
const NEWEST_FIRST = [{ createdAt: 'desc' as const }, { id: 'asc' as const }];

async function pageOfAll(db: Store['db'], { offset, limit }: Paging): Promise<StorePage> {
  const totals = await db.symbolFile.aggregate({ where: IN_STORE, _count: true, _sum: { bytes: true } });
  const rows = await db.symbolFile.findMany({ where: IN_STORE, orderBy: NEWEST_FIRST, skip: offset, take: limit });
  return { rows, count: totals._count, bytes: totals._sum.bytes ?? 0 };
}

async function pageOfMatches(db: Store['db'], text: string, { offset, limit }: Paging): Promise<StorePage> {
  // Prisma cannot escape LIKE's special characters for both databases, so the query only narrows the search.
  const pattern = text.replace(/[%\\]/g, '_');
  const lowered = { contains: pattern.toLowerCase() };
  const likely = await db.symbolFile.findMany({
    where: { ...IN_STORE, OR: [{ stem: lowered }, { name: { contains: pattern } }, { storeKey: lowered }] },
    orderBy: NEWEST_FIRST,
  });
  const matches = likely.filter(({ name, storeKey }) =>
    [name, storeKey!.slice(storeKey!.indexOf(':') + 1)].some((each) => each.toLowerCase().includes(text.toLowerCase())),
  );
  const bytes = matches.reduce((sum, file) => sum + file.bytes, 0);
  return { rows: matches.slice(offset, offset + limit), count: matches.length, bytes };
}

export async function listStore({ db }: Store, search: string, paging: Paging): Promise<StoreListing> {
  const text = search.trim();
  const { rows, ...totals } = await (text ? pageOfMatches(db, text, paging) : pageOfAll(db, paging));
  const entries: StoreEntry[] = [];
  for (const { id, kind, name, bytes, buildId, contents, source, storeKey, createdAt } of rows) {
    const host = buildId ? null : storeKey!.slice(storeKey!.indexOf(':') + 1);
    const reports = await reportsUsing(db, id, storeKey!);
    entries.push({
      id,
      kind,
      name,
      bytes,
      buildId,
      contents,
      source,
      host,
      createdAt: createdAt.toISOString(),
      reports,
    });
  }
  return { entries, ...totals };
}

export async function addToStore(context: SymbolContext, sent: Sent): Promise<StoreAddition> {
  const addition = await withUnpackedSymbols(context, sent, async ({ files, warnings }) => {
    const keyed = files.filter(({ storeKey }) => storeKey);
    const added = await saveSymbolFiles(context.store, keyed, 'uploaded');
    const unkeyed = files
      .filter(({ storeKey }) => !storeKey)
      .map(({ name }) => `${name} has no build id, so it can only be attached to a report.`);
    return { added, alreadyStored: keyed.length - added, warnings: [...warnings, ...unkeyed] };
  });
  await queueChangedReports(context.store);
  return addition;
}

/** Reports that the file is attached to keep it. Resolves to false if it was not in the store. */
export async function removeFromStore(store: Store, id: string): Promise<boolean> {
  const wasStored = await changeSymbols(store, async (db) => {
    const { storeKey = null } = (await db.symbolFile.findUnique({ where: { id } })) ?? {};
    await db.symbolFile.updateMany({ where: { id }, data: { storeKey: null } });
    await noteStoreChange(db, [storeKey]);
    return storeKey !== null;
  });
  await queueChangedReports(store);
  await removeUnusedSymbolFiles(store);
  return wasStored;
}

/** Never applied unasked: a file of the same name may be another build, and would give wrong names. */
export async function offersFor({ db }: Store, reportId: string): Promise<Offer[]> {
  const needs = await db.symbolNeed.findMany({
    where: { reportId, isLacking: true, key: { startsWith: STEM_PREFIX } },
  });
  const pathOfStem = new Map(needs.map(({ key, path }) => [key.slice(STEM_PREFIX.length), path]));
  const named: SymbolFileRow[] = [];
  for (const stems of inBatches([...pathOfStem.keys()])) {
    if (named.length === MOST_OFFERS) break;
    const where = { stem: { in: stems }, storeKey: { startsWith: BUILD_PREFIX } };
    const take = MOST_OFFERS - named.length;
    named.push(...(await db.symbolFile.findMany({ where, orderBy: { createdAt: 'desc' }, take })));
  }
  const files = await db.symbolFile.findMany({
    where: { storeKey: { in: named.map(({ storeKey }) => storeKey!) } },
    orderBy: { createdAt: 'asc' },
    include: { uses: { select: { attachment: { select: { report: { select: REPORT_USING } } } } } },
  });
  const filesOfBuild = group(files, ({ buildId }) => buildId);
  const offers = new Map<string, Offer>();
  for (const { stem, buildId } of named) {
    const ofBuild = filesOfBuild.get(buildId) ?? [];
    const reportsByFile = ofBuild.map(({ uses }) => {
      const attachments = stillThere(uses, 'attachment').map(({ attachment }) => attachment);
      return stillThere(attachments, 'report').map(({ report }) => report);
    });
    if (reportsByFile.every((reports) => reports.some(({ id }) => id === reportId))) continue;
    const others = reportsByFile.flat().filter(({ id, deletedAt }) => id !== reportId && deletedAt === null);
    offers.set(buildId!, {
      path: pathOfStem.get(stem)!,
      buildId: buildId!,
      files: ofBuild.map(({ name, contents }) => ({ name, contents })),
      addedAt: ofBuild[0].createdAt.toISOString(),
      attachedTo: greatest(others, ({ createdAt }) => createdAt)?.title ?? null,
    });
  }
  return [...offers.values()];
}
