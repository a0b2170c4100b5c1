import type { Database } from '@/lib/store/database';
import { hashToken } from './secrets';
import { MINUTE_MS } from './time';

const WINDOW_MS = 5 * MINUTE_MS;

/**
 * Narrowest first. A guess stops counting at the first limit that it passes, so one client cannot use up an account's
 * allowance and lock its user out.
 */
function limitsOf(email: string, address: string): { key: string; most: number }[] {
  return [
    { key: hashToken(`account ${email} from ${address}`), most: 5 },
    { key: hashToken(`from ${address}`), most: 30 },
    { key: hashToken(`account ${email}`), most: 50 },
  ];
}

/**
 * Counts a guess before it is checked, so that guesses sent all at once count too. The counts are rows, which every
 * server sees. Gives the seconds to wait, or 0 when the guess may go ahead.
 */
export async function countGuess(db: Database, email: string, address: string): Promise<number> {
  await db.signInAttempts.deleteMany({ where: { resetsAt: { lte: new Date() } } });
  for (const { key, most } of limitsOf(email, address)) {
    const { count, resetsAt } = await db.signInAttempts.upsert({
      where: { key },
      create: { key, count: 1, resetsAt: new Date(Date.now() + WINDOW_MS) },
      update: { count: { increment: 1 } },
    });
    if (count > most) return Math.max(1, Math.ceil((resetsAt.getTime() - Date.now()) / 1000));
  }
  return 0;
}

/** The right password is no guess. */
export async function forgiveGuess(db: Database, email: string, address: string): Promise<void> {
  const [own, ...shared] = limitsOf(email, address).map(({ key }) => key);
  await db.signInAttempts.deleteMany({ where: { key: own } });
  await db.signInAttempts.updateMany({ where: { key: { in: shared } }, data: { count: { decrement: 1 } } });
}
