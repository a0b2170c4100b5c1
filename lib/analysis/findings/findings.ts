import type { Finding } from '@/lib/profile/finding';
import type { Report } from '@/lib/profile/report';

export function findingsOf(report: Report): Finding[] {
  return report.profile.events.flatMap(() => []);
}
