import { constants, copyFile, link, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf } from '@/lib/base/errors';

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as { code?: string } | null)?.code ?? '');
}

/** A failure to reach a host that has several addresses has no message of its own. */
export function causeOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}

export async function syncPath(path: string): Promise<void> {
  const file = await open(path, 'r');
  try {
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Gives a file a second name. It is copied only where it cannot be linked. */
export async function linkOrCopy(from: string, to: string): Promise<void> {
  await mkdir(dirname(to), { recursive: true, mode: 0o700 });
  await link(from, to).catch(async () => {
    await copyFile(from, to, constants.COPYFILE_EXCL);
    await syncPath(to);
  });
}

export function isProcessAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}

/** Whether the file system, SQLite or PostgreSQL failed for want of space. */
export function isDiskFull(error: unknown): boolean {
  return (
    hasCode(error, 'ENOSPC', 'EDQUOT', 'EFBIG', 'SQLITE_FULL', '53100') ||
    (error instanceof Error && /SQLITE_FULL|database or disk is full|No space left on device/i.test(error.message))
  );
}

export const DISK_FULL = 'The server’s disk is full. Stored reports are unharmed. Free some space, then try again.';
