import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline as pipe } from 'node:stream/promises';
import { InputError } from '@/lib/base/errors';
import type { Sought } from '@/lib/reading/read-symbols';
import { inBatches, type Transaction } from '@/lib/store/database';
import { newId } from '@/lib/store/reports';
import {
  changeSymbols,
  noteStoreChange,
  noteSymbolChange,
  removeUnusedSymbolFiles,
  saveSymbolFiles,
} from '@/lib/store/symbol-files';
import { applyChanges, queueChangedReports } from './changes';
import type { SymbolContext } from './context';
import { BUILD_PREFIX, buildKey, storable } from './keys';
import type { UnpackedSymbols } from './unpack';

/** A file as it is being sent. */
export interface Sent {
  name: string;
  chunks: AsyncIterable<Uint8Array>;
  /** It is a tar made only to carry several files, whose names should not begin with its own. */
  isLoose?: boolean;
  sought?: Sought;
}

/** Lends `use` the symbol files in what was sent. Throws InputError if there are none. */
export function withUnpackedSymbols<T>(
  { store, unpackSymbols }: SymbolContext,
  { name, chunks, isLoose, sought }: Sent,
  use: (unpacked: UnpackedSymbols) => Promise<T>,
): Promise<T> {
  return store.withScratch(async (folder) => {
    const path = join(folder, 'sent');
    await pipe(chunks, createWriteStream(path));
    const unpacked = await unpackSymbols({ name, path, folder, isLoose, sought });
    if (unpacked.files.length === 0) throw new InputError(unpacked.warnings.join('\n'));
    return use(unpacked);
  });
}

interface NewAttachment {
  id: string;
  name: string;
  files: { id: string; name: string }[];
  warnings: string[];
}

async function createAttachment(
  db: Transaction,
  reportId: string,
  { id, name, files, warnings }: NewAttachment,
): Promise<void> {
  await noteSymbolChange(db, reportId);
  const { namedSamples: namedBefore } = await db.reportSymbols.findUniqueOrThrow({ where: { reportId } });
  await db.attachment.create({
    data: { id, reportId, name, namedBefore, warnings: warnings.map(storable).join('\n') },
  });
  await db.attachedFile.createMany({
    data: files.map((file, position) => ({ attachmentId: id, position, name: file.name, fileId: file.id })),
  });
}

/** Names this report now, and leaves the others that the change bears on to jobs. */
async function settle(context: SymbolContext, reportId: string): Promise<void> {
  try {
    await applyChanges(context, reportId);
  } finally {
    await queueChangedReports(context.store);
  }
}

/** Resolves to the attachment's id once the report has its new names. */
export async function attachSymbols(context: SymbolContext, reportId: string, sent: Sent): Promise<string> {
  const id = newId();
  await withUnpackedSymbols(context, sent, (unpacked) =>
    saveSymbolFiles(context.store, unpacked.files, 'attached', (db) =>
      createAttachment(db, reportId, { id, name: sent.name, ...unpacked }),
    ),
  );
  await settle(context, reportId);
  return id;
}

/** Attaches the team store's files of one build, as when an offer is accepted. Null if it has none. */
export async function attachFromStore(
  context: SymbolContext,
  reportId: string,
  buildId: string,
): Promise<string | null> {
  const id = await changeSymbols(context.store, async (db) => {
    const files = await db.symbolFile.findMany({
      where: { storeKey: buildKey(buildId) },
      orderBy: { createdAt: 'asc' },
    });
    if (files.length === 0) return null;
    // An offer that is accepted twice, as by two people at once, is attached once.
    const holdsAll = files.map(({ id: fileId }) => ({ files: { some: { fileId } } }));
    const earlier = await db.attachment.findFirst({ where: { reportId, AND: holdsAll } });
    if (earlier) return earlier.id;
    const name = `${files[0].stem}, build ${buildId.slice(0, 10)}, from the symbol store`;
    const attachment = { id: newId(), name, files, warnings: [] };
    await createAttachment(db, reportId, attachment);
    return attachment.id;
  });
  if (id) await settle(context, reportId);
  return id;
}

/** Every report of a host looks for its manifest, but gains from it only where a build's files are at hand. */
async function manifestServesAnother(db: Transaction, key: string, reportId: string): Promise<boolean> {
  const builds = await db.symbolNeed.groupBy({
    by: ['key'],
    where: {
      key: { startsWith: BUILD_PREFIX },
      report: { symbolNeeds: { some: { key, reportId: { not: reportId } } } },
    },
  });
  for (const keys of inBatches(builds.map((build) => build.key))) {
    if ((await db.symbolFile.count({ where: { storeKey: { in: keys } } })) > 0) return true;
  }
  return false;
}

/** Those of some store keys that serve another report. Reports in the trash count, since they can come back. */
async function keysInUse(db: Transaction, keys: string[], reportId: string): Promise<Set<string>> {
  const where = { key: { in: keys }, reportId: { not: reportId } };
  const inUse = new Set<string>();
  for (const { key } of await db.symbolNeed.groupBy({ by: ['key'], where })) {
    if (key.startsWith(BUILD_PREFIX) || (await manifestServesAnother(db, key, reportId))) inUse.add(key);
  }
  return inUse;
}

/** What reached the store only through a removed attachment, and serves no other report, leaves with it. */
async function withdrawFromStore(db: Transaction, fileIds: string[], reportId: string): Promise<void> {
  const files = await db.symbolFile.findMany({
    where: { id: { in: fileIds }, source: 'attached', storeKey: { not: null }, uses: { none: {} } },
    select: { id: true, storeKey: true },
  });
  const inUse = await keysInUse(
    db,
    files.map(({ storeKey }) => storeKey!),
    reportId,
  );
  const leaving = files.filter(({ storeKey }) => !inUse.has(storeKey!));
  await db.symbolFile.updateMany({ where: { id: { in: leaving.map(({ id }) => id) } }, data: { storeKey: null } });
  await noteStoreChange(
    db,
    leaving.map(({ storeKey }) => storeKey),
  );
}

/** Resolves to the attachment's name, or to null if the report has no such attachment. */
export async function removeAttachment(context: SymbolContext, reportId: string, id: string): Promise<string | null> {
  const name = await changeSymbols(context.store, async (db) => {
    const attachment = await db.attachment.findFirst({ where: { id, reportId }, include: { files: true } });
    if (!attachment) return null;
    await db.attachment.delete({ where: { id } });
    await noteSymbolChange(db, reportId);
    for (const ids of inBatches(attachment.files.map(({ fileId }) => fileId)))
      await withdrawFromStore(db, ids, reportId);
    return attachment.name;
  });
  if (name === null) return null;
  await settle(context, reportId);
  await removeUnusedSymbolFiles(context.store);
  return name;
}
