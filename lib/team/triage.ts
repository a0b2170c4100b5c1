import type { Database, Transaction } from '@/lib/store/database';
import type { TeamUser } from './access';
import { logActivity, type ActivityKind } from './activity';
import { notify } from './notifications';
import { Refusal } from './refusal';
import type { TriageStatus } from './rules';
import { refreshSearchText } from './search-text';
import { activeUser } from './users';

export interface TriageChange {
  title?: string;
  triage?: TriageStatus;
  resolution?: string;
  assigneeId?: string | null;
  addLabels?: string[];
  removeLabels?: string[];
}

/** A report as its editor last saw it. */
export interface SeenReport {
  id: string;
  version: number;
}

export interface BulkResult {
  changed: string[];
  /** Changed by someone else, or deleted, since they were seen. They are left alone. */
  conflicts: string[];
}

async function requireReport(db: Transaction, id: string): Promise<{ status: string; title: string }> {
  const report = await db.report.findFirst({ where: { id, deletedAt: null }, select: { status: true, title: true } });
  if (!report) throw new Refusal(404, 'There is no such report. It may be in the trash.');
  return report;
}

export async function changeReport(
  db: Database,
  actor: TeamUser,
  seen: SeenReport,
  change: TriageChange,
): Promise<void> {
  const { conflicts } = await changeReports(db, actor, [seen], change);
  if (conflicts.length === 0) return;
  await requireReport(db, seen.id);
  throw new Refusal(409, 'Someone changed this report since you loaded it. Look at it again, then repeat your change.');
}

export async function changeReports(
  db: Database,
  actor: TeamUser,
  reports: SeenReport[],
  change: TriageChange,
): Promise<BulkResult> {
  const assignee = change.assigneeId ? await activeUser(db, change.assigneeId) : null;
  if (change.assigneeId && !assignee) throw new Refusal(400, 'The assignee has no active account.');
  const result: BulkResult = { changed: [], conflicts: [] };
  for (const seen of reports) {
    const changed = await db.$transaction((tx) => apply(tx, actor, seen, change, assignee));
    (changed ? result.changed : result.conflicts).push(seen.id);
  }
  return result;
}

async function apply(
  tx: Transaction,
  actor: TeamUser,
  { id, version }: SeenReport,
  { addLabels = [], removeLabels = [], ...fields }: TriageChange,
  assignee: TeamUser | null,
): Promise<boolean> {
  const where = { id, version, deletedAt: null };
  const before = await tx.report.findFirst({ where, include: { labels: true } });
  // The version is tested again by the write itself, which is what makes one of two simultaneous edits lose.
  if (!before || (await tx.report.updateMany({ where, data: { ...fields, version: version + 1 } })).count === 0) {
    return false;
  }

  const labels = new Set(before.labels.map(({ name }) => name));
  const removed = [...new Set(removeLabels)].filter((name) => labels.has(name));
  const added = [...new Set(addLabels)].filter((name) => !labels.has(name));
  if (removed.length > 0) await tx.reportLabel.deleteMany({ where: { reportId: id, name: { in: removed } } });
  if (added.length > 0) await tx.reportLabel.createMany({ data: added.map((name) => ({ reportId: id, name })) });
  await refreshSearchText(tx, id);

  const differs = (field: keyof typeof fields): boolean =>
    fields[field] !== undefined && fields[field] !== before[field];
  const log = (kind: ActivityKind, detail?: string): Promise<void> => logActivity(tx, id, actor.id, kind, detail);
  if (differs('title')) await log('renamed', `from “${before.title}” to “${fields.title}”`);
  if (differs('triage')) await log('status', fields.triage);
  if (differs('resolution')) await log('resolution', fields.resolution);
  if (differs('assigneeId')) await log('assigned', assignee?.name);
  if (added.length > 0) await log('labelled', added.join(', '));
  if (removed.length > 0) await log('unlabelled', removed.join(', '));
  if (differs('assigneeId') && assignee && assignee.id !== actor.id) {
    await notify(tx, { userId: assignee.id, reportId: id, kind: 'assignment', actorName: actor.name });
  }
  return true;
}
