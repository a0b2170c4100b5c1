import { existsSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { packageRoot } from '@/lib/store/package-root';
import { HttpError } from './problem';

export type PageHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/** Set by `npm run dev`. */
export const HOT_RELOAD = process.env.TICKSCOPE_HOT_RELOAD === '1';

async function loadNext(): Promise<PageHandler> {
  if (!HOT_RELOAD && !existsSync(join(packageRoot, '.next/BUILD_ID'))) {
    throw new HttpError(503, 'The pages have not been built. Run `npm run build`.');
  }
  process.env.NEXT_TELEMETRY_DISABLED = '1';
  const { default: next } = await import('next');
  const app = next({ dev: HOT_RELOAD, dir: packageRoot });
  // Next prints how long its configuration took, whatever it is told, and scripts read our first line for the address.
  const { log } = console;
  console.log = () => {};
  await app.prepare().finally(() => (console.log = log));
  return app.getRequestHandler();
}

/**
 * Loading Next holds the web thread for over half a second, so it is done before the first visitor comes. If it fails,
 * the API still works, and each request for a page tries again and gets the reason.
 */
export async function pageHandler(): Promise<PageHandler> {
  let loading: Promise<PageHandler> | null = null;
  const load = (): Promise<PageHandler> =>
    (loading ??= loadNext().catch((error: unknown) => {
      loading = null;
      throw error;
    }));
  await load().catch(() => {});
  return async (request, response) => (await load())(request, response);
}
