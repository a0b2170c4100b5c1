// Reads a large upload while it arrives. It is only a head start: whatever goes wrong, the job reads the upload itself.
import { withLocalBlobs } from '@/lib/store/blobs';
import { numberSetting } from '@/lib/store/settings';
import type { Store } from '@/lib/store/store';
import { partsOf, type UploadRow } from '@/lib/store/uploads';
import type { OnProgress } from '@/lib/workers/protocol';
import { WorkerProcess, type WorkerKind } from '@/lib/workers/worker-process';
import type { EarlyTasks } from './early-tasks';
import type { WrittenCapture } from './job-tasks';

/** After this long without a part, a reading gives way to another upload's. */
const GIVE_WAY_MS = 30_000;
/** After this long, it gives back its memory. If the upload goes on, it begins again from the stored parts. */
const GIVE_UP_MS = 300_000;

/** One upload's worker, which is handed the stored parts in order. */
class EarlyReading {
  lastPartAt = Date.now();
  private readBytes = 0;
  private progress = Promise.resolve();
  private onBytes?: (bytes: number) => void;

  constructor(
    private readonly store: Store,
    private readonly upload: UploadRow,
    private readonly worker: WorkerProcess<EarlyTasks>,
  ) {}

  /** Once this has failed, it always does. */
  catchUp(): Promise<void> {
    this.lastPartAt = Date.now();
    this.progress = this.progress.then(() => this.readNewParts());
    this.progress.catch(() => this.stop());
    return this.progress;
  }

  async finish(folder: string, onBytes: (bytes: number) => void): Promise<WrittenCapture[]> {
    this.onBytes = onBytes;
    await this.catchUp();
    return this.worker.run('finishReading', { folder });
  }

  stop(): void {
    this.worker.stop();
  }

  private async readNewParts(): Promise<void> {
    const { store, upload, worker } = this;
    for (const part of await partsOf(store, upload.id)) {
      if (part.start !== this.readBytes) continue;
      await withLocalBlobs(store.blobs, async (pathOf) =>
        worker.run('readPart', { name: upload.name, path: await pathOf(part.contentBlob) }),
      );
      this.readBytes += part.bytes;
      this.onBytes?.(this.readBytes);
    }
  }
}

/** Each has a worker of its own, outside the pool, so that a slow sender never keeps a job waiting. */
export class EarlyReadings {
  private readonly readings = new Map<string, EarlyReading>();
  private readonly finishing = new Set<EarlyReading>();
  private readonly sweep = setInterval(() => this.dropSilent(GIVE_UP_MS), GIVE_WAY_MS).unref();
  private most = numberSetting('jobWorkers').value;

  constructor(
    private readonly store: Store,
    private readonly kind: WorkerKind,
  ) {}

  /** A part of an unfinished upload has been stored. */
  onPart(upload: UploadRow): void {
    if (!this.readings.has(upload.id)) {
      if (this.readings.size >= this.most) this.dropSilent(GIVE_WAY_MS);
      if (this.readings.size >= this.most) return;
      const worker = new WorkerProcess<EarlyTasks>(this.kind, this.store.scratch);
      this.readings.set(upload.id, new EarlyReading(this.store, upload, worker));
    }
    void this.readings.get(upload.id)!.catchUp();
  }

  /** Reads what is left of a complete upload, and writes its captures. Null if it had no head start, or that failed. */
  async finish(upload: UploadRow, folder: string, onProgress?: OnProgress): Promise<WrittenCapture[] | null> {
    const reading = this.readings.get(upload.id);
    if (!reading) return null;
    this.readings.delete(upload.id);
    this.finishing.add(reading);
    const captures = await reading.finish(folder, (bytes) => onProgress?.(bytes / upload.bytes!)).catch(() => null);
    this.finishing.delete(reading);
    reading.stop();
    return captures;
  }

  drop(uploadId: string): void {
    this.readings.get(uploadId)?.stop();
    this.readings.delete(uploadId);
  }

  stop(): void {
    this.most = 0;
    clearInterval(this.sweep);
    for (const reading of [...this.readings.values(), ...this.finishing]) reading.stop();
  }

  private dropSilent(silentMs: number): void {
    for (const [id, { lastPartAt }] of this.readings) if (Date.now() - lastPartAt > silentMs) this.drop(id);
  }
}
