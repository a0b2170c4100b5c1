import { z } from 'zod';
import type { ShareGrant } from '@/lib/team/access';
import { REDACTIONS, showsCode, type Redaction, type RedactionPolicy } from '@/lib/team/redactions';
import { Refusal } from '@/lib/team/refusal';
import { LONGEST } from '@/lib/team/rules';
import { createShareLink, listShareLinks, newPolicy, revokeShareLink } from '@/lib/team/share-links';
import { daysFromNow } from '@/lib/team/time';
import { answerComparison, answerExport, answerView, findReport, runTeamQuery, type Target } from '../../answers';
import type { AppContext, Route } from '../../route';
import type { SharedView } from '../../shared-view';
import { days, dbOf, id, param, readBody, readQuery, text, userOf, view, withUrl } from './request';

/** All that a link tells of itself. */
export interface SharedState {
  kind: 'report' | 'comparison';
  status: 'ready';
  title: string;
  /** Goes up when symbols are attached. */
  revision: number;
  redactions: Redaction[];
  showsCode: boolean;
  expiresAt: Date | null;
}

const newLink = z.strictObject({
  reportId: id,
  baselineId: id.optional(),
  view: view.default(''),
  label: text(LONGEST.name).default(''),
  redactions: z.array(z.enum(REDACTIONS)).default([]),
  showsCode: z.boolean().default(false),
  expiresInDays: days.nullable().default(null),
  preview: z.boolean().default(false),
});

async function viewBehind(
  c: AppContext,
  reportIds: string[],
  policy: RedactionPolicy,
  wanted: string,
): Promise<SharedView> {
  for (const reportId of reportIds) {
    if (!(await findReport(c, reportId)).namedBlob) throw new Refusal(409, 'A report can be shared once it is ready.');
  }
  if (policy.hidden.length === 0 || !wanted.includes('?')) return { view: wanted, dropped: [] };
  const pairs = reportIds.flatMap((reportId) => [{ reportId }, { reportId, redactions: policy }]);
  return runTeamQuery(c, 'translateView', pairs, wanted);
}

const managingRoutes: Route[] = [
  {
    method: 'GET',
    path: '/api/v1/share-links',
    access: 'member',
    async handle(c) {
      const { report } = readQuery(c, z.object({ report: id.optional() }));
      return c.json({ links: (await listShareLinks(dbOf(c), report)).map((link) => withUrl(c, link)) });
    },
  },
  {
    method: 'POST',
    path: '/api/v1/share-links',
    access: 'member',
    async handle(c) {
      const { reportId, baselineId, label, ...wanted } = await readBody(c, newLink);
      if (wanted.showsCode && baselineId) throw new Refusal(400, 'A comparison has no source or instructions to show.');
      const policy = newPolicy(wanted.redactions, wanted.showsCode);
      const { view, dropped } = await viewBehind(
        c,
        baselineId ? [baselineId, reportId] : [reportId],
        policy,
        wanted.view,
      );
      const expiresAt = wanted.expiresInDays === null ? null : daysFromNow(wanted.expiresInDays);
      const fields = { reportId, baselineId, label, view, policy, expiresAt, isPreview: wanted.preview };
      return c.json({ ...withUrl(c, await createShareLink(dbOf(c), userOf(c), fields)), dropped }, 201);
    },
  },
  {
    method: 'DELETE',
    path: '/api/v1/share-links/:linkId',
    access: 'member',
    async handle(c) {
      await revokeShareLink(dbOf(c), userOf(c), param(c, 'linkId'));
      return c.body(null, 204);
    },
  },
];

const SHARE = '/api/v1/shares/:token';

function grantOf(c: AppContext): ShareGrant {
  const { caller } = c.var;
  if (caller.kind !== 'share') throw new Error('The gate admits only share links here.');
  return caller.link;
}

/** Which report is asked about comes from the link alone: these routes have no place to name another. */
function targetOf(c: AppContext, side: 'before' | 'after' = 'after'): Target {
  const { reportId, baselineId, redactions } = grantOf(c);
  if (side === 'after') return { reportId, redactions };
  if (!baselineId) throw new Refusal(404, 'This link is to a report, not to a comparison.');
  return { reportId: baselineId, redactions };
}

async function stateOf(c: AppContext): Promise<SharedState> {
  const { reportId, baselineId, redactions, expiresAt } = grantOf(c);
  const report = await findReport(c, reportId);
  const baseline = baselineId ? await findReport(c, baselineId) : null;
  // A title is free text, and starts as the upload's file name, which holds the host's.
  const showsTitle = redactions.hidden.length === 0;
  return {
    kind: baseline ? 'comparison' : 'report',
    status: 'ready',
    title: showsTitle ? report.title : 'Shared report',
    revision: report.revision + (baseline?.revision ?? 0),
    redactions: redactions.hidden,
    showsCode: showsCode(redactions),
    expiresAt,
  };
}

/** A link to a comparison opens only the comparison, not the reports on its two sides. */
function reportTargetOf(c: AppContext): Target {
  if (grantOf(c).baselineId) throw new Refusal(404, 'This link is to a comparison, not to a report.');
  return targetOf(c);
}

const sharedRoutes: Route[] = [
  { method: 'GET', path: SHARE, access: 'share', handle: async (c) => c.json(await stateOf(c)) },
  {
    method: 'GET',
    path: `${SHARE}/views/:name`,
    access: 'share',
    handle: (c) => answerView(c, reportTargetOf(c), param(c, 'name')),
  },
  {
    method: 'GET',
    path: `${SHARE}/export`,
    access: 'share',
    handle: (c) => answerExport(c, reportTargetOf(c), 'shared-report'),
  },
  {
    method: 'GET',
    path: `${SHARE}/comparison`,
    access: 'share',
    handle: (c) => answerComparison(c, targetOf(c, 'before'), targetOf(c, 'after')),
  },
];

export const shareRoutes: Route[] = [...managingRoutes, ...sharedRoutes];
