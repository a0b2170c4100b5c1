'use client';

import { format, least, scaleLog, scaleSqrt, symbol, symbolCircle, symbolDiamond, type ScaleLogarithmic } from 'd3';
import { useId, useState, type MouseEvent, type ReactNode } from 'react';
import { Facts, HoverCard, useWidth, type Point } from '@/components/ui';
import { plural } from '@/lib/base/format';
import { describeRoof, formatFigure, shortName } from '@/lib/views/gpu/describe';
import type { Roofline, RooflinePoint } from '@/lib/views/gpu/roofline';
import styles from './gpu.module.css';

type Scale = ScaleLogarithmic<number, number>;

const MARGIN = { top: 10, right: 14, bottom: 42, left: 56 };
const POINTER_REACH = 14;

const areaOf = scaleSqrt([0, 100], [36, 260]);
const formatPower = (value: number): string =>
  value >= 1e-3 && value < 1e3 ? String(Number(value.toPrecision(1))) : format('~s')(value);

/** Shape says the same as colour, for those who cannot tell the colours apart. */
export function markOf(roof: RooflinePoint['roof'], area: number): { d: string; fill: string } {
  const d = symbol(roof?.bound === 'compute' ? symbolDiamond : symbolCircle, area)()!;
  return { d, fill: roof ? `var(--${roof.bound}-bound)` : 'var(--gpu)' };
}

/** Whole powers of ten around the values, with a little room. */
function decadesAround(values: number[], fallback: [number, number]): [number, number] {
  if (values.length === 0) return fallback;
  const logs = values.map(Math.log10);
  const [low, high] = [logs.reduce((a, b) => Math.min(a, b)), logs.reduce((a, b) => Math.max(a, b))];
  return [10 ** Math.floor(low - 0.1), 10 ** Math.ceil(high + 0.1)];
}

function scalesOf({ points, ceilings, ridge, level }: Roofline, width: number, height: number): { x: Scale; y: Scale } {
  const intensities = [...points.map((point) => point.intensity), ...(ridge ? [ridge / 50, ridge * 20] : [])];
  const xDomain = decadesAround(intensities, [0.01, 1000]);
  const bandwidth = ceilings?.bandwidth[level];
  const rates = [
    ...points.map((point) => point.gflops),
    ...Object.values(ceilings?.compute ?? {}),
    ...(bandwidth ? [bandwidth * xDomain[0]] : []),
  ];
  return { x: scaleLog(xDomain, [0, width]), y: scaleLog(decadesAround(rates, [1, 1e5]), [height, 0]) };
}

function powersOf(scale: Scale, room: number): number[] {
  const [low, high] = scale.domain().map((value) => Math.round(Math.log10(value)));
  const step = Math.ceil((high - low) / Math.max(1, room));
  return Array.from({ length: Math.floor((high - low) / step) + 1 }, (_, at) => 10 ** (low + at * step));
}

function Axes({ x, y, level }: { x: Scale; y: Scale; level: string }): ReactNode {
  const [width, height] = [x.range()[1], y.range()[0]];
  return (
    <g>
      {powersOf(x, width / 44).map((tick) => (
        <g key={tick} transform={`translate(${x(tick)})`}>
          <line className={styles.grid} y2={height} />
          <text className={styles.tick} y={height + 16} textAnchor="middle">
            {formatPower(tick)}
          </text>
        </g>
      ))}
      {powersOf(y, height / 28).map((tick) => (
        <g key={tick} transform={`translate(0,${y(tick)})`}>
          <line className={styles.grid} x2={width} />
          <text className={styles.tick} x={-8} dy="0.32em" textAnchor="end">
            {formatPower(tick)}
          </text>
        </g>
      ))}
      <text className={styles.axisTitle} x={width / 2} y={height + 36} textAnchor="middle">
        Arithmetic intensity (FLOPs per byte of {level})
      </text>
      <text className={styles.axisTitle} transform={`translate(-44,${height / 2}) rotate(-90)`} textAnchor="middle">
        GFLOP/s
      </text>
    </g>
  );
}

const LABEL_HEIGHT = 13;

/** The chosen roof, over faint lines for the other levels and precisions. A label that would collide is left out. */
function Ceilings({ roofline, x, y }: { roofline: Roofline; x: Scale; y: Scale }): ReactNode {
  const { ceilings, level, precision, ridge } = roofline;
  if (!ceilings) return null;
  const [[left, right], width] = [x.domain(), x.range()[1]];
  const [slopes, peaks] = [Object.entries(ceilings.bandwidth), Object.entries(ceilings.compute)];
  const highest = Math.max(...peaks.map(([, peak]) => peak), 0) || y.domain()[1];
  const fastest = Math.max(...slopes.map(([, bandwidth]) => bandwidth), 0) || Infinity;
  const slope = Math.atan2(y(10) - y(1), x(10) - x(1));
  const [bandwidth, peak] = [ceilings.bandwidth[level], precision && ceilings.compute[precision]];

  const peakLabels: { at: number; text: string; chosen: boolean }[] = [];
  for (const [name, value] of peaks.toSorted(([a], [b]) => Number(b === precision) - Number(a === precision))) {
    const near = peakLabels.find((label) => Math.abs(label.at - y(value)) < LABEL_HEIGHT);
    if (!near)
      peakLabels.push({ at: y(value), text: `${name} ${formatFigure(value)} GFLOP/s`, chosen: name === precision });
  }
  const slopeLabels: { at: number; text: string; chosen: boolean }[] = [];
  for (const [name, value] of slopes.toSorted(([a], [b]) => Number(b === level) - Number(a === level))) {
    const at = y(value * left);
    const isClear = slopeLabels.every((label) => Math.abs(label.at - at) * Math.cos(slope) >= LABEL_HEIGHT);
    if (isClear) slopeLabels.push({ at, text: `${name} ${formatFigure(value)} GB/s`, chosen: name === level });
  }
  const roof = ridge && bandwidth && peak && `M0,${y(bandwidth * left)}L${x(ridge)},${y(peak)}H${width}`;
  return (
    <g>
      {roof && <path className={styles.underRoof} d={`${roof}V${y.range()[0]}H0z`} />}
      {slopes.map(([name, value]) => {
        const end = Math.min(right, highest / value);
        return <line key={name} className={styles.ceiling} y1={y(value * left)} x2={x(end)} y2={y(value * end)} />;
      })}
      {peaks.map(([name, value]) => (
        <line
          key={name}
          className={styles.ceiling}
          x1={x(Math.max(left, value / fastest))}
          x2={width}
          y1={y(value)}
          y2={y(value)}
        />
      ))}
      {roof && <path className={styles.roof} d={roof} data-testid="roof" />}
      {peakLabels.map(({ at, text, chosen }) => (
        <text
          key={text}
          className={chosen ? styles.roofLabel : styles.ceilingLabel}
          x={width - 6}
          y={at - 7}
          textAnchor="end"
        >
          {text}
        </text>
      ))}
      {slopeLabels.map(({ at, text, chosen }) => (
        <text
          key={text}
          className={chosen ? styles.roofLabel : styles.ceilingLabel}
          transform={`translate(0,${at}) rotate(${(slope * 180) / Math.PI})`}
          x={14}
          y={-5}
        >
          {text}
        </text>
      ))}
    </g>
  );
}

function PointCard({ point, at }: { point: RooflinePoint; at: Point }): ReactNode {
  return (
    <HoverCard at={at}>
      <strong className="mono">{shortName(point.name, 120)}</strong>
      <Facts
        facts={[
          ['Verdict', describeRoof(point)],
          ['Rate', `${formatFigure(point.gflops)} GFLOP/s, mostly ${point.mainPrecision}`],
          ['Roof here', point.roof && `${formatFigure(point.roof.attainableGflops)} GFLOP/s`],
          ['Intensity', `${formatFigure(point.intensity)} FLOPs per byte`],
          ['Time', `${point.share?.toFixed(1)}% in ${plural(point.calls, 'call')}`],
          ['Note', point.caveat],
        ]}
      />
    </HoverCard>
  );
}

interface RooflineChartProps {
  roofline: Roofline;
  selected: string;
  onSelect: (id: string | null) => void;
}

export function RooflineChart({ roofline, selected, onSelect }: RooflineChartProps): ReactNode {
  const [ref, outerWidth] = useWidth();
  const [hover, setHover] = useState<{ point: RooflinePoint; at: Point } | null>(null);
  const clip = useId();
  const { points } = roofline;
  const isBlank = points.length === 0 && !roofline.ceilings;
  const outerHeight = isBlank ? 220 : Math.max(300, Math.min(470, outerWidth * 0.5));
  const [width, height] = [outerWidth - MARGIN.left - MARGIN.right, outerHeight - MARGIN.top - MARGIN.bottom];
  const { x, y } = scalesOf(roofline, width, height);
  const marked = points.filter((point) => point.id === selected || point.id === hover?.point.id);

  const pointAt = (event: MouseEvent): RooflinePoint | null => {
    const box = event.currentTarget.getBoundingClientRect();
    const [left, top] = [event.clientX - box.left - MARGIN.left, event.clientY - box.top - MARGIN.top];
    const distance = (point: RooflinePoint): number => Math.hypot(x(point.intensity) - left, y(point.gflops) - top);
    const nearest = least(points, distance);
    return nearest && distance(nearest) <= POINTER_REACH ? nearest : null;
  };

  return (
    <div ref={ref} className={styles.chart} style={{ height: outerHeight }}>
      {width > 0 && (
        <svg
          role="img"
          aria-label={`Roofline of ${plural(points.length, 'kernel')}. The table below has the same figures.`}
          width={outerWidth}
          height={outerHeight}
          style={{ cursor: hover ? 'pointer' : undefined }}
          onPointerMove={(event) => {
            const point = pointAt(event);
            setHover(point && { point, at: { x: event.clientX, y: event.clientY } });
          }}
          onPointerLeave={() => setHover(null)}
          onClick={(event) => onSelect(pointAt(event)?.id ?? null)}
        >
          <g transform={`translate(${MARGIN.left},${MARGIN.top})`}>
            <clipPath id={clip}>
              <rect width={width} height={height} />
            </clipPath>
            <Axes x={x} y={y} level={roofline.level} />
            <g clipPath={`url(#${clip})`}>
              <Ceilings roofline={roofline} x={x} y={y} />
            </g>
            {points.map((point) => (
              <path
                key={point.id}
                data-kernel={point.id}
                className={styles.point}
                transform={`translate(${x(point.intensity)},${y(point.gflops)})`}
                {...markOf(point.roof, areaOf(point.share ?? 0))}
              />
            ))}
            {marked.map(({ id, intensity, gflops, roof }) => (
              <g key={id} className={styles.marked} transform={`translate(${x(intensity)})`}>
                {roof && <line y1={y(gflops)} y2={y(roof.attainableGflops)} />}
                <circle cy={y(gflops)} r={11} />
              </g>
            ))}
            {points.length === 0 && (
              <text
                className={styles.nothing}
                x={width * (roofline.ceilings ? 0.62 : 0.5)}
                y={height * (roofline.ceilings ? 0.75 : 0.46)}
                textAnchor="middle"
              >
                {roofline.likelyCauses ? 'No kernels' : 'No kernel can be plotted'}
              </text>
            )}
          </g>
        </svg>
      )}
      {hover && <PointCard {...hover} />}
    </div>
  );
}
