import { InputError } from '@/lib/base/errors';
import { BACKLOG_JOB, NAMING_JOB } from '@/lib/store/job-queue';
import type { Store } from '@/lib/store/store';
import { WorkerError } from '@/lib/workers/worker-process';
import type { SymbolContext } from './context';

// A change to a report's symbol files is counted in the transaction that makes it, and applied afterwards: at once for
// the person who waits, else by a job. So a crash in between loses nothing.

/** The last naming asked for in this process, by report. */
const turns = new Map<string, Promise<void>>();

async function nameIfBehind(context: SymbolContext, reportId: string): Promise<void> {
  const { db } = context.store;
  const state = await db.reportSymbols.findUnique({ where: { reportId } });
  if (!state || state.applied >= state.changes) return;
  const pending = await db.attachment.findMany({ where: { reportId, namedAfter: null }, select: { id: true } });
  let error: string | null = null;
  let namedAfter = state.namedSamples;
  try {
    const facts = await context.nameReport(reportId);
    if (!facts) return;
    namedAfter = facts.coverage.namedSamples;
  } catch (failure) {
    // Trying again would fail again. The report keeps the names it had.
    if (!(failure instanceof InputError || failure instanceof WorkerError)) throw failure;
    error = failure.message;
  }
  await db.$transaction(async (tx) => {
    await tx.attachment.updateMany({ where: { id: { in: pending.map(({ id }) => id) } }, data: { namedAfter } });
    await tx.reportSymbols.updateMany({
      where: { reportId, applied: { lt: state.changes } },
      data: { applied: state.changes, error },
    });
  });
}

/** Names the report again if its files have changed. Calls for one report take turns, so the work is done once. */
export function applyChanges(context: SymbolContext, reportId: string): Promise<void> {
  const run = (): Promise<void> => nameIfBehind(context, reportId);
  const turn = (turns.get(reportId) ?? Promise.resolve()).then(run, run).finally(() => {
    if (turns.get(reportId) === turn) turns.delete(reportId);
  });
  turns.set(reportId, turn);
  return turn;
}

/** The reports whose names are behind their files: of all, or of the one given. */
async function reportsBehind({ db }: Store, reportId?: string): Promise<string[]> {
  const behind = await db.reportSymbols.findMany({
    where: { reportId, changes: { gt: db.reportSymbols.fields.applied }, report: { revision: { gt: 0 } } },
    select: { reportId: true },
  });
  return behind.map((state) => state.reportId);
}

/** Queues a job for each report whose names are behind its files, or for the one given ahead of those. */
export async function queueChangedReports(store: Store, reportId?: string): Promise<void> {
  await store.jobs.add(reportId ? NAMING_JOB : BACKLOG_JOB, await reportsBehind(store, reportId));
}

/** For a report that someone is looking at, which should not wait for thousands of others to get its new names. */
export async function hurryChanges(store: Store, reportId: string): Promise<void> {
  for (const id of await reportsBehind(store, reportId)) await store.jobs.hurry(id);
}
