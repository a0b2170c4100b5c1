'use client';

import {
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type KeyboardEvent,
  type ReactNode,
} from 'react';
import { useParams } from '@/components/api';
import { prepareCanvas } from '@/components/charts/canvas';
import { useShortcuts } from '@/components/report/shortcuts';
import { useTheme } from '@/components/shell/theme-toggle';
import { Failed, HoverCard, useWidth } from '@/components/ui';
import { formatDuration } from '@/lib/base/format';
import { MOST_PIXELS, MOST_TRACKS, type Span } from '@/lib/views/tracks/describe';
import type { TrackSelection } from '@/lib/views/tracks/selection';
import type { TrackList } from '@/lib/views/tracks/track-list';
import { select } from './address';
import { Overlay } from './overlay';
import { Painter, type Scene } from './paint';
import { pointedAt } from './pointing';
import { arrangeRows, rowsInSight, scrollTopToShow, type TrackRow } from './rows';
import { tracksOfChain } from './wakeup-list';
import { lengthOf, panned, showing, windowParameters, zoomed, type MoveWindow } from './time-window';
import { TrackNames } from './track-names';
import styles from './tracks.module.css';
import { useGestures } from './use-gestures';
import { useLatestView } from './use-latest-view';

/** Tracks are fetched for this much beyond the view, and anew each time that it has scrolled as far. */
const FETCH_STEP = 120;
export const ZOOM_STEP = 2;
const PAN_STEP = 0.2;

interface TrackViewProps {
  list: TrackList;
  selection: TrackSelection | undefined;
  window: Span;
  move: MoveWindow;
}

/** The tracks: their names, a canvas for those in sight, and the selection above it. */
export function TrackView({ list, selection, window, move }: TrackViewProps): ReactNode {
  const params = useParams();
  const [plot, width] = useWidth();
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [scrollTop, setScrollTop] = useState(0);
  const [height, setHeight] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ target }]) => setHeight(target.clientHeight));
    observer.observe(scroller.current!);
    return () => observer.disconnect();
  }, []);

  const asked = { ...windowParameters(window), width: Math.min(width, MOST_PIXELS) };
  const charted = list.kept.find(({ id, kind }) => id === params.get('chart') && kind === 'thread')?.id;
  const chart = useLatestView('flameChart', charted && width > 0 ? { ...asked, track: charted } : null);
  // The chart never shrinks while it is open, so that the tracks below it hold still during a zoom.
  const [deepest, setDeepest] = useState({ track: '', depth: 0 });
  const depth = deepest.track === charted ? deepest.depth : 0;
  if (charted && chart.data?.track === charted && chart.data.rows.length > depth) {
    setDeepest({ track: charted, depth: chart.data.rows.length });
  }

  const selected = selection?.track ?? null;
  const slice = selection?.slice ?? null;
  const [pins, folds, isSearching] = [params.getAll('pin').join(), params.getAll('fold').join(), params.has('search')];
  const layout = useMemo(() => {
    const shown = {
      pins: pins.split(','),
      toggled: folds.split(','),
      chart: charted ? { track: charted, depth } : null,
    };
    return arrangeRows(list, { ...shown, selected, chained: tracksOfChain(slice), isSearching, viewHeight: height });
  }, [list, pins, folds, charted, depth, selected, slice, isSearching, height]);

  const nearby = rowsInSight(layout, Math.round(scrollTop / FETCH_STEP) * FETCH_STEP, height, FETCH_STEP);
  const tracks = nearby.flatMap((row) => (row.kind === 'track' ? row.key : [])).slice(-MOST_TRACKS);
  const slices = useLatestView('slices', width > 0 && height > 0 ? { ...asked, tracks: tracks.join() } : null);

  const { startNs, endNs } = window;
  const scene = useMemo((): Scene => {
    const rows = rowsInSight(layout, scrollTop, height);
    return { window: { startNs, endNs }, width, height, rows, slices: slices.data, chart: chart.data };
  }, [layout, scrollTop, startNs, endNs, width, height, slices.data, chart.data]);
  const theme = useTheme();
  const painter = useRef<{ theme: string; painter: Painter }>(null);
  useLayoutEffect(() => {
    const context = prepareCanvas(canvas.current!, scene.width, scene.height);
    if (painter.current?.theme !== theme) painter.current = { theme, painter: new Painter(context) };
    painter.current.painter.paint(scene);
  }, [scene, theme]);

  const reveal = useEffectEvent((track: string | undefined) => {
    const top = scrollTopToShow(layout, track, scroller.current!.scrollTop, height);
    scroller.current!.scrollTo({ top });
  });
  const isMeasured = height > 0;
  const isSelectedPinned = pins.split(',').some((id) => id === selected?.id);
  const hasChart = depth > 0;
  useEffect(() => {
    if (isMeasured && hasChart) reveal(charted);
  }, [charted, hasChart, isMeasured]);
  useEffect(() => {
    if (isMeasured) reveal(selected?.id);
  }, [selected?.id, isSelectedPinned, isMeasured]);

  const { handlers, pointer, marked } = useGestures(canvas, move, ({ left, top }) =>
    select(pointedAt(scene, left, top)?.target ?? null, window),
  );
  const pointed = pointer && pointedAt(scene, pointer.left, pointer.top);

  /** Keys zoom around the pointer, or else around the selection if that is in sight. */
  function zoomBy(factor: number): void {
    move((now) => {
      const ofSlice = slice ? (slice.atNs - now.startNs) / lengthOf(now) : 0.5;
      return zoomed(now, factor, pointer ? pointer.left / width : ofSlice >= 0 && ofSlice <= 1 ? ofSlice : 0.5);
    });
  }
  useShortcuts({
    w: () => zoomBy(1 / ZOOM_STEP),
    s: () => zoomBy(ZOOM_STEP),
    a: () => move((now) => panned(now, -PAN_STEP)),
    d: () => move((now) => panned(now, PAN_STEP)),
  });

  function stepToTrack(step: -1 | 1): void {
    const rows = layout.rows.filter((row): row is TrackRow => row.kind === 'track');
    const next = selected ? rows[rows.findIndex(({ key }) => key === selected.id) + step] : rows[0];
    const atNs = params.has('at') ? Number(params.get('at')) * 1e9 : (startNs + endNs) / 2;
    if (next) select({ track: next.key, lane: next.lanes[0].name, atNs }, window);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const sideways = (side: 'previous' | 'next', step: -1 | 1): void => {
      const place = slice?.[side];
      if (place) select(place, showing(window, place.atNs));
      else if (!slice) move((now) => panned(now, step * PAN_STEP));
    };
    const actions: Record<string, () => void> = {
      ArrowLeft: () => sideways('previous', -1),
      ArrowRight: () => sideways('next', 1),
      ArrowUp: () => stepToTrack(-1),
      ArrowDown: () => stepToTrack(1),
    };
    if (event.altKey || event.metaKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }

  const failed = [slices, chart].find(({ error }) => error);
  return (
    <div
      ref={scroller}
      className={styles.scroller}
      aria-busy={!isMeasured || slices.isFetching || chart.isFetching}
      onScroll={({ currentTarget }) => setScrollTop(currentTarget.scrollTop)}
    >
      <div className={styles.view} style={{ height }}>
        <span className={styles.corner}>{formatDuration(lengthOf(window))} in view</span>
        <TrackNames rows={scene.rows} selected={selected?.id} />
        <div
          ref={plot}
          role="application"
          aria-label="Timeline of the tracks"
          tabIndex={0}
          className={styles.plot}
          onKeyDown={onKeyDown}
        >
          <canvas ref={canvas} style={{ width, height, cursor: pointed ? 'pointer' : undefined }} {...handlers} />
          <Overlay {...{ scene, layout, scrollTop, slice, marked }} />
          {failed && (
            <div className={styles.failure}>
              <Failed error={failed.error!} onRetry={failed.refetch} />
            </div>
          )}
        </div>
      </div>
      <div style={{ height: Math.max(0, layout.height - height) }} />
      {pointed && <HoverCard at={pointer}>{pointed.card}</HoverCard>}
    </div>
  );
}
