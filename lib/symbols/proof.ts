// The one place that decides whether a name is proved. A resolver only says what each link of the name rests on.
import type { Doubt } from '@/lib/profile/doubts';

/** The grounds that prove a link. Anything else is a doubt. */
const PROOFS = {
  /** That the symbols are of the code that ran. */
  file: ['same-build', 'named-by-recorder'],
  /** That this code was at the address at the time. */
  mapping: ['recorded', 'not-needed'],
  /** That the symbol covers the address, and is the only one that can have run there. */
  symbol: ['covers'],
} as const;

type Link = keyof typeof PROOFS;

/** What a name rests on. Every link has to be given, so none is proved by being forgotten. */
export type Grounds = { [Each in Link]: (typeof PROOFS)[Each][number] | Doubt };

/** The doubt about the first link that is not proved. Null only if all are. */
export function doubtAbout(grounds: Grounds): Doubt | null {
  for (const link of ['file', 'mapping', 'symbol'] as const) {
    if (!(PROOFS[link] as readonly string[]).includes(grounds[link])) return grounds[link] as Doubt;
  }
  return null;
}
