'use client';

import { scaleLinear, type ScaleLinear } from 'd3';
import { ChevronLeft, ChevronRight, ZoomIn, ZoomOut } from 'lucide-react';
import { useMemo, useState, type PointerEvent, type ReactNode } from 'react';
import { setParams, useParam, useView } from '@/components/api';
import { Button, Card, HoverCard, Swatch, useWidth, type Point } from '@/components/ui';
import { formatDuration, formatPercent, plural } from '@/lib/base/format';
import { shortName } from '@/lib/views/gpu/describe';
import type { DispatchSpan, DispatchTimeline, QueueLane } from '@/lib/views/gpu/timeline';
import { secondsText } from '@/lib/views/tracks/describe';
import styles from './gpu.module.css';
import { Available, isAvailable } from './shared';

type Kernel = DispatchTimeline['kernels'][number];
type Scale = ScaleLinear<number, number>;

const LANE_HEIGHT = 26;
const BAR_INSET = 4;
const AXIS_HEIGHT = 22;
const COLOURED_KERNELS = 6;
const SHORTEST_DRAG = 4;
const SHORTEST_WINDOW_NS = 100;

function colourOf({ rank, transfer }: Kernel): string {
  if (transfer) return 'var(--border-strong)';
  return rank < COLOURED_KERNELS ? `var(--kernel-${rank})` : 'var(--kernel-other)';
}

function showWindow({ durationNs }: DispatchTimeline, fromNs: number, toNs: number): void {
  const length = Math.min(durationNs, Math.max(SHORTEST_WINDOW_NS, toNs - fromNs));
  const start = Math.max(0, Math.min(fromNs, durationNs - length));
  const [from, to] = [start, start + length].map(secondsText);
  setParams(length < durationNs ? { from, to } : { from: null, to: null });
}

/** With as many decimals as tell it from the next tick. */
function formatTick(ns: number, stepNs: number, endNs: number): string {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(endNs) / 3)));
  const decimals = Math.max(0, 3 * power - Math.floor(Math.log10(stepNs) + 1e-9));
  return `${(ns / 1000 ** power).toFixed(decimals)} ${['ns', 'µs', 'ms', 's'][power]}`;
}

function extentOf(span: DispatchSpan, x: Scale): [left: number, width: number] {
  const [left, right] = [x(span.startNs), x(span.endNs)];
  // A hairline keeps neighbours apart where there is room for it.
  return [left, right - left > 4 ? right - left - 0.5 : Math.max(1, right - left)];
}

/** One path for each colour, so that thousands of dispatches are a few elements. */
function barsOf(
  { lanes, kernels }: DispatchTimeline,
  x: Scale,
  selected: string,
): { colour: string; dim: boolean; path: string }[] {
  const hasSelected = kernels.some(({ id }) => id === selected);
  const bars = new Map<string, { colour: string; dim: boolean; path: string }>();
  lanes.forEach(({ spans }, lane) => {
    for (const span of spans) {
      const kernel = kernels[span.kernel];
      const look = { colour: colourOf(kernel), dim: hasSelected && kernel.id !== selected, path: '' };
      const bar =
        bars.get(look.colour + look.dim) ?? bars.set(look.colour + look.dim, look).get(look.colour + look.dim)!;
      const [left, width] = extentOf(span, x).map((value) => value.toFixed(1));
      bar.path += `M${left},${lane * LANE_HEIGHT + BAR_INSET}h${width}v${LANE_HEIGHT - 2 * BAR_INSET}h-${width}z`;
    }
  });
  return [...bars.values()].sort((a, b) => Number(b.dim) - Number(a.dim));
}

function SpanCard({ span, kernel, at }: { span: DispatchSpan; kernel: Kernel; at: Point }): ReactNode {
  const length = formatDuration(span.endNs - span.startNs);
  return (
    <HoverCard at={at}>
      <strong className="mono">{shortName(kernel.name, 120)}</strong>
      <div>
        {span.dispatches > 1
          ? `The longest of ${plural(span.dispatches, 'dispatch', 'dispatches')} in ${length}`
          : length}
      </div>
      <div className="muted">Starts at {formatDuration(span.startNs)}</div>
    </HoverCard>
  );
}

function Plot({ timeline }: { timeline: DispatchTimeline }): ReactNode {
  const { lanes, kernels, fromNs, toNs } = timeline;
  const [ref, width] = useWidth();
  const [selected, select] = useParam('kernel');
  const [hover, setHover] = useState<{ span: DispatchSpan; kernel: Kernel; at: Point } | null>(null);
  const [drag, setDrag] = useState<[number, number] | null>(null);
  const x = useMemo(() => scaleLinear([fromNs, toNs], [0, width]).clamp(true), [fromNs, toNs, width]);
  const bars = useMemo(() => barsOf(timeline, x, selected), [timeline, x, selected]);
  const height = lanes.length * LANE_HEIGHT;
  const ticks = x.ticks(Math.max(2, width / 130));

  const locate = (event: PointerEvent): { left: number; hit: typeof hover } => {
    const box = event.currentTarget.getBoundingClientRect();
    const left = event.clientX - box.left;
    const isWithin = (slack: number) => (span: DispatchSpan) =>
      x(span.startNs) - slack <= left && left <= x(span.endNs) + slack;
    const spans = lanes[Math.floor((event.clientY - box.top) / LANE_HEIGHT)]?.spans ?? [];
    const span = spans.findLast(isWithin(0)) ?? spans.findLast(isWithin(3));
    return {
      left,
      hit: span ? { span, kernel: kernels[span.kernel], at: { x: event.clientX, y: event.clientY } } : null,
    };
  };
  const release = (event: PointerEvent): void => {
    const { left, hit } = locate(event);
    if (!drag) return;
    setDrag(null);
    if (Math.abs(left - drag[0]) >= SHORTEST_DRAG)
      showWindow(timeline, x.invert(Math.min(left, drag[0])), x.invert(Math.max(left, drag[0])));
    else select(hit && hit.kernel.id !== selected ? hit.kernel.id : null);
  };

  return (
    <div ref={ref} className={styles.plot}>
      <svg
        role="img"
        aria-label={`Dispatches from ${formatDuration(fromNs)} to ${formatDuration(toNs)}`}
        width={width}
        height={height + AXIS_HEIGHT}
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setDrag([locate(event).left, locate(event).left]);
        }}
        onPointerMove={(event) => {
          const { left, hit } = locate(event);
          if (drag) setDrag([drag[0], left]);
          setHover(drag ? null : hit);
        }}
        onPointerUp={release}
        onPointerCancel={() => setDrag(null)}
        onPointerLeave={() => setHover(null)}
      >
        {lanes.map((_, lane) => (
          <rect
            key={lane}
            className={styles.track}
            y={lane * LANE_HEIGHT + BAR_INSET}
            width={width}
            height={LANE_HEIGHT - 2 * BAR_INSET}
          />
        ))}
        {ticks.map((tick) => (
          <g key={tick} transform={`translate(${x(tick)})`}>
            <line className={styles.grid} y2={height + 4} />
            <text
              className={styles.tick}
              y={height + 17}
              textAnchor={x(tick) < 30 ? 'start' : x(tick) > width - 30 ? 'end' : 'middle'}
            >
              {formatTick(tick, ticks[1] - ticks[0] || toNs - fromNs, toNs)}
            </text>
          </g>
        ))}
        {bars.map(({ colour, dim, path }) => (
          <path key={colour + dim} d={path} fill={colour} opacity={dim ? 0.22 : 1} />
        ))}
        {drag && (
          <rect className={styles.brush} x={Math.min(...drag)} width={Math.abs(drag[1] - drag[0])} height={height} />
        )}
      </svg>
      {hover && <SpanCard {...hover} />}
    </div>
  );
}

function LaneLabel({ lane, noun, windowNs }: { lane: QueueLane; noun: string; windowNs: number }): ReactNode {
  const [[gpu], [queue]] = [useParam('gpu'), useParam('queue')];
  const isSelected = Boolean(gpu || queue) && gpu === (lane.device ?? '') && queue === (lane.queue ?? '');
  const device = lane.device && (/^\d+$/.test(lane.device) ? `GPU ${lane.device}` : lane.device);
  const name = [device, lane.queue && `${noun} ${lane.queue}`].filter(Boolean).join(', ') || 'GPU';
  return (
    <button
      type="button"
      className="quiet"
      style={{ height: LANE_HEIGHT }}
      aria-pressed={isSelected}
      title={`${name}: busy ${formatPercent(lane.busyNs, windowNs)} of the time shown. Click to list only its kernels.`}
      onClick={() => setParams(isSelected ? { gpu: null, queue: null } : { gpu: lane.device, queue: lane.queue })}
    >
      <span className="truncate">{name}</span>
      <span className="muted numeric">{formatPercent(lane.busyNs, windowNs, 0)}</span>
    </button>
  );
}

function Legend({ kernels }: { kernels: Kernel[] }): ReactNode {
  const isColoured = (kernel: Kernel): boolean => !kernel.transfer && kernel.rank < COLOURED_KERNELS;
  const [other, transfer] = [
    kernels.find((kernel) => !isColoured(kernel) && !kernel.transfer),
    kernels.find((kernel) => kernel.transfer),
  ];
  const entries = [
    ...kernels.filter(isColoured).sort((a, b) => a.rank - b.rank),
    ...(other ? [{ ...other, name: 'other kernels' }] : []),
    ...(transfer ? [{ ...transfer, name: 'copies and fills' }] : []),
  ];
  return (
    <ul className={styles.legend}>
      {entries.map((kernel) => (
        <li key={kernel.rank} title={kernel.name}>
          <Swatch color={colourOf(kernel)} />
          {shortName(kernel.name, 46)}
        </li>
      ))}
    </ul>
  );
}

function WindowControls({ timeline }: { timeline: DispatchTimeline }): ReactNode {
  const { fromNs, toNs, durationNs } = timeline;
  const length = toNs - fromNs;
  const move = (start: number, end: number) => () => showWindow(timeline, fromNs + start * length, toNs + end * length);
  const look = { variant: 'ghost', size: 'small' } as const;
  return (
    <>
      {length < durationNs && (
        <Button size="small" onClick={() => showWindow(timeline, 0, durationNs)}>
          Whole run
        </Button>
      )}
      <Button {...look} icon={<ChevronLeft />} label="Earlier" disabled={fromNs <= 0} onClick={move(-0.5, -0.5)} />
      <Button {...look} icon={<ChevronRight />} label="Later" disabled={toNs >= durationNs} onClick={move(0.5, 0.5)} />
      <Button {...look} icon={<ZoomOut />} label="Zoom out" disabled={length >= durationNs} onClick={move(-0.5, 0.5)} />
      <Button {...look} icon={<ZoomIn />} label="Zoom in" onClick={move(0.25, -0.25)} />
    </>
  );
}

/** A lane for each queue of each GPU. Its window is the report's time filter. */
export function DispatchTimelineCard({ queueNoun }: { queueNoun: string }): ReactNode {
  const dispatches = useView('dispatches');
  const shown = isAvailable(dispatches.data) ? dispatches.data : undefined;
  return (
    <Card
      title="Dispatch timeline"
      description={shown && 'Drag to zoom, or click a dispatch to follow its kernel'}
      actions={shown && <WindowControls timeline={shown} />}
      className={styles.palette}
    >
      <Available query={dispatches} height={90}>
        {(timeline) => (
          <>
            <div className={styles.timeline}>
              <div className={styles.lanes}>
                {timeline.lanes.map((lane, at) => (
                  <LaneLabel key={at} lane={lane} noun={queueNoun} windowNs={timeline.toNs - timeline.fromNs} />
                ))}
              </div>
              <Plot timeline={timeline} />
            </div>
            <Legend kernels={timeline.kernels} />
            {timeline.queueCount > timeline.lanes.length && (
              <p className="muted">These are the busiest of {plural(timeline.queueCount, queueNoun)}.</p>
            )}
          </>
        )}
      </Available>
    </Card>
  );
}
