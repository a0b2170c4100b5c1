'use client';

import { useVirtualizer } from '@tanstack/react-virtual';
import {
  useEffect,
  useEffectEvent,
  useId,
  useRef,
  type CSSProperties,
  type KeyboardEvent,
  type ReactNode,
} from 'react';
import { classes } from '@/components/ui';
import { formatCount, formatPercent } from '@/lib/base/format';
import type { Heat } from '@/lib/views/code/occurrences';
import styles from './code.module.css';

export const ROW_HEIGHT = 20;

interface CodeRowsProps {
  label: string;
  count: number;
  /** The row that the keys move from, or -1. It is brought into sight when it changes. */
  current: number;
  isMarked: (index: number) => boolean;
  onSelect: (index: number) => void;
  row: (index: number) => ReactNode;
  /** Drawn over the rows from `first` to `last`, which are those in sight. */
  overlay?: (first: number, last: number) => ReactNode;
}

const KEY_STEPS: Record<string, number | undefined> = { ArrowDown: 1, ArrowUp: -1 };

/** The panes begin low on the page, so the window often cuts them off. One that is all but hidden counts as whole. */
function heightInWindow(pane: HTMLElement): number {
  const room = window.innerHeight - pane.getBoundingClientRect().top;
  return room < ROW_HEIGHT ? pane.clientHeight : Math.min(room, pane.clientHeight);
}

/** The rows of a source file or a listing. Only those in sight are rendered. */
export function CodeRows({ label, count, current, isMarked, onSelect, row, overlay }: CodeRowsProps): ReactNode {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 15,
    useFlushSync: false,
  });
  const reveal = useEffectEvent(() => {
    const { scrollTop } = scroller.current!;
    const height = heightInWindow(scroller.current!);
    const top = current * ROW_HEIGHT;
    const isInSight = top >= scrollTop && top + ROW_HEIGHT <= scrollTop + height;
    if (current >= 0 && !isInSight) scroller.current!.scrollTo({ top: top - (height - ROW_HEIGHT) / 2 });
  });
  useEffect(() => reveal(), [current, count]);

  function onKeyDown(event: KeyboardEvent): void {
    const step = KEY_STEPS[event.key];
    if (!step || current + step < 0 || current + step >= count) return;
    event.preventDefault();
    onSelect(current + step);
  }

  const items = virtualizer.getVirtualItems();
  return (
    <div
      ref={scroller}
      role="grid"
      aria-label={label}
      aria-rowcount={count}
      tabIndex={0}
      className={styles.scroller}
      onKeyDown={onKeyDown}
      aria-activedescendant={items.some(({ index }) => index === current) ? `${id}-${current}` : undefined}
    >
      <div className={styles.rows} style={{ height: virtualizer.getTotalSize(), paddingTop: items[0]?.start }}>
        {items.map(({ index }) => (
          <div
            key={index}
            id={`${id}-${index}`}
            role="row"
            aria-rowindex={index + 1}
            aria-selected={isMarked(index)}
            className={classes(styles.row, index === current && styles.current)}
            onClick={({ target }) => !(target as Element).closest('a, button') && onSelect(index)}
          >
            {row(index)}
          </div>
        ))}
        {items.length > 0 && overlay?.(items[0].index, items.at(-1)!.index)}
      </div>
    </div>
  );
}

/** Stands over the cells of `HeatCells`. */
export function HeatHeads({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className={styles.heads}>
      <span className={styles.heat} title="Samples taken here">
        Self
      </span>
      <span className={styles.heat} title="With the samples in what is called here, inlined or not">
        Total
      </span>
      {children}
    </div>
  );
}

/** A row's samples, tinted by their share of `whole`, which is the function's total. */
export function HeatCells({ heat, whole }: { heat: Heat | undefined; whole: number }): ReactNode {
  const cell = (value = 0, samples = 0, look: string): ReactNode => (
    <span
      role="gridcell"
      className={classes(styles.heat, samples > 0 && look)}
      style={{ '--share': Math.sqrt(value / whole) || 0 } as CSSProperties}
      title={samples > 0 ? `${formatPercent(value, whole)} of the function’s total` : undefined}
    >
      {samples > 0 && formatCount(samples)}
    </span>
  );
  return (
    <>
      {cell(heat?.self, heat?.selfSamples, styles.self)}
      {cell(heat?.total, heat?.totalSamples, styles.total)}
    </>
  );
}
