import { HttpError } from '../problem';
import type { Route } from '../route';

export const operationRoutes: Route[] = [
  {
    method: 'GET',
    path: '/healthz',
    access: 'public',
    async handle(c) {
      const { store, log } = c.var.services;
      await store.db.upload.findFirst({ select: { id: true } }).catch((error: unknown) => {
        log.error({ err: error }, 'health check failed');
        throw new HttpError(503, 'The database cannot be reached.');
      });
      return c.json({ status: 'ok' });
    },
  },
  {
    method: 'GET',
    path: '/metrics',
    access: 'viewer',
    async handle(c) {
      const { registry } = c.var.services.metrics;
      return c.body(await registry.metrics(), 200, { 'Content-Type': registry.contentType });
    },
  },
];
