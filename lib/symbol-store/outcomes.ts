import type { Report } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import type { Evidence } from '@/lib/symbols/evidence';
import { fileOutcomes, type FileOutcome } from '@/lib/symbols/file-outcomes';

/** By `attachedAs`. A debug package has thousands of files that fit nothing, so those are left out. */
export type AttachedOutcomes = Record<string, FileOutcome>;

/** Says which of a report's attached files one is. */
export interface MaybeAttached {
  attachedAs?: string;
  /** An earlier file has the name that it was sent under. */
  isRenamed?: boolean;
}

export function attachedOutcomes(
  report: Report,
  files: (SymbolFile & MaybeAttached)[],
  evidence: Evidence,
): AttachedOutcomes {
  const outcomeOf = fileOutcomes(report, evidence);
  const outcomes: AttachedOutcomes = {};
  for (const file of files) {
    const outcome = file.attachedAs && outcomeOf(file);
    if (!outcome) continue;
    const alias = file.isRenamed ? ` The report calls it ${file.name}.` : '';
    outcomes[file.attachedAs!] = { ...outcome, detail: outcome.detail + alias };
  }
  return outcomes;
}
