import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import type { Access, Caller } from '@/lib/team/access';
import type { Services } from './services';

export interface AppEnv {
  Bindings: HttpBindings;
  Variables: {
    services: Services;
    caller: Caller;
    /** Call when the request's body has ended. Its sender can put that off for days, and lose their rights meanwhile. */
    admitAgain: () => Promise<void>;
  };
}

export type AppContext = Context<AppEnv>;

export interface Route {
  /** A GET route also answers HEAD. */
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE' | 'OPTIONS';
  /** The whole path, with `:name` for parameters. */
  path: string;
  access: Access;
  handle(c: AppContext): Response | Promise<Response>;
}

/** A parameter that the route's path declares. */
export function pathParameter(c: AppContext, name: string): string {
  const value = c.req.param(name);
  if (value === undefined) throw new Error(`The route has no parameter :${name}.`);
  return value;
}
