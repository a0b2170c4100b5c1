// PostgreSQL runs transactions side by side. SQLite's take turns anyway, so there these locks are nothing.
import type { Transaction } from './database';
import type { Store } from './store';

type LockName = 'accounts' | 'symbols' | 'terms';

/** A transaction that runs only while no other holds this lock. */
export function transactionInTurn<T>(
  { db, location }: Store,
  name: LockName,
  change: (tx: Transaction) => Promise<T>,
): Promise<T> {
  const inTurn = async (tx: Transaction): Promise<T> => {
    if (location.provider === 'postgresql')
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${keyOf(name)}))`;
    return change(tx);
  };
  return db.$transaction(inTurn, { timeout: 120_000 });
}

/** Keeps any `transactionInTurn` of that name out until this transaction ends. Many may do so at once. */
export async function holdShared({ location }: Store, tx: Transaction, name: LockName): Promise<void> {
  if (location.provider === 'postgresql')
    await tx.$executeRaw`SELECT pg_advisory_xact_lock_shared(hashtext(${keyOf(name)}))`;
}

function keyOf(name: LockName): string {
  return `tickscope ${name}`;
}
