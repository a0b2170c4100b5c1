import { z } from 'zod';
import { ROLES } from '@/lib/team/access';
import { createInvitation, createResetLink, listInvitations, revokeInvitation } from '@/lib/team/account-links';
import { createApiToken, listApiTokens, revokeApiToken } from '@/lib/team/api-tokens';
import { listNotifications, markRead } from '@/lib/team/notifications';
import { LONGEST } from '@/lib/team/rules';
import { changeMember, listMembers, listPeople, renameUser } from '@/lib/team/users';
import type { Route } from '../../route';
import { dbOf, email, filled, id, param, readBody, userOf, withUrl } from './request';

const named = z.object({ name: filled(LONGEST.name) });

/** What each user does with their own account. */
const ownRoutes: Route[] = [
  {
    method: 'PATCH',
    path: '/api/v1/account',
    access: 'viewer',
    async handle(c) {
      await renameUser(dbOf(c), userOf(c).id, (await readBody(c, named)).name);
      return c.body(null, 204);
    },
  },
  {
    method: 'GET',
    path: '/api/v1/account/tokens',
    access: 'viewer',
    handle: async (c) => c.json({ tokens: await listApiTokens(dbOf(c), userOf(c).id) }),
  },
  {
    method: 'POST',
    path: '/api/v1/account/tokens',
    access: 'viewer',
    async handle(c) {
      const { name } = await readBody(c, named);
      const made = await createApiToken(c.var.services.store, userOf(c).id, name);
      // If the account's tokens were revoked a moment ago, this one was not among them.
      await c.var.admitAgain().catch(async (error: unknown) => {
        await dbOf(c).apiToken.deleteMany({ where: { id: made.id } });
        throw error;
      });
      return c.json(made, 201);
    },
  },
  {
    method: 'DELETE',
    path: '/api/v1/account/tokens/:tokenId',
    access: 'viewer',
    async handle(c) {
      await revokeApiToken(dbOf(c), userOf(c).id, param(c, 'tokenId'));
      return c.body(null, 204);
    },
  },
  {
    method: 'GET',
    path: '/api/v1/account/notifications',
    access: 'viewer',
    handle: async (c) => c.json({ notifications: await listNotifications(dbOf(c), userOf(c).id) }),
  },
  {
    method: 'POST',
    path: '/api/v1/account/notifications/read',
    access: 'viewer',
    async handle(c) {
      const { ids } = await readBody(c, z.object({ ids: z.array(id).max(200).optional() }));
      await markRead(dbOf(c), userOf(c).id, ids);
      return c.body(null, 204);
    },
  },
  {
    method: 'GET',
    path: '/api/v1/people',
    access: 'viewer',
    handle: async (c) => c.json({ people: await listPeople(dbOf(c)) }),
  },
];

const adminRoutes: Route[] = [
  {
    method: 'GET',
    path: '/api/v1/users',
    access: 'admin',
    handle: async (c) => c.json({ users: await listMembers(dbOf(c)) }),
  },
  {
    method: 'PATCH',
    path: '/api/v1/users/:userId',
    access: 'admin',
    async handle(c) {
      const change = z.strictObject({ role: z.enum(ROLES).optional(), disabled: z.boolean().optional() });
      await changeMember(c.var.services.store, userOf(c).id, param(c, 'userId'), await readBody(c, change));
      return c.body(null, 204);
    },
  },
  {
    method: 'POST',
    path: '/api/v1/users/:userId/reset-link',
    access: 'admin',
    handle: async (c) =>
      c.json(withUrl(c, await createResetLink(c.var.services.store, param(c, 'userId'), userOf(c).id)), 201),
  },
  {
    method: 'GET',
    path: '/api/v1/invitations',
    access: 'admin',
    handle: async (c) => c.json({ invitations: await listInvitations(dbOf(c)) }),
  },
  {
    method: 'POST',
    path: '/api/v1/invitations',
    access: 'admin',
    async handle(c) {
      const wanted = await readBody(c, z.strictObject({ role: z.enum(ROLES), email: email.optional() }));
      return c.json(
        withUrl(c, await createInvitation(c.var.services.store, userOf(c).id, wanted.role, wanted.email)),
        201,
      );
    },
  },
  {
    method: 'DELETE',
    path: '/api/v1/invitations/:linkId',
    access: 'admin',
    async handle(c) {
      await revokeInvitation(dbOf(c), param(c, 'linkId'));
      return c.body(null, 204);
    },
  },
];

export const accountRoutes: Route[] = [...ownRoutes, ...adminRoutes];
