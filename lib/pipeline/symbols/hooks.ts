import type { JobHandler } from '@/lib/pipeline/pipeline';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import type { Transaction } from '@/lib/store/database';
import type { Store } from '@/lib/store/store';
import type { NamingFacts } from './tasks';

export type StoredSymbolFile = Omit<SymbolFile, 'source'> & { blob: string };

/** The files to name a report with, beyond its capture's own. `facts` is null until it has been named once. */
export const extraSymbolFiles: (
  store: Store,
  reportId: string,
  facts: NamingFacts | null,
) => Promise<StoredSymbolFile[]> = async () => [];

/** Runs in the transaction that gives a report its new names. */
export const recordNaming: (db: Transaction, reportId: string, facts: NamingFacts) => Promise<void> = async () => {};

export const tidySymbols: (store: Store) => Promise<void> = async () => {};

export const symbolJobs: Record<string, JobHandler> = {};
