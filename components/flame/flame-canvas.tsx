'use client';

import { easeCubicOut, interpolateNumberArray, scaleLinear, timer } from 'd3';
import { useLayoutEffect, useMemo, useRef, useState, type KeyboardEvent, type MouseEvent, type ReactNode } from 'react';
import { prepareCanvas } from '@/components/charts/canvas';
import { useTheme } from '@/components/shell/theme-toggle';
import { HoverCard, useWidth, type Point } from '@/components/ui';
import type { Colouring } from './colouring';
import styles from './flame.module.css';
import { nodeAt, rowsUnder, type FlameLayout } from './layout';
import { createPainter, NARROWEST, ROW_HEIGHT, type Scene } from './paint';

interface FlameCanvasProps extends Pick<Scene, 'zoom' | 'matches' | 'hasComments'> {
  label: string;
  layout: FlameLayout;
  colouring: Colouring;
  icicle: boolean;
  /** Rows nearer to the root than this one are left out. */
  firstRow: number;
  /** Deeper graphs scroll. */
  maxHeight: number;
  selected: number | null;
  describe: (node: number) => ReactNode;
  onPick: (node: number) => void;
  onMenu: (node: number, at: Point) => void;
  onKeyDown: (event: KeyboardEvent) => void;
}

const ZOOM_MS = 170;

/** Paints only the rows in sight. Hover and selection are outlines above the canvas, so they cost no repaint. */
export function FlameCanvas(props: FlameCanvasProps): ReactNode {
  const { layout, colouring, icicle, firstRow, zoom, matches, hasComments, selected } = props;
  const [content, width] = useWidth();
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [scrollTop, setScrollTop] = useState(0);
  const [pointer, setPointer] = useState<(Point & { left: number; top: number }) | null>(null);
  const theme = useTheme();

  const low = layout.start[zoom];
  const high = low + layout.nodes.total[zoom];
  const x = scaleLinear([low, high], [0, width]);
  const rows = useMemo(
    () => rowsUnder(layout, zoom, (NARROWEST * (high - low)) / (width || 1)),
    [layout, zoom, low, high, width],
  );
  const height = ROW_HEIGHT * Math.min(Math.floor(props.maxHeight / ROW_HEIGHT), layout.height - firstRow);
  const fullHeight = Math.max(height, (rows - firstRow) * ROW_HEIGHT);
  const rowTop = useMemo(
    () => (depth: number) =>
      icicle ? (depth - firstRow) * ROW_HEIGHT : fullHeight - (depth - firstRow + 1) * ROW_HEIGHT,
    [icicle, fullHeight, firstRow],
  );

  // Start at the zoomed row, with a few of its callers in sight; then follow the selection.
  const zoomDepth = layout.depth[zoom];
  useLayoutEffect(() => {
    const edge = rowTop(Math.max(firstRow, zoomDepth - 3));
    scroller.current!.scrollTop = icicle ? edge : edge + ROW_HEIGHT - height;
    setScrollTop(scroller.current!.scrollTop);
  }, [rowTop, zoomDepth, firstRow, icicle, height]);
  const selectedTop = selected === null ? null : rowTop(layout.depth[selected]);
  useLayoutEffect(() => {
    if (selectedTop === null) return;
    const view = scroller.current!;
    view.scrollTop = Math.max(selectedTop + ROW_HEIGHT - height, Math.min(selectedTop, view.scrollTop));
  }, [selectedTop, height]);

  const painter = useRef<{ key: unknown[]; paint: ReturnType<typeof createPainter>; domain: number[] }>(null);
  useLayoutEffect(() => {
    if (width === 0) return;
    const key = [layout, colouring, theme];
    if (!painter.current?.key.every((part, index) => part === key[index])) {
      painter.current = { key, paint: createPainter(layout, colouring), domain: [low, high] };
    }
    const current = painter.current;
    const y = (depth: number): number => rowTop(depth) - scrollTop;
    const show = (domain: number[]): void => {
      current.domain = [...domain];
      const scene = { x: scaleLinear(domain, [0, width]), y, width, height, zoom, matches, hasComments };
      current.paint(prepareCanvas(canvas.current!, width, height), scene);
    };
    const still = current.domain[0] === low && current.domain[1] === high;
    if (still || matchMedia('(prefers-reduced-motion: reduce)').matches) return show([low, high]);
    const between = interpolateNumberArray(current.domain, [low, high]);
    const animation = timer((elapsed) => {
      if (elapsed >= ZOOM_MS) animation.stop();
      show(elapsed >= ZOOM_MS ? [low, high] : between(easeCubicOut(elapsed / ZOOM_MS)));
    });
    return () => animation.stop();
  }, [layout, colouring, theme, low, high, width, height, rowTop, scrollTop, zoom, matches, hasComments]);

  function place({ clientX, clientY }: MouseEvent): NonNullable<typeof pointer> {
    const box = canvas.current!.getBoundingClientRect();
    return { x: clientX, y: clientY, left: clientX - box.left, top: clientY - box.top };
  }
  function nodeUnder({ left, top }: { left: number; top: number }): number | null {
    const fromRoot = icicle ? top + scrollTop : fullHeight - top - scrollTop;
    return nodeAt(layout, x.invert(left), firstRow + Math.floor(fromRoot / ROW_HEIGHT));
  }
  function outline(node: number | null, className: string): ReactNode {
    if (node === null) return null;
    const left = Math.max(0, x(layout.start[node]));
    const right = Math.min(width, x(layout.start[node] + layout.nodes.total[node]));
    const box = { left, top: rowTop(layout.depth[node]), width: Math.max(2, right - left - 1), height: ROW_HEIGHT - 1 };
    return right > left && <div className={className} style={box} />;
  }

  const hovered = pointer && nodeUnder(pointer);
  return (
    <div
      ref={scroller}
      role="application"
      aria-label={props.label}
      tabIndex={0}
      className={styles.scroller}
      style={{ height }}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
      onKeyDown={(event) => {
        setPointer(null);
        props.onKeyDown(event);
      }}
    >
      <div ref={content} className={styles.content} style={{ height: fullHeight }}>
        <canvas
          ref={canvas}
          style={{ width, height, cursor: hovered === null ? undefined : 'pointer' }}
          onMouseMove={(event) => setPointer(place(event))}
          onMouseLeave={() => setPointer(null)}
          onClick={(event) => {
            const node = nodeUnder(place(event));
            setPointer(null);
            if (node !== null) props.onPick(node);
          }}
          onContextMenu={(event) => {
            const node = nodeUnder(place(event));
            if (node === null) return;
            event.preventDefault();
            setPointer(null);
            props.onMenu(node, place(event));
          }}
        />
        {outline(hovered, styles.hovered)}
        {outline(selected, styles.selected)}
      </div>
      {pointer && hovered !== null && <HoverCard at={pointer}>{props.describe(hovered)}</HoverCard>}
    </div>
  );
}
