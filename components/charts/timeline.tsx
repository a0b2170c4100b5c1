'use client';

import { area, brushX, curveStepAfter, range, scaleLinear, select, type D3BrushEvent } from 'd3';
import { useEffect, useEffectEvent, useMemo, useRef, useState, type ReactNode } from 'react';
import { HoverCard, stateColor, useWidth, type Point } from '@/components/ui';
import { STATE_NAMES, type StateName } from '@/lib/profile/profile';
import type { Timeline } from '@/lib/views/cpu/timeline';
import styles from './charts.module.css';
import { formatSeconds, roundSeconds } from './format';
import { StateRows } from './state-rows';

/** Seconds from the start of the recording. Null leaves that end open. */
export interface TimeRange {
  from: number | null;
  to: number | null;
}

interface TimelineProps {
  label: string;
  timeline: Timeline;
  selected: TimeRange;
  onSelect: (selected: TimeRange) => void;
  /** The states that the filter lets through; the rest fade. Null for all. */
  states?: StateName[] | null;
  /** Lets idle run off the top, so that the little work of a quiet host has a shape. */
  fitBusy?: boolean;
  height?: number;
}

const AXIS_HEIGHT = 18;
const NOTE_WIDTH = 130;
const QUIET_SHARE = 0.3;

/** For each state, the top of its band in each bucket. A short last bucket is scaled up to a whole one's rate. */
function stackStates({ states, bucketSeconds, durationSeconds }: Timeline): number[][] {
  const tops: number[][] = [];
  for (const state of STATE_NAMES) {
    const below = tops.at(-1);
    tops.push(
      states[state].map((value, bucket) => {
        const covered = Math.min(1, Math.max(0.5, durationSeconds / bucketSeconds - bucket));
        return (below?.[bucket] ?? 0) + value / covered;
      }),
    );
  }
  return tops;
}

/** Says why an end of the timeline is blank, where there is room for that. */
function Unsampled(props: { timeline: Timeline; x: (seconds: number) => number; height: number }): ReactNode {
  const {
    timeline: { sampled, durationSeconds },
    x,
    height,
  } = props;
  const ends = [
    { left: 0, right: x(sampled.fromSeconds), words: `first sample at ${formatSeconds(sampled.fromSeconds)}` },
    {
      left: x(sampled.toSeconds),
      right: x(durationSeconds),
      words: `last sample at ${formatSeconds(sampled.toSeconds)}`,
    },
  ];
  return ends
    .filter(({ left, right }) => right - left >= NOTE_WIDTH)
    .map(({ left, right, words }) => (
      <g key={words} textAnchor="middle" transform={`translate(${(left + right) / 2} ${height / 2})`}>
        <text y={-2}>Only other records:</text>
        <text y={11}>{words}</text>
      </g>
    ));
}

/** USER, SYS, INTR and IDLE stacked over time, with a brush that selects a range. */
export function StateTimeline(props: TimelineProps): ReactNode {
  const { label, timeline, selected, states, fitBusy, height = 52 } = props;
  const { durationSeconds, bucketSeconds } = timeline;
  const [frame, width] = useWidth();
  const [pointer, setPointer] = useState<(Point & { bucket: number }) | null>(null);
  const x = useMemo(() => scaleLinear([0, durationSeconds], [0, width]), [durationSeconds, width]);
  const buckets = timeline.states.USER.length;

  const { bands, topShare } = useMemo(() => {
    const tops = stackStates(timeline);
    const [busyPeak, peak] = [Math.max(0, ...tops[2]), Math.max(0, ...tops[3])];
    const top = fitBusy && busyPeak > 0 && busyPeak < QUIET_SHARE * peak ? 1.15 * busyPeak : peak || 1;
    const y = scaleLinear([0, top], [height, 0]).clamp(true);
    const bands = tops.map((band, layer) =>
      area<number>()
        .curve(curveStepAfter)
        .x((edge) => x(Math.min(durationSeconds, edge * bucketSeconds)))
        .y0((edge) => y(tops[layer - 1]?.[Math.min(edge, buckets - 1)] ?? 0))
        .y1((edge) => y(band[Math.min(edge, buckets - 1)] ?? 0))(range(buckets + 1)),
    );
    return { bands, topShare: top / (peak || 1) };
  }, [timeline, fitBusy, height, x, buckets, durationSeconds, bucketSeconds]);

  const [dragged, setDragged] = useState<[number, number] | null>(null);
  const chosen = selected.from !== null || selected.to !== null;
  const left = Math.min(width, x(selected.from ?? 0));
  const right = Math.min(width, x(selected.to ?? durationSeconds));
  const shown = dragged ?? (chosen ? [left, right] : null);
  const secondsAt = (pixel: number): number => roundSeconds(x.invert(pixel), durationSeconds / width);

  const brushLayer = useRef<SVGGElement>(null);
  const onBrush = useEffectEvent(({ type, selection, sourceEvent }: D3BrushEvent<unknown>) => {
    if (!sourceEvent) return;
    const pixels = selection as [number, number] | null;
    setDragged(type === 'brush' ? pixels : null);
    if (type !== 'end') return;
    if (!pixels || pixels[1] - pixels[0] < 2) props.onSelect({ from: null, to: null });
    else props.onSelect({ from: secondsAt(pixels[0]), to: pixels[1] >= width ? null : secondsAt(pixels[1]) });
  });
  useEffect(() => {
    if (!brushLayer.current || width === 0) return;
    const brush = brushX()
      .extent([
        [0, 0],
        [width, height],
      ])
      .on('brush end', (event) => onBrush(event));
    select(brushLayer.current)
      .call(brush)
      .call(brush.move, chosen ? [left, right] : null);
  }, [width, height, chosen, left, right]);

  const tickCount = Math.max(2, Math.floor(width / 90));
  const formatTick = x.tickFormat(tickCount);
  return (
    <div ref={frame} className={styles.timeline}>
      <svg
        role="img"
        aria-label={label}
        width={width}
        height={height + AXIS_HEIGHT}
        onPointerLeave={() => setPointer(null)}
        onPointerMove={({ clientX, clientY, currentTarget }) => {
          const seconds = x.invert(clientX - currentTarget.getBoundingClientRect().left);
          const bucket = Math.max(0, Math.min(buckets - 1, Math.floor(seconds / bucketSeconds)));
          setPointer({ x: clientX, y: clientY, bucket });
        }}
      >
        <rect width={width} height={height} fill="var(--surface-2)" />
        {STATE_NAMES.map((state, layer) => (
          <path
            key={state}
            d={bands[layer] ?? undefined}
            fill={stateColor(state)}
            opacity={states && !states.includes(state) ? 0.18 : state === 'IDLE' ? 0.6 : 0.9}
          />
        ))}
        <Unsampled {...{ timeline, x, height }} />
        {shown && (
          <path
            className={styles.veil}
            d={`M0 0H${shown[0]}V${height}H0ZM${shown[1]} 0H${width}V${height}H${shown[1]}Z`}
          />
        )}
        {x.ticks(tickCount).map((tick) => (
          <text
            key={tick}
            x={x(tick)}
            y={height + 13}
            textAnchor={tick === 0 ? 'start' : x(tick) > width - 20 ? 'end' : 'middle'}
          >
            {formatTick(tick)} s
          </text>
        ))}
        <g ref={brushLayer} className={styles.brush} />
      </svg>
      {topShare < 1 && <span className={styles.scaleNote}>top is {(100 * topShare).toFixed(0)}% busy</span>}
      {pointer && (
        <HoverCard at={pointer}>
          {dragged ? (
            <strong>
              {secondsAt(dragged[0])} s to {secondsAt(dragged[1])} s
            </strong>
          ) : (
            <>
              <strong>{roundSeconds(pointer.bucket * bucketSeconds, bucketSeconds)} s</strong>
              <StateRows
                unit={timeline.unit}
                states={Object.fromEntries(STATE_NAMES.map((state) => [state, timeline.states[state][pointer.bucket]]))}
              />
              <div className="muted">Drag to select a time</div>
            </>
          )}
        </HoverCard>
      )}
    </div>
  );
}
