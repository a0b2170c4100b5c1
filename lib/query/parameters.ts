// A query parameter is declared once. Its declaration reads and checks it, and tells share links how to carry it.
import { UsageError } from '@/lib/base/errors';

/**
 * What a value holds, and so what a redacted link must do with it.
 * - `plain`: numbers, or words of Tickscope's own.
 * - `name`: a whole name or key from the report, which needs its alias.
 * - `hashes`: hashes of keys (see `pathStep`), which would let a guess at a hidden name be tested.
 * - `search`: any text, which may be a part of a hidden name.
 */
export type Holds = 'plain' | 'name' | 'hashes' | 'search';

export interface Parameter<Value = unknown> {
  holds: Holds;
  /** Gets all the values that the query has under `name`. A bad one is a UsageError. */
  read(texts: string[], name: string): Value;
}

export type ParameterSet = Record<string, Parameter>;
export type ValuesOf<Declared extends ParameterSet> = { [Name in keyof Declared]: ReturnType<Declared[Name]['read']> };

export function readParameters<Declared extends ParameterSet>(
  declared: Declared,
  query: URLSearchParams,
): ValuesOf<Declared> {
  const values = Object.entries(declared).map(([name, { read }]) => [name, read(query.getAll(name), name)]);
  return Object.fromEntries(values);
}

/** Of one value. Null where it is absent or empty. */
export function singleParameter<Value>(
  holds: Holds,
  parse: (text: string, name: string) => Value,
): Parameter<Value | null> {
  return { holds, read: ([text], name) => (text ? parse(text, name) : null) };
}

export function textParameter(holds: Holds): Parameter<string | null> {
  return singleParameter(holds, (text) => text);
}

/** It may be repeated. */
export function textsParameter(holds: Holds): Parameter<string[]> {
  return { holds, read: (texts) => texts.filter(Boolean) };
}

export const SWITCH = singleParameter('plain', (text, name) => {
  if (text === '1' || text === 'true') return true;
  if (text === '0' || text === 'false') return false;
  throw new UsageError(`${name} must be 1 or 0, not "${text}".`);
});

export function integerParameter(least: number, most: number): Parameter<number | null> {
  return singleParameter('plain', (text, name) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new UsageError(`${name} must be a whole number from ${least} to ${most}, not "${text}".`);
  });
}

export function choiceParameter<const Choice extends string>(choices: readonly Choice[]): Parameter<Choice | null> {
  return singleParameter('plain', (text, name) => oneOf(choices, text, name)!);
}

/** For a parameter whose choices depend on the report. */
export function oneOf<Choice extends string>(
  choices: readonly Choice[],
  text: string | null,
  name: string,
): Choice | null {
  if (text === null || choices.includes(text as Choice)) return text as Choice | null;
  throw new UsageError(`${name} must be one of ${choices.join(', ')}, not "${text}".`);
}

/** In a comparison, a parameter holds for both sides, and `before.from` and the like for one. */
export function queryOfSide(query: URLSearchParams, side: string): URLSearchParams {
  const prefix = `${side}.`;
  const shared = [...query].filter(([name]) => !query.has(prefix + name));
  return new URLSearchParams(
    shared.map(([name, value]) => [name.startsWith(prefix) ? name.slice(prefix.length) : name, value]),
  );
}
