import type { StateName } from '@/lib/profile/profile';
import { stillThere, type Database } from '@/lib/store/database';
import type { Prisma } from '@/lib/store/generated/sqlite/client';
import { Refusal } from './refusal';
import type { InboxSort, TriageStatus } from './rules';
import { searchWords } from './search-text';
import { PERSON, type Person } from './users';

export interface InboxQuery {
  search?: string;
  /** Any of these. */
  triage?: TriageStatus[];
  /** Null for reports that nobody has. */
  assigneeId?: string | null;
  /** All of these. */
  labels?: string[];
  host?: string;
  trash?: boolean;
  sort: InboxSort;
  order: 'asc' | 'desc';
  offset: number;
  limit: number;
}

export interface InboxRow {
  id: string;
  title: string;
  createdAt: Date;
  deletedAt: Date | null;
  status: 'queued' | 'running' | 'ready' | 'failed';
  progress: number;
  error: string | null;
  /** To send back with a change. */
  version: number;
  triage: TriageStatus;
  resolution: string;
  assignee: Person | null;
  labels: string[];
  host: string;
  format: string;
  samples: number;
  /** Shares of all samples, from 0 to 1. */
  states: Record<StateName, number>;
  namedShare: number | null;
  finding: { title: string; severity: string } | null;
  /** What the sender wrote with the upload. */
  note: string;
}

export interface InboxPage {
  reports: InboxRow[];
  /** How many match. */
  total: number;
  /** How many would match with each status in place of the query's. */
  counts: Record<TriageStatus, number>;
}

const RELATIONS = {
  assignee: PERSON,
  labels: { select: { name: true }, orderBy: { name: 'asc' } },
  upload: { select: { note: true } },
} as const;

function toRow(report: Prisma.ReportGetPayload<{ include: typeof RELATIONS }>): InboxRow {
  return {
    id: report.id,
    title: report.title,
    createdAt: report.createdAt,
    deletedAt: report.deletedAt,
    status: report.status as InboxRow['status'],
    progress: report.progress,
    error: report.error,
    version: report.version,
    triage: report.triage as TriageStatus,
    resolution: report.resolution,
    assignee: report.assignee,
    labels: report.labels.map(({ name }) => name),
    host: report.host,
    format: report.format,
    samples: report.samples,
    states: { USER: report.userShare, SYS: report.sysShare, INTR: report.intrShare, IDLE: report.idleShare },
    namedShare: report.namedShare,
    finding: report.findingTitle ? { title: report.findingTitle, severity: report.findingSeverity ?? 'info' } : null,
    note: report.upload.note,
  };
}

function orderOf(sort: InboxSort, order: 'asc' | 'desc'): Prisma.ReportOrderByWithRelationInput {
  if (sort === 'title') return { searchText: order };
  if (sort === 'assignee') return { assignee: { handle: order } };
  if (sort === 'namedShare') return { namedShare: { sort: order, nulls: 'last' } };
  return { [sort]: order };
}

export async function listInbox(db: Database, query: InboxQuery): Promise<InboxPage> {
  const where: Prisma.ReportWhereInput = {
    deletedAt: query.trash ? { not: null } : null,
    assigneeId: query.assigneeId,
    host: query.host,
    AND: [
      ...searchWords(query.search ?? '').map((word) => ({ searchText: { contains: word } })),
      ...(query.labels ?? []).map((name) => ({ labels: { some: { name } } })),
    ],
  };
  const counts = { new: 0, investigating: 0, 'needs-symbols': 0, resolved: 0 };
  for (const group of await db.report.groupBy({ by: ['triage'], where, _count: true })) {
    counts[group.triage as TriageStatus] = group._count;
  }
  // Sorting only ids keeps a late page as quick as the first.
  const page = await db.report.findMany({
    where: { ...where, triage: query.triage && { in: query.triage } },
    orderBy: [orderOf(query.sort, query.order), { createdAt: 'desc' }, { id: 'desc' }],
    skip: query.offset,
    take: query.limit,
    select: { id: true },
  });
  const statuses = new Set(query.triage ?? (Object.keys(counts) as TriageStatus[]));
  const total = [...statuses].reduce((sum, status) => sum + counts[status], 0);
  return {
    reports: await inboxRows(
      db,
      page.map(({ id }) => id),
    ),
    total,
    counts,
  };
}

/** In the order of `ids`. */
export async function inboxRows(db: Database, ids: string[]): Promise<InboxRow[]> {
  const reports = await db.report.findMany({ where: { id: { in: ids } }, include: RELATIONS });
  return stillThere(reports, 'upload')
    .map(toRow)
    .sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
}

export async function inboxRow(db: Database, id: string): Promise<InboxRow> {
  const [row] = await inboxRows(db, [id]);
  if (!row || row.deletedAt) throw new Refusal(404, 'There is no such report. It may be in the trash.');
  return row;
}

/** The values to filter by. */
export interface InboxChoices {
  labels: string[];
  hosts: string[];
  /** Everyone with an active account, and those without who still hold a report. */
  assignees: (Person & { disabled: boolean })[];
}

export async function inboxChoices(db: Database): Promise<InboxChoices> {
  const labels = await db.reportLabel.groupBy({
    by: ['name'],
    where: { report: { deletedAt: null } },
    orderBy: { name: 'asc' },
  });
  const hosts = await db.report.groupBy({
    by: ['host'],
    where: { deletedAt: null, host: { not: '' } },
    orderBy: { host: 'asc' },
  });
  const held = await db.report.groupBy({ by: ['assigneeId'], where: { deletedAt: null } });
  const people = await db.user.findMany({
    where: { OR: [{ disabledAt: null }, { id: { in: held.flatMap(({ assigneeId }) => assigneeId ?? []) } }] },
    orderBy: { handle: 'asc' },
    select: { ...PERSON.select, disabledAt: true },
  });
  return {
    labels: labels.map(({ name }) => name),
    hosts: hosts.map(({ host }) => host),
    assignees: people.map(({ disabledAt, ...person }) => ({ ...person, disabled: disabledAt !== null })),
  };
}
