import { createRequire } from 'node:module';
import { messageOf, UsageError } from '@/lib/base/errors';
import { SWITCH, textParameter, type ValuesOf } from './parameters';

const LONGEST_PATTERN = 500;

export const SEARCH_PARAMETERS = { search: textParameter('search'), regex: SWITCH };

export type Search = (text: string) => boolean;

/** The query's `search`, ignoring case. Patterns run on RE2, whose time is linear whatever a visitor types. */
export function searchOf({ search: text, regex }: ValuesOf<typeof SEARCH_PARAMETERS>): Search | null {
  if (!text) return null;
  if (!regex) {
    const needle = text.toLowerCase();
    return (name) => name.toLowerCase().includes(needle);
  }
  if (text.length > LONGEST_PATTERN) throw new UsageError(`A pattern can have ${LONGEST_PATTERN} characters at most.`);
  const { RE2JS } = createRequire(import.meta.url)('re2js') as typeof import('re2js');
  try {
    const pattern = RE2JS.compile(text, RE2JS.CASE_INSENSITIVE);
    return (name) => pattern.test(name);
  } catch (error) {
    throw new UsageError(`"${text}" is not a regular expression: ${messageOf(error)}`);
  }
}
