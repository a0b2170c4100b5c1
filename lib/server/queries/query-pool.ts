import { WorkerProcess, type WorkerKind } from '@/lib/workers/worker-process';
import type { Answer, QueryTasks, Task } from './query-tasks';

const QUERY_WORKER: WorkerKind = {
  script: 'query-worker.js',
  work: 'The query',
  memory: 'queryMemoryBytes',
  time: 'querySeconds',
};

/** A query that nobody waits for may run on this long. Stopping it costs its worker's whole cache. */
const ABANDONED_GRACE_MS = 5000;

export interface Query extends Task {
  /** Its report takes so long to load that it is better to wait for the worker that holds it. */
  isLarge: boolean;
  signal: AbortSignal;
}

interface Waiting extends Query {
  resolve(answer: Answer | null): void;
  reject(error: unknown): void;
}

interface Slot {
  worker: WorkerProcess<QueryTasks> | null;
  isBusy: boolean;
  /** The paths of its reports, and its lists of symbol files as JSON. */
  held: Set<string>;
}

/** Gives each query to the worker that already holds its report, or else to any that is free. */
export class QueryPool {
  private readonly slots: Slot[];
  private readonly waiting = new Set<Waiting>();

  constructor(
    size: number,
    private readonly scratch: string,
  ) {
    this.slots = Array.from({ length: Math.max(1, size) }, () => ({ worker: null, isBusy: false, held: new Set() }));
    for (const slot of this.slots) this.workerOf(slot);
  }

  run(query: Query): Promise<Answer | null> {
    return new Promise((resolve, reject) => {
      query.signal.throwIfAborted();
      const waiting = { ...query, resolve, reject };
      query.signal.addEventListener('abort', () => this.waiting.delete(waiting) && reject(query.signal.reason));
      this.waiting.add(waiting);
      this.dispatch();
    });
  }

  stop(): void {
    this.waiting.clear();
    for (const slot of this.slots.splice(0)) slot.worker?.stop();
  }

  private workerOf(slot: Slot): WorkerProcess<QueryTasks> {
    if (!slot.worker?.isAlive) {
      slot.worker = new WorkerProcess(QUERY_WORKER, this.scratch);
      slot.held.clear();
    }
    return slot.worker;
  }

  private dispatch(): void {
    for (const query of this.waiting) {
      const free = this.slots.filter((slot) => !slot.isBusy).sort((a, b) => a.held.size - b.held.size);
      if (free.length === 0) return;
      const [{ path, symbols }] = query.subjects;
      const holdersOf = (key: string): Slot[] =>
        this.slots.filter((slot) => slot.worker?.isAlive && slot.held.has(key));
      // Parsing symbol files can take as long as loading a large report.
      const withSymbols = symbols ? holdersOf(JSON.stringify(symbols)) : [];
      const holders = withSymbols.length > 0 ? withSymbols : holdersOf(path);
      const waits = withSymbols.length > 0 || (query.isLarge && holders.length > 0);
      const slot = free.find((each) => holders.includes(each)) ?? (waits ? null : free[0]);
      if (!slot) continue;
      this.waiting.delete(query);
      this.runOn(slot, query).then(query.resolve, query.reject);
    }
  }

  private async runOn(slot: Slot, { question, subjects, answerPath, signal }: Query): Promise<Answer | null> {
    const worker = this.workerOf(slot);
    slot.isBusy = true;
    slot.held.add(subjects[0].path);
    if (subjects[0].symbols) slot.held.add(JSON.stringify(subjects[0].symbols));
    let timer: NodeJS.Timeout | undefined;
    const abandon = (): void => void (timer = setTimeout(() => worker.stop(signal.reason), ABANDONED_GRACE_MS));
    signal.addEventListener('abort', abandon);
    try {
      const { answer, held } = await worker.run('answer', { question, subjects, answerPath });
      slot.held = new Set(held);
      return answer;
    } finally {
      signal.removeEventListener('abort', abandon);
      clearTimeout(timer);
      slot.isBusy = false;
      this.dispatch();
    }
  }
}
