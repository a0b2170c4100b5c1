/** What a share link can hide. The ids are stored with links, and are part of the API. */
export const REDACTIONS = ['host', 'commands', 'paths', 'addresses', 'functions'] as const;
export type Redaction = (typeof REDACTIONS)[number];

/**
 * What a link shows only if it was made to, since its maker must have been able to preview it. The ids are stored.
 * - `events`: the tables of system calls, block requests and interrupts, and all that rests on them.
 * - `code`: the source and instructions of sampled functions.
 */
export const EXTRAS = ['events', 'code'] as const;
export type Extra = (typeof EXTRAS)[number];

export interface RedactionPolicy {
  hidden: Redaction[];
  extras?: Extra[];
  /**
   * The secret from which aliases are derived. With it, a name has the same alias on both sides of a comparison and
   * after symbols are attached; without it, nobody can test a guess at the name.
   */
  aliasKey: string;
}

/** Whether the link's holder sees the same report as the team. */
export function showsWholeReport({ hidden, extras }: RedactionPolicy): boolean {
  return hidden.length === 0 && !!extras?.includes('events');
}

/** Source and instructions cannot be redacted, so no link that hides anything shows them. */
export function showsCode({ hidden, extras }: RedactionPolicy): boolean {
  return hidden.length === 0 && !!extras?.includes('code');
}

export const REDACTION_LABELS: Record<Redaction, { name: string; detail: string }> = {
  host: { name: 'Host name', detail: 'Also inside paths and command lines. Socket addresses get aliases.' },
  commands: {
    name: 'Command lines and user names',
    detail: 'Processes, threads and containers get aliases.',
  },
  paths: { name: 'Paths', detail: 'Files of every kind get aliases, and system calls lose their arguments.' },
  addresses: { name: 'Raw addresses', detail: 'Frame addresses, mappings and build ids.' },
  functions: { name: 'User function names', detail: 'They get aliases. Kernel names stay.' },
};
