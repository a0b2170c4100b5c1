'use client';

import { interpolateRgbBasis, rgb, scaleLinear, scaleSequential } from 'd3';
import {
  useEffect,
  useRef,
  useState,
  type CSSProperties,
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
} from 'react';
import { useTheme } from '@/components/shell/theme-toggle';
import { HoverCard, useWidth, type Point } from '@/components/ui';
import { prepareCanvas } from './canvas';
import styles from './charts.module.css';

export interface Cell {
  column: number;
  row: number;
}

export interface AxisTick {
  /** In cells from the left or the top; may be a fraction. */
  at: number;
  label: string;
}

interface HeatGridProps {
  label: string;
  columns: number;
  rows: number;
  rowHeight: number;
  /** From 0 to 1; null where there is no cell. Keep it stable: the canvas is painted when it changes. */
  heatAt: (column: number, row: number) => number | null;
  /** Whether a cell lies in a selection from `start` to `end`. Cells outside the selection fade. */
  covers: (start: Cell, end: Cell, cell: Cell) => boolean;
  selected?: [Cell, Cell] | null;
  onSelect: (start: Cell, end: Cell) => void;
  describe: (cell: Cell) => ReactNode;
  columnTicks: AxisTick[];
  rowTicks: AxisTick[];
}

// Lightness falls, or in the dark theme rises, steadily: the order can be read without telling hues apart.
const RAMPS = {
  light: ['#f3f4f7', '#fdeab4', '#f9b45c', '#e8663d', '#b02a55', '#551a63'],
  dark: ['#1c212a', '#3a2260', '#862c6c', '#d04d49', '#f5922f', '#fbd978'],
};
const SHADES = 64;
const FADED_ALPHA = 64;
/** Smaller cells, in pixels, have no line between them. */
const SMALLEST_RULED = 7;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export function timeTicks(fromSeconds: number, cellSeconds: number, cells: number): AxisTick[] {
  const scale = scaleLinear([fromSeconds, fromSeconds + cells * cellSeconds], [0, cells]);
  return scale.ticks(8).map((tick) => ({ at: scale(tick), label: `${scale.tickFormat(8)(tick)} s` }));
}

export function HeatScale({ low, high }: { low: string; high: string }): ReactNode {
  return (
    <div className={styles.legend}>
      <span>
        {low}
        <span className={styles.ramp} style={{ background: `linear-gradient(90deg, ${RAMPS[useTheme()].join()})` }} />
        {high}
      </span>
    </div>
  );
}

/** A grid of cells coloured by heat. Drag, or use the arrows with Shift and then Enter, to select. */
export function HeatGrid(props: HeatGridProps): ReactNode {
  const { columns, rows, rowHeight, heatAt, covers } = props;
  const [frame, width] = useWidth();
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();
  const [cursor, setCursor] = useState<{ cell: Cell; at: Point } | null>(null);
  const [anchor, setAnchor] = useState<Cell | null>(null);
  const [start, end] = anchor && cursor ? [anchor, cursor.cell] : (props.selected ?? []);
  const columnWidth = width / columns;
  const height = rows * rowHeight;

  useEffect(() => {
    if (!canvas.current || width === 0 || columns * rows === 0) return;
    const context = prepareCanvas(canvas.current, width, height);
    const heatColor = scaleSequential([0, SHADES], interpolateRgbBasis(RAMPS[theme]));
    const colors = Array.from({ length: SHADES + 1 }, (_, shade) => rgb(heatColor(shade)));
    // A pixel for each cell, then stretched: 576 CPUs have too many cells to fill one by one.
    const image = new ImageData(columns, rows);
    for (let row = 0, at = 0; row < rows; row++) {
      for (let column = 0; column < columns; column++, at += 4) {
        const heat = heatAt(column, row);
        if (heat === null) continue;
        const { r, g, b } = colors[Math.ceil(SHADES * Math.max(0, Math.min(1, heat)))];
        image.data[at] = r;
        image.data[at + 1] = g;
        image.data[at + 2] = b;
        image.data[at + 3] = !start || !end || covers(start, end, { column, row }) ? 255 : FADED_ALPHA;
      }
    }
    const cells = new OffscreenCanvas(columns, rows);
    cells.getContext('2d')!.putImageData(image, 0, 0);
    context.imageSmoothingEnabled = false;
    context.drawImage(cells, 0, 0, width, height);
    for (let column = 1; columnWidth >= SMALLEST_RULED && column < columns; column++) {
      context.clearRect(Math.round(column * columnWidth) - 1, 0, 1, height);
    }
    for (let row = 1; rowHeight >= SMALLEST_RULED && row < rows; row++)
      context.clearRect(0, row * rowHeight - 1, width, 1);
  }, [width, height, columnWidth, rowHeight, columns, rows, heatAt, covers, start, end, theme]);

  const within = (column: number, row: number): Cell => ({
    column: Math.max(0, Math.min(columns - 1, Math.floor(column))),
    row: Math.max(0, Math.min(rows - 1, Math.floor(row))),
  });
  function track({ clientX, clientY, currentTarget }: PointerEvent): Cell {
    const box = currentTarget.getBoundingClientRect();
    const cell = within((clientX - box.left) / columnWidth, (clientY - box.top) / rowHeight);
    const unmoved = cursor?.cell.column === cell.column && cursor.cell.row === cell.row;
    setCursor({ cell: unmoved ? cursor.cell : cell, at: { x: clientX, y: clientY } });
    return cell;
  }
  function finish(cell: Cell): void {
    props.onSelect(anchor ?? cell, cell);
    setAnchor(null);
  }
  function onKeyDown(event: KeyboardEvent): void {
    const from = cursor?.cell ?? { column: 0, row: 0 };
    if (event.key === 'Enter') return finish(from);
    const step = ARROWS[event.key];
    if (!step) return;
    event.preventDefault();
    const cell = within(from.column + step[0], from.row + step[1]);
    const box = event.currentTarget.getBoundingClientRect();
    setAnchor(event.shiftKey ? (anchor ?? from) : null);
    setCursor({ cell, at: { x: box.left + (cell.column + 1) * columnWidth, y: box.top + (cell.row + 1) * rowHeight } });
  }

  const outline: CSSProperties | null = cursor && {
    left: cursor.cell.column * columnWidth,
    top: cursor.cell.row * rowHeight,
    width: columnWidth,
    height: rowHeight,
  };
  return (
    <div className={styles.heat}>
      <div className={styles.rowAxis} aria-hidden>
        {props.rowTicks.map(({ at, label }) => (
          <span key={at} style={{ top: at * rowHeight }}>
            {label}
          </span>
        ))}
      </div>
      <div ref={frame} className={styles.cells}>
        <canvas
          ref={canvas}
          role="application"
          aria-label={props.label}
          tabIndex={0}
          style={{ width, height }}
          onPointerDown={(event) => {
            if (event.button !== 0) return;
            event.currentTarget.setPointerCapture(event.pointerId);
            setAnchor(track(event));
          }}
          onPointerMove={track}
          onPointerUp={(event) => anchor && finish(track(event))}
          onPointerCancel={() => setAnchor(null)}
          onPointerLeave={() => setCursor(null)}
          onBlur={() => setCursor(null)}
          onKeyDown={onKeyDown}
        />
        {outline && <div className={styles.cursor} style={outline} />}
        {cursor && cursor.cell.column < columns && cursor.cell.row < rows && (
          <HoverCard at={cursor.at}>{props.describe(cursor.cell)}</HoverCard>
        )}
      </div>
      {props.columnTicks.length > 0 && (
        <div className={styles.columnAxis} aria-hidden>
          {props.columnTicks.map(({ at, label }) => (
            <span key={at} style={{ left: `${(100 * at) / columns}%` }}>
              {label}
            </span>
          ))}
        </div>
      )}
    </div>
  );
}
