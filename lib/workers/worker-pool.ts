import type { OnProgress, TaskSet } from './protocol';
import { WorkerProcess, type WorkerKind } from './worker-process';

/** A worker that has grown past this is replaced, which is the only sure way to give its memory back. */
const RETIRE_BYTES = 512 * 2 ** 20;

/** Runs tasks on up to `size` workers, and keeps one started so that no upload waits for Node to load. */
export class WorkerPool<T extends TaskSet> {
  private idle: WorkerProcess<T>[] = [];
  private readonly busy = new Set<WorkerProcess<T>>();
  private readonly waiting: (() => void)[] = [];
  private isStopped = false;

  constructor(
    private readonly kind: WorkerKind,
    private readonly size: number,
    private readonly scratch: string,
  ) {}

  warm(): void {
    this.idle = this.idle.filter((worker) => worker.isAlive);
    if (this.idle.length === 0 && !this.isStopped) this.idle.push(new WorkerProcess(this.kind, this.scratch));
  }

  async run<Name extends keyof T & string>(
    name: Name,
    input: Parameters<T[Name]>[0],
    onProgress?: OnProgress,
  ): Promise<Awaited<ReturnType<T[Name]>>> {
    while (this.busy.size >= this.size) await new Promise<void>((resolve) => this.waiting.push(resolve));
    this.warm();
    const worker = this.idle.pop();
    try {
      if (!worker) throw new Error('The server is stopping.');
      this.busy.add(worker);
      return await worker.run(name, input, onProgress);
    } finally {
      if (worker) this.takeBack(worker);
      this.waiting.shift()?.();
    }
  }

  stop(): void {
    this.isStopped = true;
    for (const worker of [...this.idle.splice(0), ...this.busy]) worker.stop();
  }

  private takeBack(worker: WorkerProcess<T>): void {
    this.busy.delete(worker);
    if (worker.residentBytes > RETIRE_BYTES) worker.stop();
    if (worker.isAlive) this.idle.push(worker);
    this.warm();
  }
}
