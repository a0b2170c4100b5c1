// What is said beside a name that may not be the true one. Whatever shows or copies a name takes its marks along.
import { DOUBTS, type Doubt } from './doubts';

export interface NameMarks {
  /** The name could not be proved. */
  unverified?: boolean;
  /** Why not. A report of format version 1 does not say. */
  doubt?: Doubt;
  /** Different functions were folded into this one's code, and any of them may have run. */
  otherNames?: string[];
}

export const UNVERIFIED_MEANING = 'The name could not be proved to be that of the code that ran.';
const OTHER_NAMES_SHOWN = 3;

/** The marks of a name that stands for several frames, or for both sides of a comparison: one doubt marks them all. */
export function joinMarks(...all: (NameMarks | undefined)[]): NameMarks & { unverified: boolean } {
  const doubt = all.find((marks) => marks?.doubt)?.doubt;
  const otherNames = [...new Set(all.flatMap((marks) => marks?.otherNames ?? []))];
  return {
    unverified: all.some((marks) => marks?.unverified),
    ...(doubt && { doubt }),
    ...(otherNames.length > 0 && { otherNames }),
  };
}

/** "or f, g, h and 12 more". */
export function orOtherNames(otherNames: string[]): string {
  const more = otherNames.length - OTHER_NAMES_SHOWN;
  return `or ${otherNames.slice(0, OTHER_NAMES_SHOWN).join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}

/** A few words for each mark. */
export function markWords({ unverified, otherNames }: NameMarks): string[] {
  return [...(otherNames ? [orOtherNames(otherNames)] : []), ...(unverified ? ['unverified'] : [])];
}

/** "encrypt [or parse] [unverified]". */
export function markedName(name: string, marks: NameMarks): string {
  return [name, ...markWords(marks).map((words) => `[${words}]`)].join(' ');
}

export function doubtMeaning({ doubt }: NameMarks): string {
  return doubt ? DOUBTS[doubt] : UNVERIFIED_MEANING;
}

export function foldingMeaning(otherNames: string[]): string {
  return `The compiler or linker gave several functions this same code. What ran may be this one, ${orOtherNames(otherNames)}.`;
}

/** A sentence or two for each mark. */
export function markMeanings(marks: NameMarks): string[] {
  return [
    ...(marks.otherNames ? [foldingMeaning(marks.otherNames)] : []),
    ...(marks.unverified ? [doubtMeaning(marks)] : []),
  ];
}
