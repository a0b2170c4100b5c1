import { z } from 'zod';
import type { UploadGrant } from '@/lib/team/access';
import { LONGEST } from '@/lib/team/rules';
import { daysFromNow } from '@/lib/team/time';
import { createUploadLink, listUploadLinks, revokeUploadLink } from '@/lib/team/upload-links';
import type { Route } from '../../route';
import { days, dbOf, filled, param, readBody, userOf, withUrl } from './request';

/** All that the holder of an upload link is told. */
export type UploadLinkInfo = Pick<UploadGrant, 'remainingBytes' | 'expiresAt'>;

const newLink = z.strictObject({
  label: filled(LONGEST.name),
  quotaBytes: z
    .int()
    .positive()
    .default(5 * 2 ** 30),
  expiresInDays: days.default(7),
});

export const uploadLinkRoutes: Route[] = [
  {
    method: 'GET',
    path: '/api/v1/upload-links',
    access: 'member',
    handle: async (c) => c.json({ links: (await listUploadLinks(dbOf(c))).map((link) => withUrl(c, link)) }),
  },
  {
    method: 'POST',
    path: '/api/v1/upload-links',
    access: 'member',
    async handle(c) {
      const { expiresInDays, ...fields } = await readBody(c, newLink);
      const link = await createUploadLink(dbOf(c), userOf(c).id, { ...fields, expiresAt: daysFromNow(expiresInDays) });
      return c.json(withUrl(c, link), 201);
    },
  },
  {
    method: 'DELETE',
    path: '/api/v1/upload-links/:linkId',
    access: 'member',
    async handle(c) {
      await revokeUploadLink(dbOf(c), param(c, 'linkId'));
      return c.body(null, 204);
    },
  },
  {
    method: 'GET',
    path: '/api/v1/upload-links/:token/quota',
    access: 'upload-link',
    handle(c) {
      const { caller } = c.var;
      if (caller.kind !== 'upload-link') throw new Error('The gate admits only upload links here.');
      const { remainingBytes, expiresAt } = caller.link;
      return c.json({ remainingBytes, expiresAt } satisfies UploadLinkInfo);
    },
  },
];
