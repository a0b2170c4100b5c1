import type { Route } from '../../route';
import { accountRoutes } from './accounts';
import { commentRoutes } from './comments';
import { inboxRoutes } from './inbox';
import { shareRoutes } from './shares';
import { signInRoutes } from './sign-in';
import { uploadLinkRoutes } from './upload-links';

export const teamRoutes: Route[] = [
  ...signInRoutes,
  ...accountRoutes,
  ...inboxRoutes,
  ...commentRoutes,
  ...shareRoutes,
  ...uploadLinkRoutes,
];
