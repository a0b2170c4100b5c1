'use client';

import { groups, range } from 'd3';
import { Fragment, memo, useState, type ComponentProps, type KeyboardEvent, type ReactNode } from 'react';
import { setParams } from '@/components/api';
import { StateRows } from '@/components/charts/state-rows';
import { readFilter, toggled, useFilter } from '@/components/report/filter';
import { Card, classes, describeStates, HoverCard, StateBar, stateColor, type Point } from '@/components/ui';
import { formatPercent, plural } from '@/lib/base/format';
import { STATE_NAMES } from '@/lib/profile/profile';
import { formatCpuList, showsIdle } from '@/lib/query/filter';
import type { CpuRow } from '@/lib/views/overview/overview';
import type { ViewResult } from '@/lib/views/views';
import styles from './cpu-split.module.css';

/** Up to this many CPUs get a labelled bar each; more get a small column each. */
const MOST_BARS = 16;
const CELLS_IN_A_ROW = 32;
const QUIET_SHARE = 0.5;

const busyOf = (row: CpuRow): number => row.USER + row.SYS + row.INTR;

/**
 * A line of CPUs as columns that fill from the bottom with each state's part of `whole`. It is one path for each state,
 * because hundreds of elements with a gradient each take a tenth of a second to restyle and paint.
 */
function Columns({ rows, whole }: { rows: CpuRow[]; whole: number }): ReactNode {
  const filled = rows.map(() => 0);
  const pathOf = (heightOf: (row: CpuRow) => number): string =>
    rows
      .map((row, at) => {
        const height = Math.min(1 - filled[at], heightOf(row));
        filled[at] += height;
        return height > 0 ? `M${at + 0.08} ${(1 - filled[at]).toFixed(3)}h0.84v${height.toFixed(3)}h-0.84z` : '';
      })
      .join('');
  return (
    <svg viewBox={`0 0 ${CELLS_IN_A_ROW} 1`} preserveAspectRatio="none" shapeRendering="crispEdges" aria-hidden>
      {STATE_NAMES.map((state) => (
        <path key={state} d={pathOf((row) => row[state] / whole)} fill={stateColor(state)} />
      ))}
      <path d={pathOf(() => 1)} fill="var(--surface-2)" />
    </svg>
  );
}

/** One stop for Tab, however many CPUs there are: the arrows move among them. */
function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -CELLS_IN_A_ROW, ArrowDown: CELLS_IN_A_ROW }[event.key];
  if (!step) return;
  event.preventDefault();
  const cells = [...event.currentTarget.querySelectorAll('button')];
  cells[cells.indexOf(event.target as HTMLButtonElement) + step]?.focus();
}

type Hover = (Point & { row: CpuRow }) | null;

function buttonOf(row: CpuRow, pressed: boolean, onHover: (hover: Hover) => void): ComponentProps<'button'> {
  return {
    type: 'button',
    'aria-label': `CPU ${row.cpu}: ${describeStates(row)}`,
    'aria-pressed': pressed,
    onClick(event) {
      const { cpus } = readFilter(new URLSearchParams(location.search));
      setParams({ cpu: formatCpuList(toggled(cpus, row.cpu, event)) });
    },
    onMouseEnter: ({ clientX, clientY }) => onHover({ x: clientX, y: clientY, row }),
    onMouseLeave: () => onHover(null),
  };
}

interface CpuCellProps {
  row: CpuRow;
  pressed: boolean;
  first: boolean;
  onHover: (hover: Hover) => void;
}

// There can be many hundreds, and a hover or a click changes only one.
const CpuCell = memo(function CpuCell({ row, pressed, first, onHover }: CpuCellProps): ReactNode {
  return <button {...buttonOf(row, pressed, onHover)} tabIndex={first ? 0 : -1} />;
});

export function CpuSplit({ split: { cpus, measure } }: { split: ViewResult<'cpuSplit'> }): ReactNode {
  const filter = useFilter();
  const selected = filter.cpus;
  const [hover, setHover] = useState<Hover>(null);
  if (!cpus) {
    return (
      <Card title="By CPU">
        <p className="muted">This recording does not say which CPU a sample ran on.</p>
      </Card>
    );
  }
  // Against the fullest CPU: a format without idle samples, or a filter, leaves the others partly empty.
  const whole = cpus.reduce((most, row) => Math.max(most, busyOf(row) + row.IDLE), 0) || 1;
  // On a quiet host every column would be a hairline, so the busiest CPU then fills its column.
  const busiest = cpus.reduce((most, row) => Math.max(most, busyOf(row)), 0);
  const magnified = cpus.length > MOST_BARS && !showsIdle(filter) && busiest > 0 && busiest < QUIET_SHARE * whole;
  const hasIdle = cpus.some((row) => row.IDLE > 0);
  const allBusy = cpus.reduce((sum, row) => sum + busyOf(row), 0);
  const shareOf = (row: CpuRow): string =>
    row.isUnrecorded ? '?' : formatPercent(busyOf(row), hasIdle ? busyOf(row) + row.IDLE : allBusy, 0);
  const meaning = hasIdle ? 'the busy share of each one’s samples' : 'each one’s share of the samples';
  const unrecorded = cpus.filter((row) => row.isUnrecorded).map(({ cpu }) => cpu);
  const nodes = groups(cpus, (row) => row.node);
  const isSelected = new Set(selected);

  const bars = (rows: CpuRow[]): ReactNode => (
    <div className={styles.bars}>
      {rows.map((row) => (
        <button key={row.cpu} {...buttonOf(row, isSelected.has(row.cpu), setHover)}>
          <span>CPU {row.cpu}</span>
          <StateBar states={row} whole={whole} height={10} />
          <span>{shareOf(row)}</span>
        </button>
      ))}
    </div>
  );
  const cells = (rows: CpuRow[]): ReactNode => (
    <div className={classes(styles.cells, selected && styles.choosing)} onKeyDown={moveFocus}>
      {range(0, rows.length, CELLS_IN_A_ROW).map((start) => {
        const line = rows.slice(start, start + CELLS_IN_A_ROW);
        return (
          <Fragment key={start}>
            <span>{line[0].cpu}</span>
            <div>
              <Columns rows={line} whole={magnified ? busiest : whole} />
              {line.map((row) => (
                <CpuCell
                  key={row.cpu}
                  row={row}
                  pressed={isSelected.has(row.cpu)}
                  first={row === rows[0]}
                  onHover={setHover}
                />
              ))}
            </div>
          </Fragment>
        );
      })}
    </div>
  );
  return (
    <Card
      title="By CPU"
      description={`${plural(cpus.length, 'CPU')}; ${magnified ? `a full column is ${formatPercent(busiest, whole)} busy` : meaning}`}
    >
      <div className="stack">
        {nodes.map(([node, rows]) => (
          <div key={node}>
            {nodes.length > 1 && (
              <button
                type="button"
                className={`quiet ${styles.node}`}
                onClick={() => setParams({ cpu: formatCpuList(rows.map(({ cpu }) => cpu)) })}
              >
                {node === null ? 'No known node' : `NUMA node ${node}`}
              </button>
            )}
            {cpus.length > MOST_BARS ? cells(rows) : bars(rows)}
          </div>
        ))}
        {unrecorded.length > 0 && (
          <p className="muted">Records of CPU {formatCpuList(unrecorded)} are missing, so the load there is unknown.</p>
        )}
      </div>
      {hover && (
        <HoverCard at={hover}>
          <strong>CPU {hover.row.cpu}</strong>
          <StateRows states={hover.row} unit={measure.unit} />
          <span className="muted">Click to filter; Shift-click to add</span>
        </HoverCard>
      )}
    </Card>
  );
}
