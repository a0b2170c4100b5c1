'use client';

import { usePathname, useSearchParams } from 'next/navigation';
import { useCallback, useLayoutEffect, useMemo, type ComponentProps, type MouseEvent, type ReactNode } from 'react';
import { FILTER_NAMES } from '@/lib/query/filter';
import { urlOf, withQuery, type QueryValues } from './client';

interface StepOptions {
  /** Amend the present step, as while typing, so that the back button skips it. */
  replace?: boolean;
}

/** The query that the page on screen was drawn from. It follows the address only a moment later. */
let drawnQuery = new URLSearchParams();

/** Changes the address without asking the server for a page. The back button undoes it. */
export function go(href: string, options?: StepOptions): void {
  // An address that was made while drawing lacks a filter that has been clicked since.
  const { pathname, searchParams: wanted } = new URL(href, location.href);
  const latest = new URLSearchParams(location.search);
  const isAsDrawn = (query: URLSearchParams, name: string): boolean =>
    query.getAll(name).join() === drawnQuery.getAll(name).join();
  const stale = FILTER_NAMES.filter((name) => isAsDrawn(wanted, name) && !isAsDrawn(latest, name));
  const renewed = withQuery(wanted, Object.fromEntries(stale.map((name) => [name, latest.getAll(name)])));
  step(stale.length > 0 ? urlOf(pathname, renewed) : href, options);
}

function step(href: string, { replace }: StepOptions = {}): void {
  const { pathname, search } = location;
  if (href === pathname + search) return;
  history[replace ? 'replaceState' : 'pushState'](null, '', href);
  if (location.pathname !== pathname) scrollTo({ top: 0 });
}

/** Changes some of the address's parameters and keeps the rest. Null removes one. */
export function setParams(values: QueryValues, options?: StepOptions): void {
  step(urlOf(location.pathname, withQuery(location.search, values)), options);
}

export function useParams(): URLSearchParams {
  const text = useSearchParams().toString();
  const params = useMemo(() => new URLSearchParams(text), [text]);
  useLayoutEffect(() => void (drawnQuery = params), [params]);
  return params;
}

/** One parameter as state. Setting it to `fallback` or null takes it out of the address. */
export function useParam(name: string, fallback = ''): [string, (value: string | null, options?: StepOptions) => void] {
  const value = useSearchParams().get(name) ?? fallback;
  const set = useCallback(
    (next: string | null, options?: StepOptions) => setParams({ [name]: next === fallback ? null : next }, options),
    [name, fallback],
  );
  return [value, set];
}

/** A parameter with a closed set of values. The first is the default, and stands in for anything else. */
export function useChoice<Value extends string>(
  name: string,
  choices: readonly Value[],
): [Value, (value: Value) => void] {
  const [value, set] = useParam(name, choices[0]);
  return [choices.find((choice) => choice === value) ?? choices[0], set];
}

/** The path's segment after `base`, or '' when there is none. */
export function useSegmentAfter(base: string): string {
  return usePathname().slice(base.length).split('/')[1] ?? '';
}

/** A link to another view of the page on screen: instant, and still a real link to copy or open in a new tab. */
export function ViewLink({ href, onClick, ...rest }: ComponentProps<'a'> & { href: string }): ReactNode {
  function follow(event: MouseEvent<HTMLAnchorElement>): void {
    onClick?.(event);
    if (event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(href);
  }
  return <a href={href} onClick={follow} {...rest} />;
}
