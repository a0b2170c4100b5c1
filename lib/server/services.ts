import type { Logger } from 'pino';
import type { Pipeline } from '@/lib/jobs/pipeline';
import type { Store } from '@/lib/store/store';
import type { SourceFetcher } from '@/lib/symbol-store/fetch-source';
import type { Team } from '@/lib/team/team';
import type { Metrics } from './metrics';
import type { Queries } from './queries/queries';

/** What routes work with: `c.var.services`. */
export interface Services {
  store: Store;
  pipeline: Pipeline;
  queries: Queries;
  /** Null while debuginfod is off. */
  sourceFetcher: SourceFetcher | null;
  team: Team;
  metrics: Metrics;
  log: Logger;
  /** TICKSCOPE_PUBLIC_URL. */
  publicUrl: URL | null;
}
