// Shared by the server and the pages, so this file imports nothing.

/** How many reports one request may list or change. */
export const MOST_AT_ONCE = 200;

export const PASSWORD_LENGTH = { least: 10, most: 128 } as const;

export const TRIAGE_STATUSES = ['new', 'investigating', 'needs-symbols', 'resolved'] as const;
export type TriageStatus = (typeof TRIAGE_STATUSES)[number];

export const TRIAGE_NAMES: Record<TriageStatus, string> = {
  new: 'New',
  investigating: 'Investigating',
  'needs-symbols': 'Needs symbols',
  resolved: 'Resolved',
};

export const INBOX_SORTS = [
  'createdAt',
  'title',
  'host',
  'triage',
  'assignee',
  'samples',
  'namedShare',
  'deletedAt',
] as const;
export type InboxSort = (typeof INBOX_SORTS)[number];

/** The most characters in each kind of text that people write. */
export const LONGEST = { name: 100, title: 200, label: 40, resolution: 2000, comment: 20_000, view: 16_000 } as const;

/** `@handle`, but not the @ of an email address. */
export const MENTION = /(?<![\w@/.])@([a-z0-9](?:[a-z0-9._-]*[a-z0-9])?)/gi;

/** A tab of a report with its query, such as `flame?state=SYS`. It can only lead to somewhere below the report. */
export const VIEW_PATTERN = /^(?:[a-z][a-z-]*)?(?:\?[^#\s]*)?$/;

export function viewHref(pageBase: string, view: string): string {
  return /^[a-z]/.test(view) ? `${pageBase}/${view}` : pageBase + view;
}
