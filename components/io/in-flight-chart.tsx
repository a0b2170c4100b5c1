'use client';

import { area, curveStepAfter, max, range, scaleLinear } from 'd3';
import type { ReactNode } from 'react';
import { Legend } from '@/components/charts/legend';
import styles from '@/components/events/events.module.css';
import { useWidth } from '@/components/ui';
import type { DiskDetail } from '@/lib/views/io/disks';

const HEIGHT = 80;
const AT_DEVICE = { label: 'At the device', color: 'var(--sleep)' };
const QUEUED = { label: 'In the kernel’s queue', color: 'var(--kernel-frame)' };

/** On the same axis of time as the heat map above it. */
export function InFlightChart({ inFlight, queued }: DiskDetail): ReactNode {
  const [frame, width] = useWidth();
  const both = inFlight.map((count, column) => count + queued[column]);
  const most = max(both) ?? 0;
  const x = scaleLinear([0, both.length], [0, width]);
  const y = scaleLinear([0, Math.max(1, most)], [HEIGHT, 0]).nice(2);
  // The last column's step needs a point at its right edge.
  const shapeOf = (counts: number[]): string | undefined =>
    area<number>()
      .curve(curveStepAfter)
      .x(x)
      .y0(HEIGHT)
      .y1((column) => y(counts[column] ?? counts.at(-1) ?? 0))(range(counts.length + 1)) ?? undefined;
  return (
    <>
      <h3>Requests in flight</h3>
      <div className={styles.charts}>
        <div className={styles.area}>
          <div ref={frame}>
            <svg
              width={width}
              height={HEIGHT}
              role="img"
              aria-label={`Requests in flight over time: at most ${most.toFixed(1)} on average`}
            >
              {y.ticks(2).map((tick) => (
                <g key={tick} transform={`translate(0 ${y(tick)})`}>
                  <line x2={width} stroke="var(--border)" />
                  <text x={-8} dy="0.32em" textAnchor="end">
                    {tick}
                  </text>
                </g>
              ))}
              <path d={shapeOf(both)} fill={QUEUED.color} />
              <path d={shapeOf(inFlight)} fill={AT_DEVICE.color} />
            </svg>
          </div>
        </div>
        <Legend entries={[AT_DEVICE, QUEUED]} />
      </div>
    </>
  );
}
