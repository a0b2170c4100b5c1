import { fork, type ChildProcess } from 'node:child_process';
import { setPriority } from 'node:os';
import { join } from 'node:path';
import { isAllocationFailure } from '@/lib/base/errors';
import { formatBytes } from '@/lib/base/format';
import { packageRoot } from '@/lib/store/package-root';
import { numberSetting, type SettingName } from '@/lib/store/settings';
import { PAST_MEMORY_CAP, receivedError, type OnProgress, type Reply, type Request, type TaskSet } from './protocol';

export interface WorkerKind {
  /** Its bundle in dist. */
  script: string;
  /** Begins a sentence, such as "The analysis". */
  work: string;
  memory: SettingName;
  time: SettingName;
  /** As for `nice`. */
  niceness?: number;
  v8Flags?: string[];
}

/** A task went past a cap or crashed its process, as it would again. The message is for the user. */
export class WorkerError extends Error {
  override name = 'WorkerError';
}

interface Running {
  resolve(result: unknown): void;
  reject(error: Error): void;
  onProgress?: OnProgress;
}

/** Workers parse untrusted bytes, so they are not given the database's or the bucket's credentials. */
function workerEnvironment(scratch: string): NodeJS.ProcessEnv {
  const passed = Object.entries(process.env).filter(([name]) => /^(TICKSCOPE_(MAX|QUERY)_|NODE_|PATH$|TZ$)/.test(name));
  return { ...Object.fromEntries(passed), TMPDIR: scratch } as unknown as NodeJS.ProcessEnv;
}

/** A child process that runs one task at a time, under a memory and a time cap. */
export class WorkerProcess<T extends TaskSet> {
  isAlive = true;
  /** As of the end of its last task. */
  residentBytes = 0;
  private readonly child: ChildProcess;
  private running: Running | null = null;

  constructor(
    private readonly kind: WorkerKind,
    scratch: string,
  ) {
    const capBytes = numberSetting(kind.memory).value;
    this.child = fork(join(packageRoot, 'dist', kind.script), [String(capBytes)], {
      serialization: 'advanced',
      execArgv: [`--max-old-space-size=${Math.ceil(capBytes / 2 ** 20) + 256}`, ...(kind.v8Flags ?? [])],
      env: workerEnvironment(scratch),
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    if (kind.niceness) lowerPriority(this.child, kind.niceness);
    let lastWords = '';
    this.child.stderr?.on('data', (text) => (lastWords = `${lastWords}${text}`.slice(-8192)));
    this.child.on('message', (reply: Reply) => this.receive(reply));
    this.child.on('exit', () => (this.isAlive = false));
    this.child.on('close', (code, signal) => this.stop(this.causeOfDeath(signal ?? `exit code ${code}`, lastWords)));
    this.child.on('error', (error) => this.child.pid === undefined && this.stop(error));
  }

  async run<Name extends keyof T & string>(
    name: Name,
    input: Parameters<T[Name]>[0],
    onProgress?: OnProgress,
  ): Promise<Awaited<ReturnType<T[Name]>>> {
    if (!this.isAlive) throw new Error('The worker has ended.');
    const { value: seconds, variable } = numberSetting(this.kind.time);
    const tooSlow = `${this.kind.work} was stopped at its time limit of ${seconds} s. ${variable} raises it.`;
    const timer = setTimeout(() => this.stop(new WorkerError(tooSlow)), Math.min(seconds * 1000, 2 ** 31 - 1));
    try {
      return (await new Promise((resolve, reject) => {
        this.running = { resolve, reject, onProgress };
        this.child.send({ name, input } satisfies Request);
      })) as Awaited<ReturnType<T[Name]>>;
    } finally {
      clearTimeout(timer);
      this.running = null;
    }
  }

  stop(reason: Error = new Error('The server is stopping.')): void {
    this.isAlive = false;
    this.child.kill('SIGKILL');
    this.running?.reject(reason);
  }

  private receive(reply: Reply): void {
    if ('progress' in reply) return this.running?.onProgress?.(reply.progress);
    this.residentBytes = reply.residentBytes;
    if ('result' in reply) return this.running?.resolve(reply.result);
    if (isAllocationFailure(reply.error.message)) return this.stop(this.outOfMemory());
    this.running?.reject(receivedError(reply.error));
  }

  private outOfMemory(): WorkerError {
    const { value, variable } = numberSetting(this.kind.memory);
    return new WorkerError(`${this.kind.work} ran out of memory (limit ${formatBytes(value)}). ${variable} raises it.`);
  }

  private causeOfDeath(ending: string, lastWords: string): WorkerError {
    if (lastWords.includes(PAST_MEMORY_CAP) || /out of memory/i.test(lastWords)) return this.outOfMemory();
    const hint = ending === 'SIGKILL' ? ' The machine may have run out of memory.' : '';
    return new WorkerError(`${this.kind.work} ended unexpectedly (${ending}).${hint}`, { cause: new Error(lastWords) });
  }
}

function lowerPriority(child: ChildProcess, niceness: number): void {
  try {
    if (child.pid) setPriority(child.pid, niceness);
  } catch {
    // The server itself is nicer than that already.
  }
}
