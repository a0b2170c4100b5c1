import { useId, type ReactNode } from 'react';
import type { LaneName } from '@/lib/views/tracks/describe';
import type { SelectedSlice, Wakeup } from '@/lib/views/tracks/selection';
import { scaleOf, type Scene } from './paint';
import { RULER_HEIGHT, scrolled, type Rows } from './rows';
import styles from './tracks.module.css';

/** Keeps the coordinates of what lies far outside the window small enough to draw. */
const OUTSIDE = 20;
const LEAST_OUTLINE = 4;
const BEND = 14;

interface OverlayProps {
  scene: Scene;
  layout: Rows;
  scrollTop: number;
  slice: SelectedSlice | null;
  marked: [number, number] | null;
}

/** Above the canvas: the selection's outline, the arrows of its wakeups, and a span that is being marked. */
export function Overlay({ scene, layout, scrollTop, slice, marked }: OverlayProps): ReactNode {
  const headId = useId();
  const scale = scaleOf(scene);
  const x = (timeNs: number): number => Math.max(-OUTSIDE, Math.min(scene.width + OUTSIDE, scale(timeNs)));

  /** A lane that has scrolled out of sight lies, with no height, on the edge that it went past. */
  function bandOf(track: string, laneName: LaneName): { top: number; bottom: number } | null {
    const found = layout.rows.find(({ key }) => key === track);
    if (found?.kind !== 'track') return null;
    const row = scrolled(found, scrollTop);
    const lane = row.lanes.find(({ name }) => name === laneName);
    if (!lane) return null;
    const inSight = (y: number): number =>
      Math.max(row.isFixed ? RULER_HEIGHT : layout.fixedHeight, Math.min(scene.height, y));
    return { top: inSight(row.top + lane.top), bottom: inSight(row.top + lane.top + lane.height - 1) };
  }

  function outline({ track, lane, startNs, endNs }: SelectedSlice): ReactNode {
    const band = bandOf(track, lane);
    if (!band || band.bottom === band.top) return null;
    const width = Math.max(LEAST_OUTLINE, x(endNs) - x(startNs));
    const left = (x(startNs) + x(endNs) - width) / 2;
    return (
      <rect
        data-part="selection"
        className={styles.outline}
        x={left}
        y={band.top}
        width={width}
        height={band.bottom - band.top}
      />
    );
  }

  /** From the waker's lane to the end of the sleep, which is underlined. */
  function arrow({ sleeper, sleptNs, wokenNs, source }: Wakeup, link: number): ReactNode {
    const to = bandOf(sleeper.id, 'state');
    const from = source && bandOf(source.track.id, source.slice.lane);
    if (!to || !from) return null;
    const [fromY, toY] = [(from.top + from.bottom) / 2, from.top < to.top ? to.top : to.bottom];
    // Wakeups that follow each other within a pixel stay apart, since each arrow bends a little further.
    const bend = Math.min(Math.abs(toY - fromY) / 3, BEND * (1 + (link % 4)));
    return (
      <g key={link} data-part="wakeup" className={styles.wakeup}>
        {to.bottom > to.top && <line x1={x(sleptNs)} x2={x(wokenNs)} y1={to.bottom} y2={to.bottom} />}
        {from.bottom > from.top && <circle cx={x(wokenNs)} cy={fromY} r={3} />}
        {fromY !== toY && (
          <path
            d={`M${x(wokenNs)},${fromY} Q${x(wokenNs) + bend},${(fromY + toY) / 2} ${x(wokenNs)},${toY}`}
            markerEnd={to.bottom > to.top ? `url(#${headId})` : undefined}
          />
        )}
      </g>
    );
  }

  return (
    <svg aria-hidden className={styles.overlay} width={scene.width} height={scene.height}>
      {layout.fixedHeight > RULER_HEIGHT && (
        <line
          className={styles.divider}
          x1={0}
          x2={scene.width}
          y1={layout.fixedHeight - 1}
          y2={layout.fixedHeight - 1}
        />
      )}
      <marker id={headId} viewBox="0 0 6 6" refX={5} refY={3} markerWidth={5} markerHeight={5} orient="auto">
        <path className={styles.arrowHead} d="M0,0 L6,3 L0,6 Z" />
      </marker>
      {slice && outline(slice)}
      {slice?.chain?.wakeups.map(arrow)}
      {marked && (
        <rect className={styles.marked} x={marked[0]} width={marked[1] - marked[0]} y={0} height={scene.height} />
      )}
    </svg>
  );
}
