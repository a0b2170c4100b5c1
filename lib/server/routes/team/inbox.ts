import { z } from 'zod';
import { listActivity } from '@/lib/team/activity';
import { inboxChoices, inboxRow, listInbox, type InboxPage, type InboxQuery } from '@/lib/team/inbox';
import { TERM_KINDS } from '@/lib/team/report-index';
import { INBOX_SORTS, LONGEST, MOST_AT_ONCE, TRIAGE_STATUSES } from '@/lib/team/rules';
import { searchReports, similarReports } from '@/lib/team/seen-before';
import {
  applyRetention,
  purgeReports,
  readRetention,
  restoreReports,
  setRetention,
  trashReports,
} from '@/lib/team/trash';
import { changeReport, changeReports } from '@/lib/team/triage';
import { findReport } from '../../answers';
import type { AppContext, Route } from '../../route';
import { sharedReads } from '../../shared-reads';
import { days, dbOf, filled, id, paging, param, readBody, readQuery, text, userOf, version } from './request';

const pages = sharedReads<InboxPage>();

const label = filled(LONGEST.label)
  .toLowerCase()
  .regex(/^[^,]*$/, 'must not hold a comma');
const ids = z.strictObject({ ids: z.array(id).max(MOST_AT_ONCE) });
const changes = {
  triage: z.enum(TRIAGE_STATUSES).optional(),
  resolution: text(LONGEST.resolution).optional(),
  assigneeId: id.nullable().optional(),
  addLabels: z.array(label).max(20).optional(),
  removeLabels: z.array(label).max(20).optional(),
};

function listOf<T>(item: z.ZodType<T, string>): z.ZodOptional<z.ZodType<T[], string>> {
  return z
    .string()
    .transform((list) => list.split(','))
    .pipe(z.array(item).max(20))
    .optional();
}

const inboxParameters = z.object({
  q: text(500).optional(),
  status: listOf(z.enum(TRIAGE_STATUSES)),
  assignee: id.optional(),
  label: listOf(label),
  host: text(500).optional(),
  sort: z.enum(INBOX_SORTS).default('createdAt'),
  order: z.enum(['asc', 'desc']).default('desc'),
  ...paging,
});

function inboxQuery(c: AppContext): InboxQuery {
  const { q, status, assignee, label, ...rest } = readQuery(c, inboxParameters);
  const assigneeId = assignee === 'me' ? userOf(c).id : assignee === 'none' ? null : assignee;
  return { search: q, triage: status, assigneeId, labels: label, ...rest };
}

const triageRoutes: Route[] = [
  {
    method: 'GET',
    path: '/api/v1/reports',
    access: 'viewer',
    async handle(c) {
      const query = inboxQuery(c);
      return c.json(await pages(query, () => listInbox(dbOf(c), query)));
    },
  },
  {
    method: 'GET',
    path: '/api/v1/inbox/choices',
    access: 'viewer',
    handle: async (c) => c.json(await inboxChoices(dbOf(c))),
  },
  {
    method: 'PATCH',
    path: '/api/v1/reports',
    access: 'member',
    async handle(c) {
      const seen = z.array(z.object({ id, version })).max(MOST_AT_ONCE);
      const { reports, ...change } = await readBody(c, z.strictObject({ reports: seen, ...changes }));
      return c.json(await changeReports(dbOf(c), userOf(c), reports, change));
    },
  },
  {
    method: 'GET',
    path: '/api/v1/reports/:id/triage',
    access: 'viewer',
    handle: async (c) => c.json(await inboxRow(dbOf(c), param(c, 'id'))),
  },
  {
    method: 'PATCH',
    path: '/api/v1/reports/:id',
    access: 'member',
    async handle(c) {
      const body = z.strictObject({ version, title: filled(LONGEST.title).optional(), ...changes });
      const { version: seen, ...change } = await readBody(c, body);
      await changeReport(dbOf(c), userOf(c), { id: param(c, 'id'), version: seen }, change);
      return c.json(await inboxRow(dbOf(c), param(c, 'id')));
    },
  },
  {
    method: 'GET',
    path: '/api/v1/reports/:id/activity',
    access: 'viewer',
    async handle(c) {
      await findReport(c, param(c, 'id'));
      return c.json({ activity: await listActivity(dbOf(c), param(c, 'id')) });
    },
  },
  {
    method: 'GET',
    path: '/api/v1/reports/:id/similar',
    access: 'viewer',
    async handle(c) {
      await findReport(c, param(c, 'id'));
      return c.json({ similar: await similarReports(dbOf(c), param(c, 'id')) });
    },
  },
  {
    method: 'GET',
    path: '/api/v1/search',
    access: 'viewer',
    async handle(c) {
      const parameters = z.object({
        q: text(2000).default(''),
        kind: z.enum(TERM_KINDS).optional(),
        term: id.optional(),
        ...paging,
      });
      const { q, term, ...rest } = readQuery(c, parameters);
      return c.json(await searchReports(dbOf(c), { text: q, termId: term, ...rest }));
    },
  },
];

const trashRoutes: Route[] = [
  {
    method: 'DELETE',
    path: '/api/v1/reports/:id',
    access: 'member',
    async handle(c) {
      await findReport(c, param(c, 'id'));
      await trashReports(dbOf(c), userOf(c).id, [param(c, 'id')]);
      return c.body(null, 204);
    },
  },
  {
    method: 'GET',
    path: '/api/v1/trash',
    access: 'viewer',
    handle: async (c) => c.json(await listInbox(dbOf(c), { ...inboxQuery(c), trash: true })),
  },
  {
    method: 'POST',
    path: '/api/v1/trash',
    access: 'member',
    handle: async (c) => c.json({ changed: await trashReports(dbOf(c), userOf(c).id, (await readBody(c, ids)).ids) }),
  },
  {
    method: 'POST',
    path: '/api/v1/trash/restore',
    access: 'member',
    handle: async (c) => c.json({ changed: await restoreReports(dbOf(c), userOf(c).id, (await readBody(c, ids)).ids) }),
  },
  {
    method: 'POST',
    path: '/api/v1/trash/purge',
    access: 'admin',
    handle: async (c) => c.json({ changed: await purgeReports(c.var.services.store, (await readBody(c, ids)).ids) }),
  },
  {
    method: 'DELETE',
    path: '/api/v1/trash',
    access: 'admin',
    handle: async (c) => c.json({ changed: await purgeReports(c.var.services.store) }),
  },
  {
    method: 'GET',
    path: '/api/v1/retention',
    access: 'viewer',
    handle: async (c) => c.json(await readRetention(dbOf(c))),
  },
  {
    method: 'PUT',
    path: '/api/v1/retention',
    access: 'admin',
    async handle(c) {
      const retention = await readBody(c, z.strictObject({ reportDays: days.nullable(), trashDays: days.nullable() }));
      await setRetention(dbOf(c), retention);
      await applyRetention(c.var.services.store);
      return c.json(retention);
    },
  },
];

export const inboxRoutes: Route[] = [...triageRoutes, ...trashRoutes];
