/** Something in a report that looks wrong, with the evidence and what to do. */
export interface Finding {
  /** The rule's id, such as `slow-clocksource`. */
  id: string;
  severity: 'critical' | 'warning' | 'info';
  title: string;
  evidence: string;
  remedy: string;
  /** The view that shows it: a tab of the report, and query parameters for it. */
  link: { tab: string; query: Record<string, string> };
}
