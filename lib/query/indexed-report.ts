import type { Profile } from '@/lib/profile/profile';
import type { Names, Report } from '@/lib/profile/report';
import { FunctionIndex } from './function-index';
import { Remembering } from './remembering';
import type { Grouping } from './shape';
import { groupThreads, type ThreadGroups } from './thread-groups';

/**
 * A report, with all that queries have worked out from it. Whoever holds the object holds its indexes: keep it to answer
 * many queries. The report itself must not change.
 */
export class IndexedReport extends Remembering implements Report {
  readonly profile: Profile;
  readonly names: Names;
  readonly queryIndex: Report['queryIndex'];
  readonly functions: FunctionIndex;

  constructor({ profile, names, queryIndex }: Report) {
    super();
    this.profile = profile;
    this.names = names;
    this.queryIndex = queryIndex;
    this.functions = new FunctionIndex(names);
  }

  threadGroups(grouping: Grouping, byName = false): ThreadGroups {
    return this.remember(groupThreads, grouping, byName);
  }
}

export function indexed(report: Report): IndexedReport {
  return report instanceof IndexedReport ? report : new IndexedReport(report);
}
