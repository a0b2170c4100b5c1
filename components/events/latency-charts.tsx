'use client';

import { max } from 'd3';
import { useCallback, useMemo, type ReactNode } from 'react';
import { setParams } from '@/components/api';
import { formatSeconds, roundSeconds } from '@/components/charts/format';
import { HeatGrid, HeatScale, timeTicks, type Cell } from '@/components/charts/heat-grid';
import { formatCount, plural } from '@/lib/base/format';
import type { LatencySpread } from '@/lib/query/latencies';
import styles from './events.module.css';

type Band = LatencySpread['bands'][number];

const describeBand = ({ fromSeconds, toSeconds }: Band): string =>
  `${formatSeconds(fromSeconds)} to ${formatSeconds(toSeconds)}`;
const inColumns = (start: Cell, end: Cell, { column }: Cell): boolean =>
  (column - start.column) * (column - end.column) <= 0;

/** A heat map of latency over time, and on the same axis of latency a histogram. */
export function LatencyCharts({ spread, noun }: { spread: LatencySpread; noun: string }): ReactNode {
  const { fromSeconds, columnSeconds } = spread;
  const bands = useMemo(() => spread.bands.toReversed(), [spread]);
  const hottest = max(bands, ({ overTime }) => max(overTime)) ?? 1;
  // On a log scale, since the rare slow ones are what matters.
  const heatAt = useCallback(
    (column: number, row: number) => Math.log1p(bands[row].overTime[column]) / Math.log1p(hottest),
    [bands, hottest],
  );
  if (bands.length === 0) return <p className="muted">No {noun} is left under this filter.</p>;

  const columns = bands[0].overTime.length;
  const rowHeight = Math.max(12, Math.min(24, Math.floor(220 / bands.length)));
  const commonest = max(bands, ({ count }) => count)!;
  const secondsAt = (column: number): number => roundSeconds(fromSeconds + column * columnSeconds, columnSeconds / 100);
  return (
    <div className={styles.charts}>
      <HeatGrid
        label={`Heat map of ${noun} latency over time`}
        {...{ columns, rowHeight, heatAt }}
        rows={bands.length}
        covers={inColumns}
        columnTicks={timeTicks(fromSeconds, columnSeconds, columns)}
        rowTicks={bands.flatMap(({ toSeconds }, row) =>
          rowHeight > 16 || row % 2 === 0 ? [{ at: row, label: formatSeconds(toSeconds) }] : [],
        )}
        onSelect={(start, end) =>
          setParams({
            from: secondsAt(Math.min(start.column, end.column)) || null,
            to: secondsAt(Math.max(start.column, end.column) + 1),
          })
        }
        describe={({ column, row }) => (
          <>
            <strong>{describeBand(bands[row])}</strong>
            <div>
              {plural(bands[row].overTime[column], noun)} at {secondsAt(column)} s
            </div>
          </>
        )}
      />
      <ol className={styles.histogram} aria-label={`Histogram of ${noun} latency`}>
        {bands.map((band) => (
          <li
            key={band.toSeconds}
            style={{ height: rowHeight }}
            title={`${describeBand(band)}: ${plural(band.count, noun)}, ${formatSeconds(band.seconds)} in all`}
          >
            <span style={{ width: band.count && `max(1px, (100% - 56px) * ${band.count / commonest})` }} />
            <span className="visually-hidden">{describeBand(band)}: </span>
            {band.count > 0 && formatCount(band.count)}
          </li>
        ))}
      </ol>
      <HeatScale low="none" high={`${plural(hottest, noun)}, on a log scale`} />
    </div>
  );
}
