const SEVERITIES = ['critical', 'warning', 'info'] as const;

/** Something in a report that looks wrong, with the evidence and what to do. */
export interface Finding {
  /** The rule's id, such as `slow-clocksource`. */
  id: string;
  severity: (typeof SEVERITIES)[number];
  title: string;
  evidence: string;
  remedy: string;
  /** The view that shows it: a tab of the report, and query parameters for it. Absent where the evidence is all there is. */
  link?: { tab: string; query: Record<string, string> };
}

/** The most severe first. */
export function bySeverity(a: Finding, b: Finding): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
}
