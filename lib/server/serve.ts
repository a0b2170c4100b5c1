import { getRequestListener } from '@hono/node-server';
import { UsageError } from '@/lib/base/errors';
import { newSourceFetcher } from '@/lib/symbol-store/fetch-source';
import { startTeam } from '@/lib/team/team';
import { createApp } from './app';
import { openBackground } from './background';
import { listen } from './listen';
import { pageHandler } from './pages';
import { Queries } from './queries/queries';

export interface ServeOptions {
  host: string;
  port: number;
  data: string;
}

function publicUrlSetting(): URL | null {
  const setting = process.env.TICKSCOPE_PUBLIC_URL;
  if (!setting) return null;
  const url = URL.canParse(setting) ? new URL(setting) : null;
  if (url && /^https?:$/.test(url.protocol) && url.pathname === '/') return url;
  throw new UsageError(
    `TICKSCOPE_PUBLIC_URL is "${setting}", but must be like https://traces.example.com, with no path.`,
  );
}

export async function serve({ host, port, data }: ServeOptions): Promise<never> {
  const publicUrl = publicUrlSetting();
  const { store, pipeline, metrics, log, runUntilSignal } = await openBackground(data, (stored) =>
    queries.warm(stored),
  );
  const { server, url, drain } = await listen(host, port);
  const queries = new Queries(store);
  const sourceFetcher = newSourceFetcher();

  // Requests that come while the rest is starting wait for it.
  const starting = startTeam({ store, publicUrl, localUrl: url, log });
  const answering = Promise.all([starting, pageHandler()]).then(([team, renderPage]) => {
    const app = createApp({ store, pipeline, queries, sourceFetcher, team, metrics, log, publicUrl }, renderPage);
    return getRequestListener(app.fetch, { overrideGlobalObjects: false });
  });
  server.on('request', async (request, response) => (await answering)(request, response));
  await answering;

  const team = await starting;
  const link = await team.setupLink();
  const stopped = runUntilSignal({
    drain,
    async stop() {
      server.closeAllConnections();
      queries.stop();
      await team.stop();
    },
  });
  log.info({ url: url.origin, database: store.location.provider }, 'serving');
  const invitation = link ? `\nTo create the owner's account, open this link. It works once:\n  ${link}` : '';
  console.log(`Tickscope is serving at ${url.origin}${invitation}`);
  return stopped;
}
