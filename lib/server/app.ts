import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono, type MiddlewareHandler } from 'hono';
import { routePath } from 'hono/route';
import { problemOf } from './answers';
import { admitPage, gate, securityHeaders } from './gate';
import { lingering } from './linger';
import type { PageHandler } from './pages';
import { HttpError, problemResponse } from './problem';
import type { AppEnv } from './route';
import { routes } from './routes';
import type { Services } from './services';

/** Only the path is logged: a query can hold a sign-in code, or a search for something confidential. */
const observe: MiddlewareHandler<AppEnv> = async (c, next) => {
  const { log, metrics } = c.var.services;
  const startedAt = performance.now();
  await next();
  const ms = performance.now() - startedAt;
  const { method, path } = c.req;
  const { headersSent, statusCode } = c.env.outgoing;
  const status = headersSent ? statusCode : c.res.status;
  metrics.requests.observe({ method, route: routePath(c), status }, ms / 1000);
  const entry = { method, path, status, ms: Math.round(ms) };
  if (status >= 500) log.error({ ...entry, err: c.error }, 'request failed');
  else log[/^\/(_next\/|healthz$|metrics$)/.test(path) ? 'debug' : 'info'](entry, 'request');
};

export function createApp(services: Services, renderPage: PageHandler): Hono<AppEnv> {
  const app = new Hono<AppEnv>();
  app.use((c, next) => {
    c.set('services', services);
    return next();
  }, observe);
  for (const route of routes) {
    app.on(route.method, route.path, securityHeaders, gate(route.access), (c) => route.handle(c));
  }
  app.all('/api/*', securityHeaders, (c) => {
    throw new HttpError(404, `There is no route ${c.req.method} ${c.req.path}.`);
  });
  app.all('*', async ({ env: { incoming, outgoing } }) => {
    if (await admitPage(services, incoming, outgoing)) await renderPage(incoming, outgoing);
    return RESPONSE_ALREADY_SENT;
  });
  app.onError(async (error, c) => lingering(problemResponse(await problemOf(c, error)), c.env.incoming));
  return app;
}
