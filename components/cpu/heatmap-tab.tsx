'use client';

import { groups, scaleLinear } from 'd3';
import { useCallback, useMemo, type ReactNode } from 'react';
import { setParams, useView } from '@/components/api';
import { formatMeasured, formatSeconds, roundSeconds } from '@/components/charts/format';
import { HeatGrid, HeatScale, timeTicks, type Cell } from '@/components/charts/heat-grid';
import { isUnavailable, NotRecorded, useAbout } from '@/components/report/about';
import { useFilter } from '@/components/report/filter';
import { Card, Loaded } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import { formatCpuList } from '@/lib/query/filter';
import type { CpuHeatmap, SubsecondHeatmap } from '@/lib/views/cpu/timeline';

const ordered = (a: number, b: number): [number, number] => (a < b ? [a, b] : [b, a]);
const between = (a: number, b: number, value: number): boolean => (value - a) * (value - b) <= 0;

function inRectangle(start: Cell, end: Cell, cell: Cell): boolean {
  return between(start.column, end.column, cell.column) && between(start.row, end.row, cell.row);
}

/** A wholly busy CPU is the hottest colour, unless none comes near that. */
function hottestOf({ full, largest }: CpuHeatmap): number {
  return full && largest > full / 2 ? full : largest || 1;
}

function CpuGrid({ heatmap, rows }: { heatmap: CpuHeatmap; rows: CpuHeatmap['rows'] }): ReactNode {
  const { fromSeconds, bucketSeconds, full, unit } = heatmap;
  const hottest = hottestOf(heatmap);
  const columns = rows[0].values.length;
  const rowHeight = Math.max(2, Math.min(24, Math.floor(520 / heatmap.rows.length)));
  const labelEvery = 2 ** Math.max(0, Math.ceil(Math.log2(20 / rowHeight)));
  const secondsAt = (column: number): number => roundSeconds(fromSeconds + column * bucketSeconds, bucketSeconds / 100);
  return (
    <HeatGrid
      label={`Heat map of CPUs ${formatCpuList(rows.map(({ cpu }) => cpu))} over time`}
      {...{ columns, rowHeight }}
      rows={rows.length}
      heatAt={useCallback((column, row) => rows[row].values[column] / hottest, [rows, hottest])}
      covers={inRectangle}
      columnTicks={timeTicks(fromSeconds, bucketSeconds, columns)}
      rowTicks={rows.flatMap(({ cpu }, row) =>
        row % labelEvery === 0 ? [{ at: row + 0.5, label: `CPU ${cpu}` }] : [],
      )}
      onSelect={(start, end) => {
        const [top, bottom] = ordered(start.row, end.row);
        const [first, last] = ordered(start.column, end.column);
        setParams({
          ...(bottom - top + 1 < heatmap.rows.length && {
            cpu: formatCpuList(rows.slice(top, bottom + 1).map(({ cpu }) => cpu)),
          }),
          ...(last > first && { from: secondsAt(first) || null, to: secondsAt(last + 1) }),
        });
      }}
      describe={({ column, row }) => (
        <>
          <strong>
            CPU {rows[row].cpu} at {secondsAt(column)} s
          </strong>
          <div>
            {formatMeasured(rows[row].values[column], unit)}
            {full && `, ${formatPercent(Math.min(full, rows[row].values[column]), full, 0)} of its time`}
          </div>
        </>
      )}
    />
  );
}

function CpusOverTime({ heatmap }: { heatmap: CpuHeatmap }): ReactNode {
  const nodes = useMemo(() => groups(heatmap.rows, (row) => row.node), [heatmap]);
  return (
    <div className="stack">
      {nodes.length === 0 && <p className="muted">No CPU is left under this filter.</p>}
      {nodes.map(([node, rows]) => (
        <div key={node} className="stack" style={{ gap: 4 }}>
          {nodes.length > 1 && <h3>{node === null ? 'No known node' : `NUMA node ${node}`}</h3>}
          <CpuGrid heatmap={heatmap} rows={rows} />
        </div>
      ))}
      <HeatScale
        low="none"
        high={
          heatmap.full
            ? `${formatPercent(hottestOf(heatmap), heatmap.full, 0)} of a CPU’s time`
            : formatMeasured(heatmap.largest, heatmap.unit)
        }
      />
    </div>
  );
}

/** Time runs down each column and then on to the next, so a selection is a run of cells and not a rectangle. */
function WithinSeconds({ heatmap }: { heatmap: SubsecondHeatmap }): ReactNode {
  const { columns, columnSeconds, rowSeconds, largest, unit } = heatmap;
  const { from, to } = useFilter();
  const duration = (useAbout().recording.durationNs ?? Infinity) / 1e9;
  const rows = columns[0]?.length ?? 0;
  const indexOf = useCallback(({ column, row }: Cell) => column * rows + row, [rows]);
  const secondsAt = (index: number): number => roundSeconds(index * rowSeconds, rowSeconds / 100);
  const selected = useMemo((): [Cell, Cell] | null => {
    const cellOf = (index: number): Cell => ({ column: Math.floor(index / rows), row: index % rows });
    if (from === null && to === null) return null;
    return [
      cellOf(Math.round((from ?? 0) / rowSeconds)),
      cellOf(Math.max(0, Math.round((to ?? duration) / rowSeconds) - 1)),
    ];
  }, [from, to, rows, rowSeconds, duration]);
  const offsets = scaleLinear([0, columnSeconds], [0, rows]);
  return (
    <div className="stack">
      <HeatGrid
        label="Heat map within each second"
        columns={columns.length}
        rows={rows}
        rowHeight={Math.max(4, Math.floor(300 / rows))}
        heatAt={useCallback(
          (column, row) =>
            indexOf({ column, row }) * rowSeconds < duration ? columns[column][row] / (largest || 1) : null,
          [columns, largest, indexOf, rowSeconds, duration],
        )}
        covers={useCallback((start, end, cell) => between(indexOf(start), indexOf(end), indexOf(cell)), [indexOf])}
        selected={selected}
        columnTicks={timeTicks(0, columnSeconds, columns.length).filter(
          ({ at }) => columnSeconds > 1 || Math.abs(at - Math.round(at)) < 1e-6,
        )}
        rowTicks={offsets.ticks(5).map((tick) => ({ at: offsets(tick), label: `+${formatSeconds(tick)}` }))}
        onSelect={(start, end) => {
          const [first, last] = ordered(indexOf(start), indexOf(end));
          setParams({ from: secondsAt(first) || null, to: secondsAt(last + 1) });
        }}
        describe={(cell) => (
          <>
            <strong>
              {secondsAt(indexOf(cell))} s to {secondsAt(indexOf(cell) + 1)} s
            </strong>
            <div>{formatMeasured(columns[cell.column][cell.row], unit)}</div>
          </>
        )}
      />
      <HeatScale low="none" high={formatMeasured(largest, unit)} />
    </div>
  );
}

export function HeatmapTab(): ReactNode {
  const byCpu = useView('cpuHeatmap');
  const subsecond = useView('subsecondHeatmap', { from: null, to: null });
  return (
    <>
      <Card title="CPUs over time" description="Click a CPU, or drag over CPUs and time, to filter">
        <Loaded query={byCpu}>
          {(result) => (isUnavailable(result) ? <NotRecorded {...result} /> : <CpusOverTime heatmap={result} />)}
        </Loaded>
      </Card>
      <Card
        title="Within each second"
        description="Time runs down each column, so periodic work lines up. Drag from one moment to another to filter."
      >
        <Loaded query={subsecond} height={340}>
          {(result) => (isUnavailable(result) ? <NotRecorded {...result} /> : <WithinSeconds heatmap={result} />)}
        </Loaded>
      </Card>
    </>
  );
}
