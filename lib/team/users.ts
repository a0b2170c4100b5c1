import type { Database, Transaction } from '@/lib/store/database';
import type { User } from '@/lib/store/generated/sqlite/client';
import { transactionInTurn } from '@/lib/store/locks';
import type { Store } from '@/lib/store/store';
import type { Role, TeamUser } from './access';
import { Refusal } from './refusal';

/** The first account. It exists from the first start, so that it can hold tokens before anyone has signed in. */
export const OWNER_ID = 'owner';

export interface Person {
  id: string;
  name: string;
  handle: string;
}

export interface TeamMember extends TeamUser {
  isOwner: boolean;
  disabled: boolean;
}

export const PERSON = { select: { id: true, name: true, handle: true } } as const;

export function toTeamUser({ id, name, email, handle, role }: User): TeamUser {
  return { id, name, email, handle, role: role as Role };
}

export async function ensureOwner(db: Database): Promise<void> {
  await db.user.upsert({
    where: { id: OWNER_ID },
    create: { id: OWNER_ID, name: 'Owner', email: 'owner@tickscope.invalid', handle: 'owner', role: 'admin' },
    // Not empty, or Prisma would look and then insert, and two processes starting together could both insert.
    update: { role: 'admin' },
  });
}

export async function isSetUp(db: Transaction): Promise<boolean> {
  return (await db.account.count({ where: { userId: OWNER_ID } })) > 0;
}

/** The part of the address before the @, with a number after it if someone else has that. */
export async function freeHandle(db: Transaction, email: string, userId = ''): Promise<string> {
  const localPart = email.split('@')[0].toLowerCase();
  const stem = localPart.replace(/[^a-z0-9._-]/g, '').replace(/^[._-]+|(?<![._-])[._-]+$/g, '') || 'user';
  for (let number = 1; ; number++) {
    const handle = number === 1 ? stem : `${stem}${number}`;
    if (!(await db.user.findFirst({ where: { handle, id: { not: userId } } }))) return handle;
  }
}

export async function activeUser(db: Transaction, id: string): Promise<TeamUser | null> {
  const user = await db.user.findFirst({ where: { id, disabledAt: null } });
  return user && toTeamUser(user);
}

/** Those who can be assigned and mentioned. */
export function listPeople(db: Database): Promise<Person[]> {
  return db.user.findMany({ where: { disabledAt: null }, orderBy: { handle: 'asc' }, ...PERSON });
}

export async function listMembers(db: Database): Promise<TeamMember[]> {
  const users = await db.user.findMany({ orderBy: { createdAt: 'asc' } });
  return users.map((user) => ({ ...toTeamUser(user), isOwner: user.id === OWNER_ID, disabled: !!user.disabledAt }));
}

/**
 * Call first in a transaction that has the turn for accounts. An admin who sends requests without pause always has one
 * past the gate at the moment of losing that role.
 */
export async function requireAdmin(tx: Transaction, id: string): Promise<void> {
  if ((await activeUser(tx, id))?.role !== 'admin') throw new Refusal(403, 'You are no longer an admin.');
}

export async function changeMember(
  store: Store,
  adminId: string,
  id: string,
  change: { role?: Role; disabled?: boolean },
): Promise<void> {
  if (id === OWNER_ID) throw new Refusal(409, 'The owner always stays an active admin.');
  const disabledAt = change.disabled === undefined ? undefined : change.disabled ? new Date() : null;
  await transactionInTurn(store, 'accounts', async (tx) => {
    await requireAdmin(tx, adminId);
    if (!(await tx.user.findUnique({ where: { id } }))) throw new Refusal(404, 'There is no such account.');
    await tx.user.update({ where: { id }, data: { role: change.role, disabledAt } });
    // An invitation or reset link in their pocket would be a way back.
    if (change.disabled || change.role !== 'admin') await tx.accountLink.deleteMany({ where: { creatorId: id } });
    if (!change.disabled) return;
    await tx.session.deleteMany({ where: { userId: id } });
    await tx.apiToken.deleteMany({ where: { userId: id } });
    await tx.accountLink.deleteMany({ where: { userId: id } });
  });
}

export async function renameUser(db: Database, id: string, name: string): Promise<void> {
  await db.user.update({ where: { id }, data: { name } });
}

export async function userIdOf(db: Database, email: string): Promise<string> {
  const user = await db.user.findUnique({ where: { email: email.trim().toLowerCase() } });
  if (!user) throw new Refusal(404, `No account has the address ${email}.`);
  return user.id;
}
