'use client';

import type { UseQueryResult } from '@tanstack/react-query';
import { useState, useSyncExternalStore } from 'react';
import { useParams, useReportQuery, type QueryValues } from '@/components/api';

/** The parameters that shape a graph on the server, apart from the zoom. */
const SHAPE_PARAMETERS = [
  'inverted',
  'group',
  'inlined',
  'collapse',
  'focus',
  'subtree',
  'hide',
  'hideObject',
  'search',
  'regex',
];

export function useFlameOptions(): { values: QueryValues; icicle: boolean } {
  const params = useParams();
  return {
    values: Object.fromEntries(SHAPE_PARAMETERS.map((name) => [name, params.getAll(name)])),
    icicle: params.get('layout') === 'icicle',
  };
}

/**
 * Fetches a result that holds flame graphs. Zooming needs no query, unless the server left out narrow frames: then
 * the zoomed part is fetched in full, while the graph at hand zooms at once.
 */
export function useZoomableQuery<Result>(
  path: string,
  values: QueryValues,
  zooms: Record<string, string | null>,
  isPruned: (result: Result) => boolean,
): UseQueryResult<Result> {
  const whole = useReportQuery<Result>(path, values);
  const wanted = Object.values(zooms).map((zoom) => zoom ?? '');
  const enabled = wanted.some(Boolean) && whole.data !== undefined && isPruned(whole.data);
  const part = useReportQuery<Result>(path, { ...values, ...zooms }, { enabled });
  const [held, setHeld] = useState(wanted);
  if (enabled && part.data && !part.isPlaceholderData && held.join() !== wanted.join()) setHeld(wanted);
  // An earlier zoom's answer holds only its own subtree, so it can stand in for a deeper zoom but not a wider one.
  const partCovers = !part.isPlaceholderData || wanted.every((zoom, index) => zoom.startsWith(held[index]));
  return enabled && (part.data || part.error) && partCovers ? part : whole;
}

function watchWindow(onChange: () => void): () => void {
  addEventListener('resize', onChange);
  return () => removeEventListener('resize', onChange);
}

/** The height of the window that is left once `taken` pixels have gone to the rest of the page. */
export function useRoomBelow(taken: number): number {
  const windowHeight = useSyncExternalStore(
    watchWindow,
    () => innerHeight,
    () => 900,
  );
  return Math.max(340, windowHeight - taken);
}
