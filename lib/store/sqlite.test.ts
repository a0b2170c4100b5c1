import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { temporaryFolder } from '@/tests/support/server';
import { PrismaClient } from './generated/sqlite/client';
import { openSqlite, sqliteAdapter } from './sqlite';

let folder: string;
let db: PrismaClient;
/** Stands for another process. */
let other: ReturnType<typeof openSqlite>;

beforeEach(() => {
  folder = temporaryFolder();
  other = openSqlite(join(folder, 'test.db'));
  other.exec('PRAGMA journal_mode = WAL; CREATE TABLE "TeamSetting" ("key" TEXT PRIMARY KEY, "value" TEXT)');
  db = new PrismaClient({ adapter: sqliteAdapter(join(folder, 'test.db'), 50) });
});
afterEach(async () => {
  await db.$disconnect();
  rmSync(folder, { recursive: true });
});

const write = (to: Pick<PrismaClient, 'teamSetting'>, key: string) =>
  to.teamSetting.createMany({ data: { key, value: '' } });
const committed = () => other.prepare('SELECT "key" FROM "TeamSetting" ORDER BY 1').pluck().all();

it.each([
  ['a write', () => db.$executeRaw`DELETE FROM "TeamSetting"`],
  ['a transaction', () => db.$transaction((tx) => write(tx, 'refused'))],
])('keeps what is written after %s has found the database locked', async (_, attempt) => {
  other.exec('BEGIN IMMEDIATE');
  await expect(attempt()).rejects.toThrow();
  other.exec('COMMIT');
  await db.$executeRaw`INSERT INTO "TeamSetting" VALUES ('alone', '')`;
  expect(committed()).toEqual(['alone']);
  await db.$transaction((tx) => write(tx, 'inside'));
  expect(committed()).toEqual(['alone', 'inside']);
});

it('takes the lock for writing as a transaction begins', async () => {
  other.exec('PRAGMA busy_timeout = 0');
  await db.$transaction(async () => expect(() => other.exec('BEGIN IMMEDIATE')).toThrow('locked'));
});

it.each([
  ['queries', (key: string) => write(db, key)],
  ['transactions', (key: string) => db.$transaction((tx) => write(tx, key))],
])('lets the process do other work during a long loop of %s', async (_, step) => {
  await step('first');
  let hasRun = false;
  setImmediate(() => (hasRun = true));
  for (const key of ['a', 'b', 'c']) await step(key);
  expect(hasRun).toBe(true);
});

it('keeps a query from outside out of a transaction that is rolled back', async () => {
  let outside: Promise<unknown> | undefined;
  const failing = db.$transaction(async (tx) => {
    await write(tx, 'inside');
    outside = db.$executeRaw`INSERT INTO "TeamSetting" VALUES ('outside', '')`.then();
    await sleep(50);
    throw new Error('Changed its mind.');
  });
  await expect(failing).rejects.toThrow('Changed its mind.');
  await outside;
  expect(committed()).toEqual(['outside']);
});

it('stores nothing of a transaction that goes on after a failed statement', async () => {
  const careless = db.$transaction(async (tx) => {
    await write(tx, 'before');
    await write(tx, 'before').catch(() => {});
    await write(tx, 'after').catch(() => {});
  });
  await expect(careless).rejects.toThrow();
  await write(db, 'later');
  expect(committed()).toEqual(['later']);
});

it.skipIf(process.platform !== 'linux')('opens no more files for more transactions', async () => {
  const openFiles = () => readdirSync('/proc/self/fd').length;
  await db.$transaction((tx) => write(tx, 'first'));
  const before = openFiles();
  for (let count = 0; count < 100; count++) await db.$transaction((tx) => write(tx, `key${count}`));
  expect(openFiles()).toBeLessThanOrEqual(before);
});
