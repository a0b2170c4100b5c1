import type { Route } from '../route';

export const symbolRoutes: Route[] = [];
