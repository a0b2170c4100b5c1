import type { Route } from '../route';
import { collectorRoutes } from './collector';
import { operationRoutes } from './operations';
import { reportRoutes } from './reports';
import { symbolRoutes } from './symbols';
import { teamRoutes } from './team';
import { uploadRoutes } from './uploads';

/** The whole HTTP API. Where two paths match a request, the earlier wins. */
export const routes: Route[] = [
  ...operationRoutes,
  ...teamRoutes,
  ...uploadRoutes,
  ...reportRoutes,
  ...symbolRoutes,
  ...collectorRoutes,
];
