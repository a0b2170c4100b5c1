import { plural } from '@/lib/base/format';
import { warningsOf, type Report } from '@/lib/profile/report';
import { redacted } from './disclosure';
import { Masker } from './masker';
import type { RedactionPolicy } from './redactions';
import { REPORT } from './report-fields';

/**
 * The report as a share link shows it. Every view and export behind the link is computed from this copy, so a search
 * cannot confirm a hidden name either.
 */
export function redactReport(report: Report, policy: RedactionPolicy): Report {
  if (policy.hidden.length === 0) return report;
  const copy = redacted(report, REPORT, new Masker(report, policy));
  const warnings = warningsOf(report).length;
  if (warnings > 0) copy.profile.warnings.push(`This link hides ${plural(warnings, 'warning')} about the trace.`);
  return copy;
}
