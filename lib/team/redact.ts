import { defineLazy } from '@/lib/base/container';
import { plural } from '@/lib/base/format';
import type { Profile } from '@/lib/profile/profile';
import { warningsOf, type Report } from '@/lib/profile/report';
import { redacted } from './disclosure';
import { Masker } from './masker';
import type { RedactionPolicy } from './redactions';
import { REPORT } from './report-fields';

/**
 * The report as a share link shows it. Every view and export behind the link is computed from this copy, so a search
 * cannot confirm a hidden name either.
 */
export function redactReport(whole: Report, policy: RedactionPolicy): Report {
  const report = policy.extras?.includes('events') ? whole : withoutEvents(whole);
  if (policy.hidden.length === 0) return report;
  const copy = redacted(report, REPORT, new Masker(report, policy));
  const warnings = warningsOf(report).length;
  if (warnings > 0) copy.profile.warnings.push(`This link hides ${plural(warnings, 'warning')} about the trace.`);
  return copy;
}

/** With no more of the trace than release 0.1 read: the samples, and the switches beside LinuxKI's. */
function withoutEvents({ profile, names, queryIndex }: Report): Report {
  const hadSwitches = profile.collector === 'linuxki' && profile.events.some(({ samples }) => samples.length > 0);
  const tables = { scheduler: hadSwitches ? profile.tables.scheduler : undefined };
  const copy = { tables, resources: [], devices: [], hostCounters: undefined } as Partial<Profile> as Profile;
  // A spread would read every section of a stored profile.
  for (const name of Object.keys(profile) as (keyof Profile)[]) {
    if (!(name in copy)) defineLazy(copy, name, () => profile[name]);
  }
  return { profile: copy, names: { ...names, locks: undefined }, queryIndex };
}
