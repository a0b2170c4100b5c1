import type { Database, Transaction } from '@/lib/store/database';
import type { AccountLink } from '@/lib/store/generated/sqlite/client';
import { transactionInTurn } from '@/lib/store/locks';
import type { Store } from '@/lib/store/store';
import type { Role } from './access';
import { revokeAllApiTokens } from './api-tokens';
import { setPassword } from './passwords';
import { Refusal } from './refusal';
import { hashToken, newToken } from './secrets';
import { daysFromNow } from './time';
import { freeHandle, isSetUp, OWNER_ID, requireAdmin } from './users';

/** The setting that holds the server's address, as of its last start. */
export const SERVER_URL_KEY = 'server-url';

export type AccountLinkKind = 'setup' | 'invitation' | 'reset';

const VALID_DAYS: Record<AccountLinkKind, number> = { setup: 7, invitation: 7, reset: 1 };

export interface AccountLinkInfo {
  kind: AccountLinkKind;
  role: Role | null;
  /** Set when the link is for one address only. */
  email: string | null;
}

export interface Invitation {
  id: string;
  role: Role;
  email: string | null;
  expiresAt: Date;
}

export interface NewLink {
  id: string;
  /** To put after the server's address. */
  path: string;
  expiresAt: Date;
}

async function createLink(
  db: Transaction,
  kind: AccountLinkKind,
  fields: { role?: Role; email?: string; userId?: string; creatorId?: string },
): Promise<NewLink> {
  const token = newToken('account');
  const { id, expiresAt } = await db.accountLink.create({
    data: { kind, hash: hashToken(token), expiresAt: daysFromNow(VALID_DAYS[kind]), ...fields },
  });
  return { id, path: `/join/${token}`, expiresAt };
}

/** Null once the owner has a password. Links printed earlier, perhaps by another server, stay good until then. */
export async function createSetupLink(db: Transaction): Promise<NewLink | null> {
  return (await isSetUp(db)) ? null : createLink(db, 'setup', { userId: OWNER_ID });
}

export function createInvitation(store: Store, creatorId: string, role: Role, email?: string): Promise<NewLink> {
  return transactionInTurn(store, 'accounts', async (db) => {
    await requireAdmin(db, creatorId);
    if (email) await refuseTakenAddress(db, email);
    return createLink(db, 'invitation', { role, email, creatorId });
  });
}

/** Without a creator, it is the operator's, from the command line. */
export async function createResetLink(store: Store, userId: string, creatorId?: string): Promise<NewLink> {
  if (userId === OWNER_ID && creatorId && creatorId !== OWNER_ID) {
    throw new Refusal(403, 'The owner’s password is reset on the server, with `tickscope reset-password`.');
  }
  return transactionInTurn(store, 'accounts', async (db) => {
    if (creatorId) await requireAdmin(db, creatorId);
    const user = await db.user.findUnique({ where: { id: userId } });
    if (!user) throw new Refusal(404, 'There is no such account.');
    if (user.disabledAt) throw new Refusal(409, `The account of ${user.email} is disabled. Enable it first.`);
    const setupLink = userId === OWNER_ID && (await createSetupLink(db));
    if (setupLink) return setupLink;
    await db.accountLink.deleteMany({ where: { kind: 'reset', userId } });
    return createLink(db, 'reset', { userId, creatorId, email: user.email });
  });
}

export async function listInvitations(db: Database): Promise<Invitation[]> {
  const links = await db.accountLink.findMany({
    where: { kind: 'invitation', expiresAt: { gt: new Date() } },
    orderBy: { createdAt: 'desc' },
  });
  return links.map(({ id, role, email, expiresAt }) => ({ id, role: role as Role, email, expiresAt }));
}

export async function revokeInvitation(db: Database, id: string): Promise<void> {
  const { count } = await db.accountLink.deleteMany({ where: { id, kind: 'invitation' } });
  if (count === 0) throw new Refusal(404, 'There is no such invitation.');
}

/** Uses up the invitation of someone who arrives by single sign-on: the link that they hold, or any to their address. */
export async function takeInvitation(db: Database, email: string, linkHash?: string): Promise<AccountLink | null> {
  const theirs = linkHash ? { hash: linkHash, OR: [{ email }, { email: null }] } : { email };
  const where = { ...theirs, kind: 'invitation', expiresAt: { gt: new Date() } };
  const invitation = await db.accountLink.findFirst({ where, orderBy: { createdAt: 'desc' } });
  // Deleting is the claim: of two people with one link, only one deletes it.
  return (await db.accountLink.deleteMany({ where })).count > 0 ? invitation : null;
}

function spentLink(): Refusal {
  return new Refusal(410, 'This link has been used or has expired. Ask an admin for a new one.');
}

async function findLink(db: Database, token: string): Promise<AccountLink> {
  const link = await db.accountLink.findFirst({ where: { hash: hashToken(token), expiresAt: { gt: new Date() } } });
  if (!link) throw spentLink();
  return link;
}

export async function describeAccountLink(db: Database, token: string): Promise<AccountLinkInfo> {
  const { kind, role, email } = await findLink(db, token);
  return { kind: kind as AccountLinkKind, role: role as Role | null, email };
}

async function refuseTakenAddress(db: Transaction, email: string): Promise<void> {
  if (await db.user.findUnique({ where: { email } })) throw new Refusal(409, `${email} already has an account.`);
}

/** Sets the password, and for a new account also its name and address. Gives the address to sign in with. */
export async function redeemAccountLink(
  store: Store,
  token: string,
  form: { name?: string; email?: string; hashPassword: () => Promise<string> },
): Promise<string> {
  const link = await findLink(store.db, token);
  const email = link.email ?? form.email;
  if (!email) throw new Refusal(400, 'Give an email address.');
  const password = await form.hashPassword();

  await transactionInTurn(store, 'accounts', async (tx) => {
    // Deleting is the claim: of two requests with one link, only one deletes it.
    if ((await tx.accountLink.deleteMany({ where: { id: link.id } })).count === 0) throw spentLink();
    if (link.kind === 'setup' && (await isSetUp(tx))) throw spentLink();
    const userId = link.kind === 'reset' ? link.userId! : await createAccount(tx, link, email, form.name);
    await setPassword(tx, userId, password);
    // Not at set-up: the owner's tokens from before it were made on the server.
    if (link.kind === 'reset') await revokeAllApiTokens(tx, userId);
    await tx.accountLink.deleteMany({ where: { userId } });
  });
  return email;
}

async function createAccount(tx: Transaction, link: AccountLink, email: string, name?: string): Promise<string> {
  if (!name) throw new Refusal(400, 'Give your name.');
  await refuseTakenAddress(tx, email);
  // An address counts as verified, and so can be joined to a single sign-on identity, when the operator or an admin
  // chose it. Otherwise someone with an open invitation could take a colleague's address and wait for them.
  const emailVerified = link.kind === 'setup' || link.email !== null;
  const data = { name, email, emailVerified, handle: await freeHandle(tx, email, link.userId ?? '') };
  const user = link.userId
    ? await tx.user.update({ where: { id: link.userId }, data })
    : await tx.user.create({ data: { ...data, role: link.role! } });
  return user.id;
}

/** What to put before a link's path where there is no request to tell. Empty if no server has run yet. */
export async function serverUrl(db: Database): Promise<string> {
  return (await db.teamSetting.findUnique({ where: { key: SERVER_URL_KEY } }))?.value ?? '';
}
