'use client';

import { useMemo } from 'react';
import { setParams, useFilterQuery } from '@/components/api';
import { FILTER_NAMES, NO_FILTER, parseFilter, type Filter } from '@/lib/query/filter';

/** A malformed filter counts as none here: the views show the server's message about it. */
export function readFilter(query: URLSearchParams): Filter {
  try {
    return parseFilter(query);
  } catch {
    return NO_FILTER;
  }
}

export function useFilter(): Filter {
  const query = useFilterQuery();
  return useMemo(() => readFilter(new URLSearchParams(query)), [query]);
}

/** The parameters that narrow a report, as against the event and the idle switch, which choose what is counted. */
export const NARROWING_PARAMETERS = FILTER_NAMES.filter((name) => name !== 'event' && name !== 'idle');

export function clearFilter(): void {
  setParams(Object.fromEntries(NARROWING_PARAMETERS.map((name) => [name, null])));
}

/** A click selects `value` alone, and a second click lets go. With Shift, Ctrl or Cmd it joins or leaves the rest. */
export function toggled<Value>(
  selected: readonly Value[] | null,
  value: Value,
  keys: { shiftKey: boolean; ctrlKey: boolean; metaKey: boolean },
): Value[] {
  const others = (selected ?? []).filter((other) => other !== value);
  const wasSelected = selected?.includes(value) ?? false;
  if (keys.shiftKey || keys.ctrlKey || keys.metaKey) return wasSelected ? others : [...others, value];
  return wasSelected && others.length === 0 ? [] : [value];
}
