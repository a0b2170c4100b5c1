import type { Database } from '@/lib/store/database';
import { inboxRows, type InboxRow } from './inbox';
import type { TermKind } from './report-index';
import { searchable, searchWords } from './search-text';

// Plain SQL that SQLite and PostgreSQL both take. Values are only ever passed as parameters.

export interface TermMatch {
  id: string;
  kind: TermKind;
  name: string;
  /** A function's binary, library or module. */
  object: string;
  /** How many reports have it. */
  reports: number;
  /** Its largest share in any report. */
  peak: number;
}

export interface Sighting {
  report: InboxRow;
  /** Of that report's busy samples: anywhere on the stack, and as the leaf. */
  share: number;
  self: number;
  /** There, the name could not be proved. */
  unverified: boolean;
  /** There, other functions share its code, so the shares may be theirs. */
  folded: boolean;
}

export interface SearchQuery {
  text: string;
  kind?: TermKind;
  /** The match whose reports to list; the best one by default. */
  termId?: string;
  offset: number;
  limit: number;
}

export interface SearchResult {
  matches: TermMatch[];
  /** There are more matches than these. */
  truncated: boolean;
  selected: TermMatch | null;
  /** Where `selected` was seen, the largest share first. */
  sightings: Sighting[];
}

export interface SimilarReport {
  report: InboxRow;
  /** From 0 to 1: how much of this report's time in its hottest functions the other spends in the same ones. */
  similarity: number;
}

const MOST_MATCHES = 30;
const SIGNATURE_FUNCTIONS = 20;
const LEAST_SIMILARITY = 0.25;
const MOST_SIMILAR = 5;
const USES_OF_TERM = `SELECT COUNT(*) FROM "ReportTerm" WHERE "termId" = best."id"`;
const IN_TRASH = `"reportId" IN (SELECT "id" FROM "Report" WHERE "deletedAt" IS NOT NULL)`;

/** Of many matches, those that start with the text and the shortest are kept. An exact name leads, then the hottest. */
async function findTerms(db: Database, { text, kind }: SearchQuery): Promise<TermMatch[]> {
  const words = searchWords(text);
  if (words.length === 0) return [];
  const values = [...words.map((word) => `%${word}%`), kind ?? '%', `${searchable(text.trim())}%`];
  const terms = await db.$queryRawUnsafe<TermMatch[]>(
    `SELECT best."id", "kind", "name", "object",
       (${USES_OF_TERM}) - (${USES_OF_TERM} AND ${IN_TRASH}) AS "reports",
       (SELECT MAX("share") FROM "ReportTerm" WHERE "termId" = best."id") AS "peak"
     FROM (
       SELECT * FROM "Term"
       WHERE ${words.map((_, at) => `"searchText" LIKE $${at + 1}`).join(' AND ')} AND "kind" LIKE $${words.length + 1}
       ORDER BY "searchText" LIKE $${words.length + 2} DESC, LENGTH("name"), "id" LIMIT ${MOST_MATCHES + 1}
     ) AS best`,
    ...values,
  );
  const isExact = (term: TermMatch): number => Number(term.name.toLowerCase() === text.trim().toLowerCase());
  return terms
    .map((term) => ({ ...term, reports: Number(term.reports), peak: Number(term.peak) }))
    .sort((a, b) => isExact(b) - isExact(a) || b.peak - a.peak || b.reports - a.reports);
}

export async function searchReports(db: Database, query: SearchQuery): Promise<SearchResult> {
  const found = await findTerms(db, query);
  const matches = found.filter((term) => term.reports > 0).slice(0, MOST_MATCHES);
  const selected = matches.find((term) => term.id === query.termId) ?? matches[0] ?? null;
  const truncated = found.length > MOST_MATCHES;
  if (!selected) return { matches, truncated, selected, sightings: [] };

  const uses = await db.$queryRaw<(Omit<Sighting, 'report'> & { reportId: string })[]>`
    SELECT "reportId", "share", "self", "unverified", "folded" FROM "ReportTerm" JOIN "Report" ON "Report"."id" = "reportId"
    WHERE "termId" = ${selected.id} AND "deletedAt" IS NULL
    ORDER BY "share" DESC, "createdAt" DESC, "reportId" LIMIT ${query.limit} OFFSET ${query.offset}`;
  const sightings = await withReports(db, uses, (use) => ({
    share: Number(use.share),
    self: Number(use.self),
    unverified: Boolean(use.unverified),
    folded: Boolean(use.folded),
  }));
  return { matches, truncated, selected, sightings };
}

/** Earlier reports that spend their time in the same functions, the most alike first. */
export async function similarReports(db: Database, id: string): Promise<SimilarReport[]> {
  const signature = await db.reportTerm.findMany({
    where: { reportId: id, self: { gt: 0 } },
    orderBy: [{ self: 'desc' }, { termId: 'asc' }],
    take: SIGNATURE_FUNCTIONS,
  });
  const whole = signature.reduce((sum, { self }) => sum + self, 0);
  if (whole === 0) return [];

  const others = await db.$queryRaw<{ reportId: string; overlap: number }[]>`
    SELECT "reportId", "overlap" FROM (
      SELECT other."reportId", SUM(CASE WHEN other."self" < own."self" THEN other."self" ELSE own."self" END) AS "overlap"
      FROM (
        SELECT "termId", "self" FROM "ReportTerm" WHERE "reportId" = ${id} AND "self" > 0
        ORDER BY "self" DESC, "termId" LIMIT ${SIGNATURE_FUNCTIONS}
      ) AS own JOIN "ReportTerm" AS other ON other."termId" = own."termId"
      WHERE other."self" > 0
      GROUP BY other."reportId"
    ) AS overlapping JOIN "Report" ON "Report"."id" = "reportId"
    WHERE "deletedAt" IS NULL AND "status" = 'ready'
      AND "createdAt" < (SELECT "createdAt" FROM "Report" WHERE "id" = ${id})
    ORDER BY "overlap" DESC, "createdAt" DESC LIMIT ${MOST_SIMILAR}`;
  const alike = others.filter(({ overlap }) => Number(overlap) >= LEAST_SIMILARITY * whole);
  return withReports(db, alike, ({ overlap }) => ({ similarity: Math.min(1, Number(overlap) / whole) }));
}

async function withReports<Row extends { reportId: string }, Figures>(
  db: Database,
  rows: Row[],
  figuresOf: (row: Row) => Figures,
): Promise<(Figures & { report: InboxRow })[]> {
  const byId = new Map(rows.map((row) => [row.reportId, row]));
  const reports = await inboxRows(db, [...byId.keys()]);
  return reports.map((report) => ({ ...figuresOf(byId.get(report.id)!), report }));
}
