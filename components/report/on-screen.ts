'use client';

// Graphs and tables tell the Export menu of themselves, so that it saves what is on screen and knows no tab.
import { useEffect, useSyncExternalStore } from 'react';
import { withQuery, type QueryValues } from '@/components/api';

export interface OnScreen {
  kind: 'graph' | 'table';
  title: string;
  /** What its export takes besides the filter and the format. */
  query: string;
}

const NOTHING: OnScreen[] = [];
let shown = NOTHING;
const listeners = new Set<() => void>();

function show(next: OnScreen[]): void {
  shown = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useOnScreen(): OnScreen[] {
  return useSyncExternalStore(
    subscribe,
    () => shown,
    () => NOTHING,
  );
}

/**
 * Offers a graph or table for as long as it is on screen, and gives its `query`. Null offers nothing. Where the view
 * has `failed`, as it does by a bad regular expression, the search is left out: it would fail the download too.
 */
export function useExportOffer(
  kind: OnScreen['kind'],
  title: string | null,
  values: QueryValues,
  failed: boolean,
): string {
  const query = String(withQuery('', failed ? { ...values, search: null, regex: null } : values));
  const name = title && failed && String(values.search ?? '') ? `${title}, without the search` : title;
  useEffect(() => {
    if (!name) return;
    const offer = { kind, title: name, query };
    show([...shown, offer]);
    return () => show(shown.filter((other) => other !== offer));
  }, [kind, name, query]);
  return query;
}
