import { messageOf } from '@/lib/base/errors';
import { formatBytes } from '@/lib/base/format';
import { wholeNumberSetting } from '@/lib/base/limits';

export interface DebuginfodSettings {
  servers: string[];
  /** How long a server may stay silent. */
  timeoutSeconds: number;
  /** How long one download may take. */
  mostSeconds: number;
  mostBytes: number;
}

/** The debug file has the names. The executable has the layout, PLT and unwinding tables that a debug file lacks. */
export const ARTIFACTS = ['debuginfo', 'executable'] as const;

/** Why a file did not come. A failure may pass, and is remembered for less long than a server's plain "no". */
export class DebuginfodMiss extends Error {
  constructor(
    message: string,
    readonly isFailure: boolean,
  ) {
    super(message);
  }
}

/** Null unless DEBUGINFOD_URLS is set. The variables are those of elfutils' own client. */
export function debuginfodSettings(): DebuginfodSettings | null {
  const servers = (process.env.DEBUGINFOD_URLS ?? '')
    .split(/\s+/)
    .filter((url) => /^https?:\/\//.test(url) && URL.canParse(url));
  if (servers.length === 0) return null;
  return {
    servers: servers.map((url) => url.replace(/\/+(buildid\/?)?$/, '')),
    timeoutSeconds: wholeNumberSetting('DEBUGINFOD_TIMEOUT', 0) || 30,
    mostSeconds: wholeNumberSetting('DEBUGINFOD_MAXTIME', 0) || 600,
    mostBytes: wholeNumberSetting('DEBUGINFOD_MAXSIZE', 0) || 2 * 2 ** 30,
  };
}

/** Asks the configured servers for files by build id. One that fails is not asked again by the same client. */
export class DebuginfodClient {
  private readonly failures = new Map<string, string>();

  constructor(
    private readonly settings: DebuginfodSettings,
    private readonly stopping?: AbortSignal,
  ) {}

  /** Gives `keep` the file from the first server that has it. Throws DebuginfodMiss if none does. */
  async fetch<T>(
    buildId: string,
    artifact: (typeof ARTIFACTS)[number],
    keep: (chunks: AsyncIterable<Uint8Array>) => Promise<T>,
  ): Promise<T> {
    // The id came from an upload, and goes into a URL.
    if (!/^[0-9a-f]{8,128}$/.test(buildId)) throw new DebuginfodMiss('it is not a build id', false);
    const misses: DebuginfodMiss[] = [];
    for (const server of this.settings.servers) {
      const { host } = new URL(server);
      try {
        if (this.failures.has(server)) throw new DebuginfodMiss(this.failures.get(server)!, true);
        return await keep(this.download(`${server}/buildid/${buildId}/${artifact}`));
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

  private async *download(url: string): AsyncGenerator<Uint8Array> {
    const { timeoutSeconds, mostSeconds, mostBytes } = this.settings;
    const controller = new AbortController();
    const giveUp = (cause: string, seconds: number): NodeJS.Timeout =>
      setTimeout(() => controller.abort(new DebuginfodMiss(cause, true)), seconds * 1000);
    const silence = giveUp(`did not answer for ${timeoutSeconds} s`, timeoutSeconds);
    const deadline = giveUp(`took more than ${mostSeconds} s`, mostSeconds);
    const stop = (): void => controller.abort();
    this.stopping?.addEventListener('abort', stop);
    const tooLarge = new DebuginfodMiss(`has it, but it is past DEBUGINFOD_MAXSIZE (${formatBytes(mostBytes)})`, false);
    try {
      const response = await fetch(url, { signal: controller.signal });
      if (response.status === 404) throw new DebuginfodMiss('does not have it', false);
      if (!response.ok || !response.body) throw new DebuginfodMiss(`answered ${response.status}`, true);
      if (Number(response.headers.get('content-length')) > mostBytes) throw tooLarge;
      let bytes = 0;
      for await (const chunk of response.body as unknown as AsyncIterable<Uint8Array>) {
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
    }
  }
}
