import { existsSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { packageRoot } from '@/lib/store/package-root';
import { HttpError } from './problem';

export type PageHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

async function loadNext(): Promise<PageHandler> {
  if (!existsSync(join(packageRoot, '.next/BUILD_ID'))) {
    throw new HttpError(503, 'The pages have not been built. Run `npm run build`.');
  }
  process.env.NEXT_TELEMETRY_DISABLED = '1';
  const { default: next } = await import('next');
  const app = next({ dev: false, dir: packageRoot });
  await app.prepare();
  return app.getRequestHandler();
}

/** Next is loaded when the first page is asked for, so a server that only answers the API never pays for it. */
export function pageHandler(): PageHandler {
  let loading: Promise<PageHandler> | null = null;
  return async (request, response) => {
    loading ??= loadNext().catch((error: unknown) => {
      loading = null;
      throw error;
    });
    const render = await loading;
    await render(request, response);
  };
}
