import { formatBytes } from '@/lib/base/format';
import type { Database, Transaction } from '@/lib/store/database';
import type { UploadLink } from '@/lib/store/generated/sqlite/client';
import type { UploadRow } from '@/lib/store/uploads';
import type { Caller, UploadGrant } from './access';
import { Refusal } from './refusal';
import { newToken } from './secrets';
import { PERSON, type Person } from './users';

export interface UploadLinkRow {
  id: string;
  path: string;
  label: string;
  quotaBytes: number;
  usedBytes: number;
  creator: Person;
  expiresAt: Date;
  revokedAt: Date | null;
  lastUsedAt: Date | null;
}

/** Each upload uses up at least this much, so that empty files cannot flood the inbox. */
const LEAST_CHARGE_BYTES = 64 * 1024;

const ROW = {
  id: true,
  token: true,
  label: true,
  quotaBytes: true,
  usedBytes: true,
  creator: PERSON,
  expiresAt: true,
  revokedAt: true,
  lastUsedAt: true,
} as const;

function toRow({ token, ...row }: Omit<UploadLinkRow, 'path'> & { token: string }): UploadLinkRow {
  return { ...row, path: `/u/${token}` };
}

export async function createUploadLink(
  db: Database,
  creatorId: string,
  fields: { label: string; quotaBytes: number; expiresAt: Date },
): Promise<UploadLinkRow> {
  return toRow(await db.uploadLink.create({ data: { ...fields, creatorId, token: newToken('upload') }, select: ROW }));
}

export async function listUploadLinks(db: Database): Promise<UploadLinkRow[]> {
  return (await db.uploadLink.findMany({ orderBy: { createdAt: 'desc' }, select: ROW })).map(toRow);
}

export async function revokeUploadLink(db: Database, id: string): Promise<void> {
  const { count } = await db.uploadLink.updateMany({ where: { id, revokedAt: null }, data: { revokedAt: new Date() } });
  if (count === 0) throw new Refusal(404, 'There is no such link, or it is revoked already.');
}

export async function openUploadLink(db: Database, token: string): Promise<UploadGrant> {
  const link = await db.uploadLink.findUnique({ where: { token } });
  if (!link) throw new Refusal(404, 'There is no such upload link. Check that all of it was copied.');
  if (link.revokedAt) throw new Refusal(410, 'This upload link has been revoked. Ask for a new one.');
  if (link.expiresAt <= new Date()) throw new Refusal(410, 'This upload link has expired. Ask for a new one.');
  const { id, label, creatorId, expiresAt } = link;
  return { id, label, creatorId, expiresAt, remainingBytes: Math.max(0, link.quotaBytes - link.usedBytes) };
}

/** Null for an upload that someone with an account sent. */
export async function linkOfUpload(db: Transaction, { uploadLinkId }: UploadRow): Promise<UploadLink | null> {
  return uploadLinkId ? db.uploadLink.findUnique({ where: { id: uploadLinkId } }) : null;
}

/** Takes an upload's size out of its link's quota before any of it is stored. Accounts have no quota. */
export async function reserveUpload(db: Transaction, caller: Caller, bytes: number): Promise<void> {
  if (caller.kind !== 'upload-link') return;
  const { id } = caller.link;
  const { quotaBytes, usedBytes } = await db.uploadLink.findUniqueOrThrow({ where: { id } });
  // One statement tests and takes, so that uploads begun together cannot pass the quota between them.
  const { count } = await db.uploadLink.updateMany({
    where: { id, usedBytes: { lte: quotaBytes - Math.max(1, bytes) } },
    data: { usedBytes: { increment: Math.max(bytes, LEAST_CHARGE_BYTES) }, lastUsedAt: new Date() },
  });
  if (count > 0) return;
  const left = formatBytes(Math.max(0, quotaBytes - usedBytes));
  throw new Refusal(413, `The upload is ${formatBytes(bytes)}, and this link has ${left} left. Ask for a larger one.`);
}

/** Gives back what an upload that was cancelled or abandoned had reserved. */
export async function releaseUpload(db: Transaction, uploadLinkId: string, bytes: number): Promise<void> {
  const decrement = Math.max(bytes, LEAST_CHARGE_BYTES);
  await db.uploadLink.updateMany({ where: { id: uploadLinkId }, data: { usedBytes: { decrement } } });
}
