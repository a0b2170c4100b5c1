// What became of each file that someone attached, to be said beside it.
import { formatList } from '@/lib/base/format';
import { append } from '@/lib/base/lists';
import type { Candidate, CodeObject, Report } from '@/lib/profile/report';
import type { SymbolFile, SymbolFileKind } from '@/lib/profile/symbol-file';
import type { Evidence } from './evidence';
import { JIT_MAP } from './user/jit-resolver';

export interface FileOutcome {
  status: 'used' | 'refused' | 'unused';
  /** Whole sentences. */
  detail: string;
}

/** A file as it was tried for one object. */
interface Trial extends Candidate {
  object: CodeObject;
  subject: string;
}

/** These name no code themselves, and are read whatever was sampled. */
const BACKGROUND_USES: Partial<Record<SymbolFileKind, string>> = {
  modules: 'Read as the list of the kernel’s modules.',
  manifest: 'Read for the build ids that it lists.',
  source: 'Kept for the pages of the functions whose lines lie in it.',
};

/** How the warnings go on that begin with the name of a file which was not taken. */
const COMPLAINT = / (?:was left out|was refused|was not used|is damaged, and was read in part)\b/g;

/** By each text that could be such a name, since a name may have those words too. */
function complaintsByFile(warnings: string[]): Map<string, string> {
  const complaints = new Map<string, string>();
  for (const warning of warnings.toReversed()) {
    for (const { index } of warning.matchAll(COMPLAINT)) complaints.set(warning.slice(0, index), warning.slice(index));
  }
  return complaints;
}

function trialsByFile({ profile, names }: Report): Map<string, Trial[]> {
  const trials = new Map<string, Trial[]>();
  for (const object of names.objects) {
    const path = object.path ?? `the generated code of process ${profile.processes[object.processes[0]]?.pid ?? '?'}`;
    for (const candidate of object.candidates) {
      // GPU code that a log does not place is called after its file.
      const subject = path === candidate.file ? 'its kernels' : path;
      append(trials, candidate.file, { ...candidate, object, subject });
    }
  }
  return trials;
}

/** A file that fitted as well, and would have given the names, is refused with a mention of the one that was chosen. */
function rivalsOf({ file, object }: Trial): string[] {
  return object.candidates.flatMap((other) =>
    other.status === 'refused' && other.detail.replace(/\.$/, ' ').includes(` ${file} `) ? other.file : [],
  );
}

/** A process's JIT maps are listed with the last supplied first, and are asked in that order. */
function earlierJitMaps({ file, detail, object }: Trial): string[] {
  const maps = object.candidates.filter((other) => other.detail === JIT_MAP).map((other) => other.file);
  return detail === JIT_MAP ? maps.slice(maps.indexOf(file) + 1) : [];
}

/** A file that is among `usedFiles`, for another program of the same name, is no rival. */
function describeUse(used: Trial[], usedFiles: Set<string>): string {
  const subjects = formatList([...new Set(used.map(({ subject }) => subject))], 3);
  const rivals = [...new Set(used.flatMap(rivalsOf))].filter((rival) => !usedFiles.has(rival));
  const outranked = used.flatMap(earlierJitMaps);
  return [
    `For ${subjects} (${used[0].detail}).`,
    used.some(({ match }) => match === 'path') && 'Nothing proves that it is the one that ran.',
    rivals.length > 0 && `It replaces ${formatList(rivals, 3)}, of another build, and any names from there.`,
    outranked.length > 0 &&
      `Where it differs from ${formatList(outranked, 3)}, its names replace those, as unverified.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function outcomeOfTrials(trials: Trial[], usedFiles: Set<string>): FileOutcome | undefined {
  const used = trials.filter(({ status }) => status === 'used');
  if (used.length > 0) return { status: 'used', detail: describeUse(used, usedFiles) };
  const spare = trials.find(({ status }) => status === 'superseded');
  if (spare) return { status: 'unused', detail: `It fits ${spare.subject}, but adds nothing to the other files.` };
  return trials.length > 0
    ? { status: 'refused', detail: `Not for ${trials[0].subject}. ${trials[0].detail}` }
    : undefined;
}

/** `evidence` is what the report was named with. Files must differ in name. The answer is null for one that fits nothing. */
export function fileOutcomes(report: Report, evidence: Evidence): (file: SymbolFile) => FileOutcome | null {
  const trials = trialsByFile(report);
  const complaints = complaintsByFile(report.names.warnings);
  const usedFiles = new Set([...trials.values()].flat().flatMap(({ file, status }) => (status === 'used' ? file : [])));
  return (file) => {
    const tried = outcomeOfTrials(trials.get(file.name) ?? [], usedFiles);
    if (tried) return tried;
    if (evidence.isSupplement(file))
      return { status: 'used', detail: 'Kept for the binaries whose DWARF refers to it.' };
    const complaint = complaints.get(file.name);
    if (complaint) return { status: 'refused', detail: `It${complaint}` };
    if (evidence.isCrowded(file))
      return { status: 'unused', detail: 'It is one of many files of its name or build, and others were tried first.' };
    if (evidence.wasTried(file) && file.kind === 'maps')
      return { status: 'used', detail: 'Consulted for the processes whose maps the trace lacks.' };
    const use = BACKGROUND_USES[file.kind];
    return use ? { status: 'used', detail: use } : null;
  };
}
