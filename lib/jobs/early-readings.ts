// Reads a large upload while it arrives. It is only a head start: whatever goes wrong, the job reads the upload itself.
import { withLocalBlobs } from '@/lib/store/blobs';
import { numberSetting } from '@/lib/store/settings';
import type { Store } from '@/lib/store/store';
import { partsOf, type UploadRow } from '@/lib/store/uploads';
import { WorkerProcess, type WorkerKind } from '@/lib/workers/worker-process';
import type { EarlyTasks } from './early-tasks';
import type { NameInput, Naming, WrittenCapture } from './job-tasks';

/** After this long without a part, a reading gives way to another upload's. */
const GIVE_WAY_MS = 30_000;
/** After this long, it gives back its memory. If the upload goes on, it begins again from the stored parts. */
const GIVE_UP_MS = 300_000;

/** One upload's worker, which is handed the stored parts in order. */
export class EarlyReading {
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

  /** Reads what is left of a complete upload, and writes its captures. Null if that fails. */
  finish(folder: string, onBytes: (bytes: number) => void): Promise<WrittenCapture[] | null> {
    this.onBytes = onBytes;
    return this.orNull(this.catchUp().then(() => this.worker.run('finishReading', { folder })));
  }

  /** Names one of those captures, which the worker still holds. Null if that fails. */
  name(input: NameInput): Promise<Naming | null> {
    return this.orNull(this.worker.run('name', input));
  }

  stop(): void {
    this.worker.stop();
  }

  private orNull<Result>(work: Promise<Result>): Promise<Result | null> {
    return work.catch(() => {
      this.stop();
      return null;
    });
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

  /** Lends `use` the reading of a complete upload, if it has one, and then ends that. */
  async lend<Result>(uploadId: string, use: (reading?: EarlyReading) => Promise<Result>): Promise<Result> {
    const reading = this.readings.get(uploadId);
    if (!reading) return use();
    this.readings.delete(uploadId);
    this.finishing.add(reading);
    try {
      return await use(reading);
    } finally {
      this.finishing.delete(reading);
      reading.stop();
    }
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
