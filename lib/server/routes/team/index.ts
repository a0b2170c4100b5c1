import type { Route } from '@/lib/server/route';
import { accountRoutes } from './accounts';
import { inboxRoutes } from './inbox';
import { signInRoutes } from './sign-in';
import { uploadLinkRoutes } from './upload-links';

export const teamRoutes: Route[] = [...signInRoutes, ...accountRoutes, ...inboxRoutes, ...uploadLinkRoutes];
