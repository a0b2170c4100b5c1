import { LRUCache } from 'lru-cache';
import { buffer } from 'node:stream/consumers';
import { LARGEST_SOURCE } from '@/lib/profile/symbol-file';
import { judgeSource, type NoSource, type SourceText, type WantedSource } from '@/lib/symbols/source/source-text';
import { DebuginfodClient, DebuginfodMiss } from './debuginfod';
import { debuginfodSettings, type DebuginfodSettings } from './debuginfod-settings';

const MISS_KEPT_MS = 10 * 60_000;

/** Null while debuginfod is off. */
export function newSourceFetcher(): SourceFetcher | null {
  const settings = debuginfodSettings();
  return settings && new SourceFetcher(settings);
}

/** Asks debuginfod for source files as they are looked at. They are small, so they are kept only in memory. */
export class SourceFetcher {
  private readonly fetched = new LRUCache<string, Buffer | DebuginfodMiss, { buildId: string; path: string }>({
    maxSize: 4 * LARGEST_SOURCE,
    sizeCalculation: (held, key) => (held instanceof DebuginfodMiss ? 0 : held.length) + key.length + 1024,
    ignoreFetchAbort: true,
    fetchMethod: async (_key, _stale, { context: { buildId, path }, options }) => {
      try {
        return await this.newClient().fetch(buildId, { source: path }, buffer);
      } catch (error) {
        if (!(error instanceof DebuginfodMiss)) throw error;
        options.ttl = MISS_KEPT_MS;
        return error;
      }
    },
  });

  constructor(private readonly settings: DebuginfodSettings) {}

  /** `supplied` itself, unless it is missing and debuginfod can be asked, which takes a build id and an absolute path. */
  async complete(wanted: WantedSource, supplied: SourceText | NoSource): Promise<SourceText | NoSource> {
    const { buildId, path } = wanted;
    if ('lines' in supplied || !buildId || !path.startsWith('/')) return supplied;
    const held = await this.fetched.forceFetch(buildId + path, { context: { buildId, path } });
    const fetched =
      held instanceof DebuginfodMiss
        ? { missing: `debuginfod gave nothing (${held.message}).` }
        : judgeSource(wanted, 'debuginfod’s copy', held);
    return 'lines' in fetched ? fetched : { missing: `${supplied.missing} ${fetched.missing}` };
  }

  private newClient(): DebuginfodClient {
    return new DebuginfodClient({ ...this.settings, mostBytes: Math.min(this.settings.mostBytes, LARGEST_SOURCE) });
  }
}
