// Several databases can reach one blob store: a second install, a copy, or the wrong one. Each removes only the blobs
// that it wrote. A copy has all of the original's rows, so a database is known by what copying does not carry along.
import { lstat, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Database, DatabaseLocation } from './database';

/** `blobFolder` is null for a bucket. */
export async function identityOf(location: DatabaseLocation, db: Database, blobFolder: string | null): Promise<string> {
  if (location.provider === 'postgresql') {
    const [{ id }] = await db.$queryRaw<{ id: string }[]>`SELECT system_identifier || '/' || oid AS id
      FROM pg_control_system(), pg_database WHERE datname = current_database()`;
    // A server made from a snapshot has the same ids, and another address.
    const { default: pg } = await import('pg');
    const { host, port } = new pg.Client(location.url);
    return `postgresql ${host}:${port} ${id}`;
  }
  const blobs = blobFolder && (await lstat(blobFolder));
  // A copy of such a directory has its own blobs.
  if (blobs && blobs.isDirectory() && blobs.dev === (await stat(dirname(location.path))).dev) return 'this directory';
  const { ino, birthtimeNs } = await stat(location.path, { bigint: true });
  return `sqlite ${ino} ${birthtimeNs}`;
}
