/** What a share link can hide. The ids are stored with links, and are part of the API. */
export const REDACTIONS = ['host', 'commands', 'paths', 'addresses', 'functions'] as const;
export type Redaction = (typeof REDACTIONS)[number];

export const REDACTION_LABELS: Record<Redaction, { name: string; detail: string }> = {
  host: { name: 'Host name', detail: 'Also where it is part of a path, a command line or a message.' },
  commands: {
    name: 'Command lines and user names',
    detail: 'Processes, threads and containers are numbered instead of named.',
  },
  paths: { name: 'Paths', detail: 'Binaries, libraries and source files are numbered instead of named.' },
  addresses: { name: 'Raw addresses', detail: 'Frame addresses, mappings and build ids.' },
  functions: { name: 'User function names', detail: 'User and GPU functions are numbered. Kernel names stay.' },
};
