import { randomBytes } from 'node:crypto';
import { BROKEN_REFERENCE, stillThere, type Database } from '@/lib/store/database';
import { hasCode } from '@/lib/store/files';
import type { Prisma, ShareLink } from '@/lib/store/generated/sqlite/client';
import type { ShareGrant, TeamUser } from './access';
import { logActivity } from './activity';
import { EXTRAS, REDACTIONS, showsCode, type Redaction, type RedactionPolicy } from './redactions';
import { Refusal } from './refusal';
import { viewHref } from './rules';
import { newToken } from './secrets';
import { isStale, MINUTE_MS, noteUse } from './time';
import { PERSON, type Person } from './users';

const PREVIEW_MS = 30 * MINUTE_MS;

export interface ShareLinkRow {
  id: string;
  /** To put after the server's address. It holds the link's view. */
  path: string;
  label: string;
  report: { id: string; title: string };
  baseline: { id: string; title: string } | null;
  redactions: Redaction[];
  showsCode: boolean;
  creator: Person;
  createdAt: Date;
  expiresAt: Date | null;
  revokedAt: Date | null;
  /** Its creator's account is disabled. */
  isSuspended: boolean;
  /** A report that it shows is in the trash, so it does not open. */
  isTrashed: boolean;
  lastOpenedAt: Date | null;
}

interface NewShareLink {
  reportId: string;
  baselineId?: string;
  label: string;
  /** In terms of the redacted report. */
  view: string;
  policy: RedactionPolicy;
  expiresAt: Date | null;
  isPreview: boolean;
}

const TITLE = { select: { id: true, title: true, deletedAt: true } } as const;
const RELATIONS = {
  report: TITLE,
  baseline: TITLE,
  creator: { select: { ...PERSON.select, disabledAt: true } },
} as const;

export function newPolicy(hidden: Redaction[], withCode = false): RedactionPolicy {
  if (withCode && hidden.length > 0) {
    throw new Refusal(400, 'Source and instructions cannot be redacted. Give either showsCode or redactions.');
  }
  return {
    hidden: REDACTIONS.filter((redaction) => hidden.includes(redaction)),
    extras: withCode ? ['events', 'code'] : ['events'],
    aliasKey: randomBytes(24).toString('base64url'),
  };
}

function hiddenBy(link: ShareLink): Redaction[] {
  return link.redactions.split(',').filter(Boolean) as Redaction[];
}

function policyOf(link: ShareLink): RedactionPolicy {
  const extras = EXTRAS.filter((extra) => link.extras.split(',').includes(extra));
  return { hidden: hiddenBy(link), extras, aliasKey: link.aliasKey };
}

function toRow(link: Prisma.ShareLinkGetPayload<{ include: typeof RELATIONS }>): ShareLinkRow {
  const { id, token, view, label, report, baseline, createdAt, expiresAt, revokedAt, lastOpenedAt } = link;
  const { disabledAt, ...creator } = link.creator;
  const path = viewHref(`/s/${token}`, view);
  const times = { createdAt, expiresAt, revokedAt, lastOpenedAt };
  return {
    id,
    path,
    label,
    report: { id: report.id, title: report.title },
    baseline: baseline && { id: baseline.id, title: baseline.title },
    redactions: hiddenBy(link),
    showsCode: showsCode(policyOf(link)),
    creator,
    isSuspended: !!disabledAt,
    isTrashed: !!(report.deletedAt ?? baseline?.deletedAt),
    ...times,
  };
}

export async function createShareLink(db: Database, creator: TeamUser, wanted: NewShareLink): Promise<ShareLinkRow> {
  const { policy, ...fields } = wanted;
  const creating = db.$transaction(async (tx) => {
    const link = await tx.shareLink.create({
      data: {
        ...fields,
        token: newToken('share'),
        redactions: policy.hidden.join(','),
        extras: policy.extras?.join(','),
        aliasKey: policy.aliasKey,
        creatorId: creator.id,
        expiresAt: fields.isPreview ? new Date(Date.now() + PREVIEW_MS) : fields.expiresAt,
      },
      include: RELATIONS,
    });
    for (const reportId of link.isPreview ? [] : reportsOf(link)) {
      await logActivity(tx, reportId, creator.id, 'shared', link.label);
    }
    return toRow(link);
  });
  return creating.catch((error: unknown) => {
    throw hasCode(error, BROKEN_REFERENCE) ? new Refusal(404, 'The report has been deleted.') : error;
  });
}

function reportsOf({ reportId, baselineId }: ShareLink): Set<string> {
  return new Set([reportId, baselineId ?? reportId]);
}

/** Those that show any of one report, or else all. */
export async function listShareLinks(db: Database, reportId?: string): Promise<ShareLinkRow[]> {
  const links = await db.shareLink.findMany({
    where: { isPreview: false, OR: reportId ? [{ reportId }, { baselineId: reportId }] : undefined },
    orderBy: { createdAt: 'desc' },
    include: RELATIONS,
  });
  return stillThere(links, 'report').map(toRow);
}

export async function revokeShareLink(db: Database, actor: TeamUser, id: string): Promise<void> {
  await db.$transaction(async (tx) => {
    const revoked = await tx.shareLink.updateManyAndReturn({
      where: { id, revokedAt: null },
      data: { revokedAt: new Date() },
    });
    const link = revoked.at(0);
    if (!link) throw new Refusal(404, 'There is no such link, or it is revoked already.');
    for (const reportId of reportsOf(link)) await logActivity(tx, reportId, actor.id, 'share-revoked', link.label);
  });
}

/** `signedIn` is asked only for a preview, which opens for nobody but its creator. */
export async function openShareLink(
  db: Database,
  token: string,
  signedIn: () => Promise<TeamUser | null>,
): Promise<ShareGrant> {
  const trashed = { select: { deletedAt: true } };
  const link = await db.shareLink.findUnique({
    where: { token },
    include: { report: trashed, baseline: trashed, creator: true },
  });
  if (!link?.report || (link.isPreview && (await signedIn())?.id !== link.creatorId)) {
    throw new Refusal(404, 'There is no such link. Check that all of it was copied.');
  }
  if (link.revokedAt) throw new Refusal(410, 'This link has been revoked.');
  // Otherwise someone who has left could go on reading through the links that they made.
  if (link.creator.disabledAt) throw new Refusal(410, 'This link has been suspended. Ask for a new one.');
  if (link.expiresAt && link.expiresAt <= new Date()) throw new Refusal(410, 'This link has expired.');
  if (link.report.deletedAt || link.baseline?.deletedAt) throw new Refusal(410, 'The report has been deleted.');

  const { id, reportId, baselineId, expiresAt } = link;
  if (isStale(link.lastOpenedAt))
    await noteUse(db.shareLink.updateMany({ where: { id }, data: { lastOpenedAt: new Date() } }));
  return { id, reportId, baselineId, expiresAt, redactions: policyOf(link) };
}
