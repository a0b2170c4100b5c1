import { createHash } from 'node:crypto';
import type { Finding } from '@/lib/profile/finding';
import type { NameMarks } from '@/lib/profile/marks';
import type { StateName } from '@/lib/profile/profile';
import { inBatches, type Transaction } from '@/lib/store/database';
import { holdShared, transactionInTurn } from '@/lib/store/locks';
import type { Store } from '@/lib/store/store';
import { refreshSearchText, searchable } from './search-text';

export const TERM_KINDS = ['function', 'module', 'finding'] as const;
export type TermKind = (typeof TERM_KINDS)[number];

/** The part of a report's summary that the inbox and the search keep. Shares are of busy samples, from 0 to 1. */
export interface IndexedSummary {
  host: string | null;
  samples: number;
  states: Record<StateName, number>;
  namedShare: number | null;
  /** The most serious first. */
  findings: Pick<Finding, 'id' | 'severity' | 'title'>[];
  functions: ({ name: string; object: string | null; selfShare: number; totalShare: number } & NameMarks)[];
  objects: { path: string; totalShare: number }[];
}

interface TermUse {
  kind: TermKind;
  name: string;
  object: string;
  searchText: string;
  share: number;
  self: number;
  unverified: boolean;
  folded: boolean;
}

const ROWS_AT_ONCE = 160;
const MOST_OTHER_NAMES = 5;

/** PostgreSQL's text cannot hold a NUL, and a symbol table can. */
const withoutNul = (text: string): string => text.replaceAll('\0', '');

function termsOf({ functions, objects, findings }: IndexedSummary): Map<string, TermUse> {
  const terms = new Map<string, TermUse>();
  const add = (kind: TermKind, name: string, object: string, use: Partial<TermUse>, words = name): void => {
    const id = createHash('sha256').update([kind, object, name].join('\0')).digest('base64url').slice(0, 12);
    const seen = terms.get(id);
    terms.set(id, {
      kind,
      name: withoutNul(name),
      object: withoutNul(object),
      searchText: searchable(words),
      share: Math.max(seen?.share ?? 0, use.share ?? 0),
      self: (seen?.self ?? 0) + (use.self ?? 0),
      unverified: Boolean(seen?.unverified || use.unverified),
      folded: Boolean(seen?.folded || use.folded),
    });
  };
  for (const { name, object, totalShare: share, selfShare: self, unverified, otherNames = [] } of functions) {
    const use = { share, unverified, folded: otherNames.length > 0 };
    add('function', name, object ?? '', { ...use, self });
    for (const other of otherNames.slice(0, MOST_OTHER_NAMES)) add('function', other, object ?? '', use);
  }
  for (const { path, totalShare: share } of objects) add('module', path, '', { share });
  // A title has this report's figures in it, so the rule's id is the term, and the title only helps to find it.
  for (const { id, title } of findings) add('finding', id, '', {}, `${id} ${id.replaceAll('-', ' ')} ${title}`);
  return terms;
}

/** Prisma's createMany cannot skip duplicates on SQLite, and holds the web thread more than twice as long. */
async function insertRows(tx: Transaction, table: string, rows: (string | number | boolean)[][]): Promise<void> {
  for (const batch of inBatches(rows, ROWS_AT_ONCE)) {
    const places = batch.map((row, at) => `(${row.map((_, column) => `$${at * row.length + column + 1}`).join()})`);
    await tx.$executeRawUnsafe(`INSERT INTO ${table} VALUES ${places.join()} ON CONFLICT DO NOTHING`, ...batch.flat());
  }
}

/** Replaces what the inbox and "seen before" know of a report. */
export async function indexReport(
  store: Store,
  tx: Transaction,
  reportId: string,
  summary: IndexedSummary,
): Promise<void> {
  const { samples, states, namedShare, findings } = summary;
  const allStates = states.USER + states.SYS + states.INTR + states.IDLE;
  const shareOf = (state: StateName): number => (allStates > 0 ? states[state] / allStates : 0);
  // In one order everywhere, so that two reports indexed at once cannot deadlock on the terms that they share.
  const terms = [...termsOf(summary)].sort(([a], [b]) => (a < b ? -1 : 1));

  const { count } = await tx.report.updateMany({
    where: { id: reportId },
    data: {
      host: withoutNul(summary.host ?? ''),
      samples,
      userShare: shareOf('USER'),
      sysShare: shareOf('SYS'),
      intrShare: shareOf('INTR'),
      idleShare: shareOf('IDLE'),
      namedShare,
      findingTitle: findings[0] ? withoutNul(findings[0].title) : null,
      findingSeverity: findings[0]?.severity ?? null,
    },
  });
  // Purged while it was being read.
  if (count === 0) return;
  await refreshSearchText(tx, reportId);

  await holdShared(store, tx, 'terms');
  const entries = terms.map(([id, term]) => [id, term.kind, term.name, term.object, term.searchText]);
  await insertRows(tx, '"Term" ("id", "kind", "name", "object", "searchText")', entries);
  await tx.reportTerm.deleteMany({ where: { reportId } });
  const uses = terms.map(([id, term]) => [reportId, id, term.share, term.self, term.unverified, term.folded]);
  await insertRows(tx, '"ReportTerm" ("reportId", "termId", "share", "self", "unverified", "folded")', uses);
}

/** Waits for the reports that are being indexed: a term that one of them is about to use would look unused. */
export async function removeUnusedTerms(store: Store): Promise<void> {
  await transactionInTurn(store, 'terms', (tx) => tx.term.deleteMany({ where: { reports: { none: {} } } }));
}
