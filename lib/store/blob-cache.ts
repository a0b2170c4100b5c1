import { randomUUID } from 'node:crypto';
import { mkdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { LocalBlob } from './blobs';

interface Entry {
  path: string;
  filled: Promise<void>;
  bytes: number;
  users: number;
  isUnwanted: boolean;
}

/** Local copies of remote blobs. Past `mostBytes`, those unused for longest go; one in use always stays. */
export class BlobCache {
  /** Least recently used first. */
  private readonly entries = new Map<string, Entry>();

  constructor(
    private readonly folder: string,
    private readonly mostBytes: number,
  ) {}

  /** `fill` writes the file if there is no copy yet. */
  async checkOut(key: string, fill: (path: string) => Promise<void>): Promise<LocalBlob> {
    const entry = this.entries.get(key) ?? this.newEntry(fill);
    this.entries.delete(key);
    this.entries.set(key, entry);
    entry.users++;
    const release = (isDamaged = false): void => {
      entry.isUnwanted ||= isDamaged;
      entry.users--;
      this.trim();
    };
    try {
      await entry.filled;
    } catch (error) {
      this.drop(key, entry);
      throw error;
    }
    this.trim();
    return { path: entry.path, release };
  }

  remove(key: string): void {
    const entry = this.entries.get(key);
    if (entry) entry.isUnwanted = true;
    this.trim();
  }

  private newEntry(fill: (path: string) => Promise<void>): Entry {
    const path = join(this.folder, randomUUID());
    const filled: Promise<void> = mkdir(this.folder, { recursive: true }).then(async () => {
      await fill(path);
      entry.bytes = (await stat(path)).size;
    });
    const entry: Entry = { path, filled, bytes: 0, users: 0, isUnwanted: false };
    return entry;
  }

  private trim(): void {
    let bytes = 0;
    for (const entry of this.entries.values()) bytes += entry.bytes;
    for (const [key, entry] of this.entries) {
      if (entry.users > 0 || (bytes <= this.mostBytes && !entry.isUnwanted)) continue;
      bytes -= entry.bytes;
      this.drop(key, entry);
    }
  }

  private drop(key: string, entry: Entry): void {
    if (this.entries.get(key) === entry) this.entries.delete(key);
    rm(entry.path, { force: true }).catch(() => {});
  }
}
