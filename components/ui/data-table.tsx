'use client';

import {
  createSortedRowModel,
  functionalUpdate,
  rowSortingFeature,
  sortFn_basic,
  tableFeatures,
  useTable,
  type ColumnDef,
  type RowData,
} from '@tanstack/react-table';
import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown, ArrowUp } from 'lucide-react';
import { useEffect, useEffectEvent, useMemo, useRef, useState, type ReactNode } from 'react';
import { classes } from './classes';
import styles from './data-table.module.css';
import { useWidth } from './use-width';

export interface Column<Row> {
  id: string;
  header: ReactNode;
  cell: (row: Row) => ReactNode;
  /** Makes the column sortable in the browser. Null sorts last. */
  sortValue?: (row: Row) => number | string | null | undefined;
  /** Makes it sortable by the server, through `onSortChange`. */
  sortable?: boolean;
  /** In pixels. Columns without one share what is left. */
  width?: number;
  /** Right-aligned, and sorted largest first. */
  numeric?: boolean;
  /** Explains the header on hover. */
  hint?: string;
  /** Lets the column give way when names would be cramped. Those with the lowest number go first. */
  minor?: number;
}

export interface Sort {
  id: string;
  desc: boolean;
}

interface DataTableProps<Row> {
  label: string;
  rows: readonly Row[];
  columns: readonly Column<Row>[];
  rowKey: (row: Row, index: number) => string | number;
  /** The first order; or, with `onSortChange`, the order that the rows are already in. */
  sort?: Sort;
  onSortChange?: (sort: Sort) => void;
  /** A convenience for the pointer: the row must also hold a link or button that does the same. */
  onRowClick?: (row: Row) => void;
  isSelected?: (row: Row) => boolean;
  /** What to show below a row that is open; nothing for the others. */
  detail?: (row: Row) => ReactNode;
  /** Called when the last rows come into sight, to fetch more. */
  onEndReached?: () => void;
  maxHeight?: number | string;
  empty?: ReactNode;
}

const features = tableFeatures({ rowSortingFeature, sortedRowModel: createSortedRowModel() });
const ROW_HEIGHT = 31;
const FLEXIBLE_COLUMN_MIN_WIDTH = 150;
const FLEXIBLE_COLUMN_GOOD_WIDTH = 230;

function definitionOf<Row extends RowData>(column: Column<Row>): ColumnDef<typeof features, Row> {
  return {
    id: column.id,
    accessorFn: (row) => {
      const value = column.sortValue?.(row) ?? undefined;
      return typeof value === 'string' ? value.toLowerCase() : value;
    },
    enableSorting: Boolean(column.sortValue ?? column.sortable),
    sortDescFirst: Boolean(column.numeric),
    sortFn: sortFn_basic,
    sortUndefined: 'last',
  };
}

function widthNeeded<Row>(columns: readonly Column<Row>[], flexible: number): number {
  return columns.reduce((sum, column) => sum + (column.width ?? flexible), 0);
}

function columnsThatFit<Row>(columns: readonly Column<Row>[], width: number, sortId?: string): readonly Column<Row>[] {
  const mayGo = columns.filter(({ id, minor }) => minor && id !== sortId).sort((a, b) => a.minor! - b.minor!);
  let kept = columns;
  for (const column of mayGo) {
    if (width > 0 && widthNeeded(kept, FLEXIBLE_COLUMN_GOOD_WIDTH) > width)
      kept = kept.filter((other) => other !== column);
  }
  return kept;
}

/** A sortable table that renders only the rows in sight. */
export function DataTable<Row extends RowData>(props: DataTableProps<Row>): ReactNode {
  const { label, rowKey, onSortChange, onRowClick, isSelected, detail, maxHeight = '70vh' } = props;
  const [ownSort, setOwnSort] = useState(props.sort);
  const { id: sortId, desc = false } = (onSortChange ? props.sort : ownSort) ?? {};
  const sorting = useMemo(() => (sortId ? [{ id: sortId, desc }] : []), [sortId, desc]);
  const table = useTable({
    features,
    columns: useMemo(() => props.columns.map(definitionOf), [props.columns]),
    data: props.rows as Row[],
    state: { sorting },
    onSortingChange: (update) => (onSortChange ?? setOwnSort)(functionalUpdate(update, sorting)[0]),
    manualSorting: Boolean(onSortChange),
    enableSortingRemoval: false,
    enableMultiSort: false,
  });
  const { rows } = table.getRowModel();

  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    useFlushSync: false,
  });
  const items = virtualizer.getVirtualItems();
  const atEnd = items.at(-1)?.index === rows.length - 1;
  const reachEnd = useEffectEvent(() => props.onEndReached?.());
  useEffect(() => {
    if (atEnd) reachEnd();
  }, [atEnd, rows.length]);

  // A new order, search or filter is read from the top.
  const firstKey = rows.length > 0 ? rowKey(rows[0].original, rows[0].index) : null;
  useEffect(() => {
    scroller.current?.scrollTo({ top: 0 });
  }, [sortId, desc, firstKey]);

  const [ruler, room] = useWidth();
  const columns = columnsThatFit(props.columns, room, sortId);
  const minWidth = widthNeeded(columns, FLEXIBLE_COLUMN_MIN_WIDTH);
  return (
    <div ref={scroller} className={styles.scroller} style={{ maxHeight }} tabIndex={0} role="group" aria-label={label}>
      <div ref={ruler} />
      <table className={styles.table} style={{ minWidth }} aria-label={label} aria-rowcount={rows.length + 1}>
        <thead>
          <tr aria-rowindex={1}>
            {columns.map(({ id, header, width, numeric, hint }) => {
              const column = table.getColumn(id);
              const order = column?.getIsSorted();
              return (
                <th
                  key={id}
                  scope="col"
                  title={hint}
                  style={{ width }}
                  className={classes(numeric && styles.numeric)}
                  aria-sort={order ? (order === 'desc' ? 'descending' : 'ascending') : undefined}
                >
                  {column?.getCanSort() ? (
                    <button type="button" onClick={column.getToggleSortingHandler()}>
                      {header}
                      {order && (order === 'desc' ? <ArrowDown /> : <ArrowUp />)}
                    </button>
                  ) : (
                    header
                  )}
                </th>
              );
            })}
          </tr>
        </thead>
        <Gap height={items[0]?.start ?? 0} />
        {items.map(({ index }) => {
          const { original: row, index: dataIndex } = rows[index];
          const opened = detail?.(row);
          return (
            <tbody key={rowKey(row, dataIndex)} data-index={index} ref={virtualizer.measureElement}>
              <tr
                aria-rowindex={index + 2}
                className={classes(styles.row, onRowClick && styles.clickable, isSelected?.(row) && styles.selected)}
                onClick={({ target }) => {
                  if (!(target as Element).closest('a, button, input, select, label, dialog')) onRowClick?.(row);
                }}
              >
                {columns.map((column) => (
                  <td key={column.id} className={classes(column.numeric && styles.numeric)}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
              {opened && (
                <tr className={styles.detail}>
                  <td colSpan={columns.length}>{opened}</td>
                </tr>
              )}
            </tbody>
          );
        })}
        <Gap height={virtualizer.getTotalSize() - (items.at(-1)?.end ?? 0)} />
      </table>
      {rows.length === 0 && (props.empty ?? <p className={styles.empty}>Nothing to show.</p>)}
    </div>
  );
}

/** Stands in for the rows that are out of sight. */
function Gap({ height }: { height: number }): ReactNode {
  return (
    height > 0 && (
      <tbody aria-hidden>
        <tr style={{ height }} />
      </tbody>
    )
  );
}
