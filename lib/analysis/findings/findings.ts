import type { Finding } from '@/lib/profile/finding';
import type { Report } from '@/lib/profile/report';
import { debuggerFindings } from '../debugger/findings';
import { gpuFindings } from '../gpu/findings';

export function findingsOf(report: Report): Finding[] {
  return [...debuggerFindings(report), ...gpuFindings(report)];
}
