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
  private readonly entries = new Map<string, Entry>();
  private bytes = 0;
  /** Of the entries that nobody uses, which are the only ones that may go. Least recently used first. */
  private readonly unused = new Map<string, Entry>();

  constructor(
    private readonly folder: string,
    private readonly mostBytes: number,
  ) {}

  /** `fill` writes the file if there is no copy yet. */
  async checkOut(key: string, fill: (path: string) => Promise<void>): Promise<LocalBlob> {
    const entry = this.entries.get(key) ?? this.newEntry(fill);
    this.entries.set(key, entry);
    this.unused.delete(key);
    entry.users++;
    const release = (isDamaged = false): void => {
      entry.isUnwanted ||= isDamaged;
      if (--entry.users > 0) return;
      if (entry.isUnwanted) this.drop(key, entry);
      else this.unused.set(key, entry);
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
    if (entry?.users === 0) this.drop(key, entry);
  }

  private newEntry(fill: (path: string) => Promise<void>): Entry {
    const path = join(this.folder, randomUUID());
    const filled: Promise<void> = mkdir(this.folder, { recursive: true }).then(async () => {
      await fill(path);
      entry.bytes = (await stat(path)).size;
      this.bytes += entry.bytes;
    });
    const entry: Entry = { path, filled, bytes: 0, users: 0, isUnwanted: false };
    return entry;
  }

  private trim(): void {
    for (const [key, entry] of this.unused) {
      if (this.bytes <= this.mostBytes) return;
      this.drop(key, entry);
    }
  }

  private drop(key: string, entry: Entry): void {
    if (this.entries.get(key) !== entry) return;
    this.entries.delete(key);
    this.unused.delete(key);
    this.bytes -= entry.bytes;
    rm(entry.path, { force: true }).catch(() => {});
  }
}
