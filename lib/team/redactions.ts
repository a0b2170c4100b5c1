/** What a share link can hide. The ids are stored with links, and are part of the API. */
export const REDACTIONS = ['host', 'commands', 'paths', 'addresses', 'functions'] as const;
export type Redaction = (typeof REDACTIONS)[number];

export interface RedactionPolicy {
  hidden: Redaction[];
  /**
   * The secret from which aliases are derived. With it, a name has the same alias on both sides of a comparison and
   * after symbols are attached; without it, nobody can test a guess at the name.
   */
  aliasKey: string;
}

export const REDACTION_LABELS: Record<Redaction, { name: string; detail: string }> = {
  host: { name: 'Host name', detail: 'Also inside paths and command lines.' },
  commands: {
    name: 'Command lines and user names',
    detail: 'Processes, threads and containers get aliases.',
  },
  paths: { name: 'Paths', detail: 'Binaries, libraries and source files get aliases.' },
  addresses: { name: 'Raw addresses', detail: 'Frame addresses, mappings and build ids.' },
  functions: { name: 'User function names', detail: 'They get aliases. Kernel names stay.' },
};
