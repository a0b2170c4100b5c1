import type { Transaction } from '@/lib/store/database';
import { transactionInTurn } from '@/lib/store/locks';
import type { Store } from '@/lib/store/store';
import { revokeAllApiTokens } from './api-tokens';

/** better-auth's name for signing in with a password. */
const PASSWORD_PROVIDER = 'credential';

const keyOf = (userId: string): { providerId: string; accountId: string } => ({
  providerId: PASSWORD_PROVIDER,
  accountId: userId,
});

/** The hash of the password that goes with an address, once any change of it that is under way has ended. */
export function passwordHashOf(store: Store, email: string): Promise<string | null> {
  const where = { providerId: PASSWORD_PROVIDER, user: { email } };
  return transactionInTurn(store, 'accounts', async (db) => (await db.account.findFirst({ where }))?.password ?? null);
}

/** It ends the account's sessions. */
export async function setPassword(tx: Transaction, userId: string, hash: string): Promise<void> {
  await tx.account.upsert({
    where: { providerId_accountId: keyOf(userId) },
    create: { ...keyOf(userId), userId, password: hash },
    update: { password: hash },
  });
  await tx.session.deleteMany({ where: { userId } });
}

/** False if the password is no longer the old one: a reset must not be undone by whoever knew that. */
export function replacePassword(store: Store, userId: string, oldHash: string, newHash: string): Promise<boolean> {
  return transactionInTurn(store, 'accounts', async (tx) => {
    if ((await tx.account.count({ where: { ...keyOf(userId), password: oldHash } })) === 0) return false;
    await setPassword(tx, userId, newHash);
    await revokeAllApiTokens(tx, userId);
    return true;
  });
}
