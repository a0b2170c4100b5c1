'use client';

import { ChevronDown, ChevronRight } from 'lucide-react';
import { useState, type ComponentProps, type ReactNode } from 'react';
import { go, useTabHref } from '@/components/api';
import { formatMeasured, formatValue } from '@/components/charts/format';
import { CommentMark } from '@/components/report/annotations';
import { DataTable, FunctionName, ShareBar, stateColor, type Column } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import type { Measure } from '@/lib/query/selection';
import type { FunctionRow } from '@/lib/views/cpu/functions';
import { FunctionLink, NO_ROWS, ObjectCell, STATES_WIDTH, StatesCell, valueColumnWidth } from './cells';
import styles from './tables.module.css';
import { UnknownReasons } from './unknown-reasons';

type FunctionTableProps = Omit<ComponentProps<typeof DataTable<FunctionRow>>, 'columns' | 'rowKey'> & {
  measure: Measure;
  /** Leaves out the totals. */
  brief?: boolean;
};

const keyOf = (row: FunctionRow): string => row.state + row.key;

function RowStates({ row, measure: { unit } }: { row: FunctionRow; measure: Measure }): ReactNode {
  const parts = row.split ?? [row];
  const figures = parts.map(
    ({ state, self, total }) => `${state}: self ${formatValue(self, unit)}, total ${formatMeasured(total, unit)}`,
  );
  return <StatesCell states={parts.map(({ state }) => state)} title={figures.join('\n')} />;
}

/** A row for each named function, and for UNKNOWN in each state. An UNKNOWN row opens into its reasons. */
export function FunctionTable({ measure, brief, ...table }: FunctionTableProps): ReactNode {
  const tabHref = useTabHref();
  const [openKey, setOpenKey] = useState<string | null>(null);
  const toggle = (row: FunctionRow): void => setOpenKey(openKey === keyOf(row) ? null : keyOf(row));
  const sortable = Boolean(table.onSortChange);

  const valueColumns = (id: 'self' | 'total', header: string, hint: string): Column<FunctionRow>[] => [
    {
      ...{ id, header, hint, sortable },
      minor: id === 'total' ? 4 : undefined,
      width: 136,
      numeric: true,
      cell: (row) => (
        <ShareBar
          part={row[id]}
          whole={measure.total}
          color={stateColor(row.state)}
          hatched={row.unknown}
          digits={2}
          states={row.split && Object.fromEntries(row.split.map((part) => [part.state, part[id]]))}
        />
      ),
    },
    {
      id: `${id}-value`,
      minor: id === 'total' ? 1 : 5,
      header: measure.unit === 'nanoseconds' ? 'time' : measure.unit,
      width: valueColumnWidth(measure),
      numeric: true,
      cell: (row) => <span className="muted">{formatValue(row[id], measure.unit)}</span>,
    },
  ];
  const ofAll: Column<FunctionRow> = {
    id: 'of-all',
    minor: 3,
    header: 'of all',
    hint: 'Self, as a share of all samples, idle included',
    width: 72,
    numeric: true,
    cell: (row) => <span className="muted">{formatPercent(row.self, measure.all, 2)}</span>,
  };
  const columns: Column<FunctionRow>[] = [
    {
      id: 'name',
      header: 'Function',
      sortable,
      cell: (row) =>
        row.reasons ? (
          <span className={styles.nameCell}>
            {' '}
            <button
              type="button"
              className={`quiet ${styles.nameCell}`}
              aria-expanded={openKey === keyOf(row)}
              onClick={() => toggle(row)}
            >
              <FunctionName of={row} />
              <span className={styles.why}>
                why?
                {openKey === keyOf(row) ? <ChevronDown /> : <ChevronRight />}
              </span>
            </button>
            <CommentMark target={row} offer />
          </span>
        ) : (
          <FunctionLink info={row} />
        ),
    },
    {
      id: 'state',
      minor: 6,
      header: 'State',
      width: STATES_WIDTH,
      sortable,
      cell: (row) => <RowStates {...{ row, measure }} />,
    },
    {
      id: 'object',
      minor: 2,
      header: 'Object',
      width: brief ? 110 : 160,
      sortable,
      cell: (row) => <ObjectCell info={row} />,
    },
    ...valueColumns('self', 'Self', 'Samples with the function as their leaf'),
    ...(measure.all > measure.total ? [ofAll] : []),
    ...(brief ? [] : valueColumns('total', 'Total', 'Samples with the function anywhere in their stack')),
  ];
  return (
    <DataTable
      empty={NO_ROWS}
      {...table}
      columns={columns}
      rowKey={keyOf}
      onRowClick={(row) => (row.reasons ? toggle(row) : go(tabHref('function', { function: row.key })))}
      detail={(row) =>
        row.reasons && openKey === keyOf(row) && <UnknownReasons reasons={row.reasons} measure={measure} />
      }
    />
  );
}
