import type { Store } from '@/lib/store/store';
import type { NamingFacts } from './facts';
import { unpackSymbols } from './unpack';

/** What changing a report's symbol files needs of the server. */
export interface SymbolContext {
  store: Store;
  /** In a worker. */
  unpackSymbols: typeof unpackSymbols;
  /** Names a report with the files that it has now. Null if it is gone, or has not been read yet. */
  nameReport(reportId: string): Promise<NamingFacts | null>;
}
