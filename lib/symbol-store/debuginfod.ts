import { posix } from 'node:path';
import type { Dispatcher } from 'undici';
import { messageOf } from '@/lib/base/errors';
import { formatBytes } from '@/lib/base/format';
import type { DebuginfodServer, DebuginfodSettings } from './debuginfod-settings';

/** A longer timer would overflow, and fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The debug file has the names. The executable has the layout, PLT and unwinding tables that a debug file lacks. */
export const ARTIFACTS = ['debuginfo', 'executable'] as const;

/** `source` is an absolute path, as the debug information has it. */
type Artifact = (typeof ARTIFACTS)[number] | { source: string };

/** The path came from an upload too: with `..` in it, it would lead to other routes of the server. */
function routeOf(artifact: Artifact): string {
  if (typeof artifact === 'string') return artifact;
  const parts = posix.resolve('/', artifact.source.toWellFormed()).split('/');
  return `source${parts.map(encodeURIComponent).join('/')}`;
}

/** Why a file did not come. A failure may pass, and is remembered for less long than a server's plain "no". */
export class DebuginfodMiss extends Error {
  constructor(
    message: string,
    readonly isFailure: boolean,
  ) {
    super(message);
  }
}

/** As curl reads them, and so elfutils: `all_proxy` stands in, and the scheme may be left out. */
function proxyFor(scheme: 'http' | 'https'): string | undefined {
  const names = [`${scheme}_proxy`, 'all_proxy'].flatMap((name) => [name, name.toUpperCase()]);
  const proxy = names.map((name) => process.env[name]).find(Boolean);
  return proxy && (proxy.includes('://') ? proxy : `http://${proxy}`);
}

/** Asks the configured servers for files by build id. One that fails is not asked again by the same client. */
export class DebuginfodClient {
  private readonly failures = new Map<DebuginfodServer, string>();

  constructor(
    private readonly settings: DebuginfodSettings,
    private readonly stopping?: AbortSignal,
  ) {}

  /** Gives `keep` the file from the first server that has it. Throws DebuginfodMiss if none does. */
  async fetch<T>(
    buildId: string,
    artifact: Artifact,
    keep: (chunks: AsyncIterable<Uint8Array>) => Promise<T>,
  ): Promise<T> {
    // The id came from an upload, and goes into a URL.
    if (!/^[0-9a-f]{8,128}$/.test(buildId)) throw new DebuginfodMiss('it is not a build id', false);
    const misses: DebuginfodMiss[] = [];
    for (const server of this.settings.servers) {
      const { host } = new URL(server.url);
      try {
        if (this.failures.has(server)) throw new DebuginfodMiss(this.failures.get(server)!, true);
        return await keep(this.download(server, `/buildid/${buildId}/${routeOf(artifact)}`));
      } catch (error) {
        this.stopping?.throwIfAborted();
        if (!(error instanceof DebuginfodMiss)) throw error;
        if (error.isFailure) this.failures.set(server, error.message);
        misses.push(new DebuginfodMiss(`${host} ${error.message}`, error.isFailure));
      }
    }
    throw new DebuginfodMiss(
      misses.map(({ message }) => message).join('; '),
      misses.some(({ isFailure }) => isFailure),
    );
  }

  private async *download({ url, headers }: DebuginfodServer, path: string): AsyncGenerator<Uint8Array> {
    const { EnvHttpProxyAgent, fetch } = await import('undici');
    const { timeoutSeconds, mostSeconds, mostBytes } = this.settings;
    const controller = new AbortController();
    const giveUp = (cause: string, seconds: number): NodeJS.Timeout =>
      setTimeout(() => controller.abort(new DebuginfodMiss(cause, true)), Math.min(seconds * 1000, LONGEST_TIMER_MS));
    const silence = giveUp(`timed out: it did not answer for ${timeoutSeconds} s`, timeoutSeconds);
    const deadline = giveUp(`timed out: it took more than ${mostSeconds} s`, mostSeconds);
    const stop = (): void => controller.abort();
    this.stopping?.addEventListener('abort', stop);
    const tooLarge = new DebuginfodMiss(`has it, but it is past DEBUGINFOD_MAXSIZE (${formatBytes(mostBytes)})`, false);
    let agent: Dispatcher | undefined;
    try {
      // Many proxies tunnel only to port 443. The timers above take the place of undici's own.
      const proxies = { httpProxy: proxyFor('http'), httpsProxy: proxyFor('https'), proxyTunnel: false };
      agent = new EnvHttpProxyAgent({ ...proxies, connect: { timeout: 0 } });
      const dispatcher = agent.compose(
        (dispatch) => (request, handler) => dispatch({ ...request, headersTimeout: 0, bodyTimeout: 0 }, handler),
      );
      const response = await fetch(url + path, { headers, dispatcher, signal: controller.signal });
      silence.refresh();
      if (response.status === 404) throw new DebuginfodMiss('does not have it', false);
      if (!response.ok || !response.body) throw new DebuginfodMiss(`answered ${response.status}`, true);
      if (Number(response.headers.get('content-length')) > mostBytes) throw tooLarge;
      let bytes = 0;
      for await (const chunk of response.body) {
        if ((bytes += chunk.length) > mostBytes) throw tooLarge;
        silence.refresh();
        yield chunk;
      }
    } catch (error) {
      if (error instanceof DebuginfodMiss) throw error;
      throw new DebuginfodMiss(`could not be reached (${messageOf((error as Error).cause ?? error)})`, true);
    } finally {
      clearTimeout(silence);
      clearTimeout(deadline);
      this.stopping?.removeEventListener('abort', stop);
      controller.abort();
      await agent?.destroy();
    }
  }
}
