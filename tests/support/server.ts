import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { projectRoot } from './shared';

export type Environment = Record<string, string>;

const bin = join(projectRoot, 'bin/tickscope.js');
export const LAUNCHER = [process.execPath, bin];

/** A developer's own settings must never point a test at a real database or bucket. */
function environment(env: Environment = {}) {
  const isSetting = /^(TICKSCOPE_|DATABASE_URL$|AWS_|DEBUGINFOD_|(https?|all|no)_proxy$)/i;
  const inherited = Object.entries(process.env).filter(([name]) => !isSetting.test(name));
  const noCloud = { AWS_EC2_METADATA_DISABLED: 'true', AWS_SHARED_CREDENTIALS_FILE: devNull, AWS_CONFIG_FILE: devNull };
  return { ...Object.fromEntries(inherited), ...noCloud, ...env } as unknown as NodeJS.ProcessEnv;
}

export const temporaryFolder = () => mkdtempSync(join(tmpdir(), 'tickscope-test-'));

/** Runs the bundled command line to its end. Rejects, with `code` and `stderr`, unless it exits 0. */
export function tickscope(args: string[], env?: Environment) {
  return promisify(execFile)(process.execPath, [bin, ...args], { env: environment(env), maxBuffer: 2 ** 28 });
}

/** Resolves to the first truthy value that `probe` gives. */
export async function until<T>(
  probe: () => T | Promise<T>,
  what = 'the condition',
  everyMs = 25,
): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 100_000; Date.now() < deadline; await sleep(everyMs)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

/** Empty once the process has ended. Linux only. */
export function commandLineOf(pid: number) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

/** A long-running `tickscope` command.  */
export class TickscopeProcess {
  readonly child: ChildProcess;
  /** Standard output, and the log. */
  output = '';
  log = '';
  private readonly closed: Promise<unknown[]>;

  constructor(args: string[], env?: Environment, launcher = LAUNCHER) {
    const [command, ...rest] = [...launcher, ...args];
    this.child = spawn(command, rest, { env: environment(env), stdio: ['ignore', 'pipe', 'pipe'] });
    this.child.stdout!.on('data', (text) => (this.output += text));
    this.child.stderr!.on('data', (text) => (this.log += text));
    this.closed = once(this.child, 'close');
    const killWithTests = () => this.child.kill('SIGKILL');
    process.setMaxListeners(0).once('exit', killWithTests);
    void this.closed.then(() => process.off('exit', killWithTests));
  }

  /** Waits until the output or the log matches. */
  said(pattern: RegExp) {
    return until(() => {
      const match = pattern.exec(this.output) ?? pattern.exec(this.log);
      if (!match && this.child.exitCode !== null) throw new Error(`tickscope ended early:\n${this.log}`);
      return match;
    }, String(pattern));
  }

  /** The ids of its worker processes that run this script. Linux only. */
  workers(script: 'job-worker' | 'early-worker' | 'query-worker') {
    const { pid } = this.child;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
    return children.filter((child) => commandLineOf(Number(child)).includes(script)).map(Number);
  }

  /** Resolves to the exit code. */
  async kill(signal: NodeJS.Signals = 'SIGKILL') {
    this.child.kill(signal);
    return (await this.closed)[0] as number | null;
  }
}

export interface ServerOptions {
  /** An existing data directory, which is then not removed. */
  data?: string;
  env?: Environment;
  port?: number;
  /** Null for a server that has no owner yet. */
  token?: string | null;
  /** The command that stands for `tickscope`. */
  launcher?: string[];
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;

/** The real server, from the bundle in dist, on a free port and an empty data directory. */
export async function startServer(options: ServerOptions = {}) {
  const { data = temporaryFolder(), env, port = 0, launcher } = options;
  const running = new TickscopeProcess(['serve', '--port', String(port), '--data', data], env, launcher);
  const [, url] = await running.said(/serving at (\S+)\s/);
  const token =
    options.token === undefined ? (await tickscope(['token', '--data', data], env)).stdout.trim() : options.token;

  /** As the owner, unless `headers` has another Authorization. */
  const request = (path: string, { json, ...init }: RequestInit & { json?: unknown } = {}) => {
    const headers = new Headers(init.headers);
    if (token && !headers.has('Authorization')) headers.set('Authorization', `Bearer ${token}`);
    if (json !== undefined) headers.set('Content-Type', 'application/json');
    const body = json === undefined ? init.body : JSON.stringify(json);
    const method = init.method ?? (body === undefined ? 'GET' : 'POST');
    return fetch(new URL(path, url), {
      redirect: 'manual',
      duplex: 'half',
      ...init,
      method,
      headers,
      body,
    } as RequestInit);
  };

  /** The answer's JSON. Rejects unless the status is 2xx. */
  const json = async (...args: Parameters<typeof request>): Promise<any> => {
    const response = await request(...args);
    const text = await response.text();
    if (!response.ok) throw new Error(`${args[0]} answered ${response.status}: ${text}`);
    return text ? JSON.parse(text) : null;
  };

  /** Sends a file, given by path or content, and resolves to the report's id without waiting for it. */
  const send = async (file: string | Uint8Array, name = typeof file === 'string' ? basename(file) : 'upload') => {
    const body = (typeof file === 'string' ? readFileSync(file) : file) as BodyInit;
    return (await json(`/api/v1/reports?name=${encodeURIComponent(name)}`, { body })).id as string;
  };

  /** The report's state, once it is ready or has failed. */
  const settled = (id: string, everyMs?: number) =>
    until(
      async () => {
        const state = await json(`/api/v1/reports/${id}`);
        return ['ready', 'failed'].includes(state.status) ? state : null;
      },
      `report ${id}`,
      everyMs,
    );

  return {
    url,
    data,
    token: token ?? '',
    process: running,
    request,
    json,
    send,
    settled,
    /** Sends a file, and resolves to its report's id when that is ready. */
    async upload(...args: Parameters<typeof send>) {
      const state = await settled(await send(...args));
      if (state.status !== 'ready') throw new Error(`The report failed: ${state.error}`);
      return state.id as string;
    },
    async stop() {
      await running.kill();
      if (!options.data) rmSync(data, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
