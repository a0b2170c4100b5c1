'use client';

import type { UseQueryResult } from '@tanstack/react-query';
import { useMemo, useState, useSyncExternalStore } from 'react';
import { useChoice, useParams, useReportQuery, type QueryValues } from '@/components/api';
import { useExportOffer } from '@/components/report/on-screen';
import { SHAPE_PARAMETERS } from '@/lib/query/shape';
import type { FlameNodes } from '@/lib/views/flame/flame';
import { heaviestFirst } from '@/lib/views/flame/heaviest-first';

export function useFlameShape(): QueryValues {
  const params = useParams();
  return Object.fromEntries(
    [...Object.keys(SHAPE_PARAMETERS), 'search', 'regex'].map((name) => [name, params.getAll(name)]),
  );
}

const LAYOUTS = ['flame', 'icicle', 'tree'] as const;
type Layout = (typeof LAYOUTS)[number];

export function useLayout(): [Layout, (layout: Layout) => void] {
  return useChoice('layout', LAYOUTS);
}

/** Offers a flame graph to the Export menu, zoomed and laid out as it is on screen. `values` are what its view was asked. */
export function useGraphExport(title: string, values: QueryValues, failed: boolean): void {
  const params = useParams();
  const [layout] = useLayout();
  useExportOffer(
    'graph',
    title,
    { zoom: params.get('zoom'), heavy: params.get('heavy') === '1', layout, ...values },
    failed,
  );
}

/** Siblings come by name, which keeps a frame in its place from one filter to the next. `heavy=1` sorts them by width. */
export function useOrdered<Graph extends { nodes: FlameNodes }>(graph: Graph, alwaysHeavy = false): Graph {
  const heavy = useParams().get('heavy') === '1' || alwaysHeavy;
  return useMemo(() => (heavy ? { ...graph, nodes: heaviestFirst(graph.nodes) } : graph), [graph, heavy]);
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
