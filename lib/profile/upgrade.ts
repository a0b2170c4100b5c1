// All that is known of format version 1. Blobs never change, so one of that version is upgraded each time it is read.
import type { SchedulerEvents } from './event-kinds';
import type { Profile, StateRule } from './profile';
import type { Report } from './report';

interface ProfileOfVersion1 extends Omit<Profile, 'stateRule'> {
  stateRule: StateRule | 'linuxki';
  scheduler?: ({ length: number } & SchedulerEvents['columns']) | null;
}

/** Changes it in place, since a copy would read every section. */
export function upgradeReport(stored: unknown): Report {
  const report = stored as Omit<Report, 'profile'> & { profile: ProfileOfVersion1 };
  const { profile } = report;
  profile.collector = profile.stateRule === 'linuxki' ? 'linuxki' : null;
  if (profile.stateRule === 'linuxki') profile.stateRule = 'logged';
  profile.tables = {};
  if (profile.scheduler) {
    const { length, ...columns } = profile.scheduler;
    profile.tables.scheduler = { length, columns, texts: {} };
  }
  delete profile.scheduler;
  delete report.queryIndex;
  return report as Report;
}
