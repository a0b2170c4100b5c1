/** Why a frame has no name, in the order they are tested. The ids are part of the JSON report. */
export const REASON_MEANINGS = {
  'no-stack': 'The function that ran was not recorded',
  'no-kallsyms': 'No kernel symbols came with the trace',
  'kallsyms-hidden': 'The kernel symbols’ addresses are all zero',
  'not-in-kallsyms': 'No kernel symbol covers the address',
  'no-maps': 'No process maps came with the trace',
  'process-exited': 'The process was gone when the maps were read',
  unmapped: 'The address is in no executable mapping',
  vdso: 'The address is in the kernel’s vDSO',
  jit: 'Generated code that no JIT map covers',
  'symbols-mismatch': 'The supplied file is from another build',
  'deleted-file': 'The file was deleted or replaced while it ran',
  'no-symbols': 'No symbol table for the file came with the trace',
  'symbol-gap': 'No symbol in the table covers the address',
  'unresolved-upstream': 'The tool that wrote the input had no name for it',
} as const;

export type Reason = keyof typeof REASON_MEANINGS;

export function isReason(text: string): text is Reason {
  return Object.hasOwn(REASON_MEANINGS, text);
}

/** What to do about an UNKNOWN. */
export interface Remedy {
  /** A sentence or two. */
  summary: string;
  /** Shell commands for the traced host, correctly quoted. */
  commands: string[];
}
