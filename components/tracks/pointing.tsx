// What lies under the pointer, and what its hover card says.
import type { ReactNode } from 'react';
import { FunctionName, MarkBadges, Swatch } from '@/components/ui';
import { formatDuration, plural } from '@/lib/base/format';
import { TONE_NAMES, type Span } from '@/lib/views/tracks/describe';
import type { SlicePlace } from '@/lib/views/tracks/find-slice';
import type { SliceLabel } from '@/lib/views/tracks/slice-labels';
import type { DrawnLane } from '@/lib/views/tracks/slices';
import { swatchOf } from './colours';
import { scaleOf, type Scene } from './paint';
import { CHART_ROW_HEIGHT, RULER_HEIGHT } from './rows';
import styles from './tracks.module.css';

export interface Target extends SlicePlace {
  /** Set where the slices are too narrow to aim at one. */
  withinNs?: number;
}

interface Pointed {
  target: Target;
  card: ReactNode;
}

export function SliceName({ label }: { label: SliceLabel }): ReactNode {
  const { name, resource, leaf } = label;
  return (
    <span className={styles.sliceName}>
      <Swatch {...swatchOf(label)} />
      <span>
        {name} {resource && <span className="mono">{resource.name}</span>}
      </span>
      {resource && <MarkBadges marks={resource} />}
      {leaf && <FunctionName of={leaf} />}
    </span>
  );
}

function indexAt({ startNs, endNs }: DrawnLane['wide'], atNs: number): number {
  return startNs.findLastIndex((start, index) => start <= atNs && endNs[index] > atNs);
}

function cardOf(label: SliceLabel, detail: string): ReactNode {
  return (
    <>
      <SliceName label={label} />
      <div className="muted">{detail}</div>
    </>
  );
}

function describeSpan(label: SliceLabel, { startNs, endNs }: Span): string {
  const kind = TONE_NAMES[label.tone];
  return `${kind === label.name ? '' : `${kind}, `}${formatDuration(endNs - startNs)}`;
}

/** `left` and `top` are within the canvas. */
export function pointedAt(scene: Scene, left: number, top: number): Pointed | null {
  const { slices, chart } = scene;
  const row = scene.rows.findLast((each) => top >= each.top && top < each.top + each.height);
  if (top < RULER_HEIGHT || row?.kind !== 'track') return null;
  const lane = row.lanes.findLast((each) => top >= row.top + each.top) ?? row.lanes[0];
  if (!lane) return null;
  const target = { track: row.track.id, lane: lane.name, atNs: scaleOf(scene).invert(left) };

  if (lane.name === 'chart') {
    const boxes = chart?.rows[Math.floor((top - row.top - lane.top) / CHART_ROW_HEIGHT)];
    const label = boxes && chart.labels[boxes.label[indexAt(boxes, target.atNs)]];
    const withinNs = (scene.window.endNs - scene.window.startNs) / scene.width;
    return label ? { target: { ...target, withinNs }, card: <FunctionName of={label} /> } : null;
  }

  const drawn = slices?.tracks[row.track.id]?.[lane.name];
  if (!slices || !drawn) return null;
  const columnNs = (slices.endNs - slices.startNs) / slices.columnCount;
  const under = Math.floor((target.atNs - slices.startNs) / columnNs);
  const wide = indexAt(drawn.wide, target.atNs);
  // A lone mark is thin, so its neighbours count too.
  const column = (wide < 0 ? [under, under - 1, under + 1] : [under]).find((each) => drawn.narrow?.count[each]);
  if (drawn.narrow && column !== undefined) {
    const count = drawn.narrow.count[column];
    const detail =
      count > 1 ? `One of ${plural(count, 'slice')} here. Zoom in to tell them apart.` : 'Click for details.';
    return {
      target: { ...target, atNs: slices.startNs + (column + 0.5) * columnNs, withinNs: columnNs / 2 },
      card: cardOf(slices.labels[drawn.narrow.longest[column]], detail),
    };
  }
  if (wide < 0) return null;
  const label = slices.labels[drawn.wide.label[wide]];
  return {
    target,
    card: cardOf(label, describeSpan(label, { startNs: drawn.wide.startNs[wide], endNs: drawn.wide.endNs[wide] })),
  };
}
