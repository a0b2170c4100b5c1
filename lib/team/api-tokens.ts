import type { Database, Transaction } from '@/lib/store/database';
import { transactionInTurn } from '@/lib/store/locks';
import type { Store } from '@/lib/store/store';
import type { TeamUser } from './access';
import { Refusal } from './refusal';
import { hashToken, newToken } from './secrets';
import { isStale, noteUse } from './time';
import { toTeamUser } from './users';

export interface ApiTokenRow {
  id: string;
  name: string;
  hint: string;
  createdAt: Date;
  lastUsedAt: Date | null;
}

/** The only time that the token itself is known: just its hash is stored. */
export async function createApiToken(
  store: Store,
  userId: string,
  name: string,
): Promise<{ id: string; token: string }> {
  const token = newToken('api');
  const data = { userId, name, hash: hashToken(token), hint: token.slice(-4) };
  const { id } = await transactionInTurn(store, 'accounts', (db) => db.apiToken.create({ data }));
  return { id, token };
}

export function listApiTokens(db: Database, userId: string): Promise<ApiTokenRow[]> {
  return db.apiToken.findMany({
    where: { userId },
    orderBy: { createdAt: 'desc' },
    select: { id: true, name: true, hint: true, createdAt: true, lastUsedAt: true },
  });
}

export async function revokeApiToken(db: Database, userId: string, id: string): Promise<void> {
  const { count } = await db.apiToken.deleteMany({ where: { id, userId } });
  if (count === 0) throw new Refusal(404, 'You have no such token.');
}

/** For a new password: whoever knew the old one could have made a token. */
export async function revokeAllApiTokens(db: Transaction, userId: string): Promise<void> {
  await db.apiToken.deleteMany({ where: { userId } });
}

export async function userOfApiToken(db: Database, token: string): Promise<TeamUser | null> {
  const found = await db.apiToken.findUnique({ where: { hash: hashToken(token) }, include: { user: true } });
  if (!found || found.user.disabledAt) return null;
  if (isStale(found.lastUsedAt))
    await noteUse(db.apiToken.updateMany({ where: { id: found.id }, data: { lastUsedAt: new Date() } }));
  return toTeamUser(found.user);
}
