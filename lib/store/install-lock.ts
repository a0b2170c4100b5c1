// Servers and workers share this lock, and a restore needs it alone. It ends with its process, however that ends.
import { InputError } from '@/lib/base/errors';
import { connect, type DatabaseLocation, type SqlConnection } from './database';
import { hasCode } from './files';

export interface InstallLock {
  release(): Promise<void>;
}

const MODES = {
  shared: {
    sqlite: 'BEGIN; SELECT COUNT(*) FROM sqlite_schema',
    postgresql: 'pg_try_advisory_lock_shared',
    refusal: 'A restore into this install is under way. Start again when it has finished.',
  },
  alone: {
    sqlite: 'BEGIN EXCLUSIVE',
    postgresql: 'pg_try_advisory_lock',
    refusal: 'A server, a worker or another restore is using this install. Stop it first. Nothing was restored.',
  },
};
export type LockMode = keyof typeof MODES;

const RENEW_MS = 2000;

/** An empty database serves as a file lock, which Node does not have. */
async function lockFile(path: string, mode: LockMode): Promise<InstallLock> {
  const file = await connect({ provider: 'sqlite', path });
  try {
    await file.script(`PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; ${MODES[mode].sqlite}`);
  } catch (error) {
    await file.close();
    throw hasCode(error, 'SQLITE_BUSY') ? new InputError(MODES[mode].refusal) : error;
  }
  return { release: () => file.close() };
}

async function lockedSession(location: DatabaseLocation, mode: LockMode): Promise<SqlConnection> {
  const session = await connect(location);
  const [{ taken }] = await session.query(`SELECT ${MODES[mode].postgresql}(hashtext('tickscope install')) AS taken`);
  if (taken) return session;
  await session.close();
  throw new InputError(MODES[mode].refusal);
}

export async function lockInstall(location: DatabaseLocation, mode: LockMode): Promise<InstallLock> {
  if (location.provider === 'sqlite') return lockFile(`${location.path}.lock`, mode);
  let session = await lockedSession(location, mode);
  let renewal = Promise.resolve();
  // A server outlives a restart of PostgreSQL, and its session does not.
  const renew = (): Promise<void> =>
    session.script('SELECT 1').catch(async () => void (session = await lockedSession(location, mode)));
  const timer = setInterval(() => (renewal = renewal.then(renew).catch(() => {})), RENEW_MS).unref();
  return {
    async release() {
      clearInterval(timer);
      await renewal;
      await session.close();
    },
  };
}
