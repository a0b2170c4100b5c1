'use client';

import type { ReactNode } from 'react';
import { setParams, urlOf, useParams, ViewLink, withQuery } from '@/components/api';
import { formatValue } from '@/components/charts/format';
import { StateBar, StateLabel, type Column } from '@/components/ui';
import { formatPercent, plural } from '@/lib/base/format';
import { STATE_NAMES } from '@/lib/profile/profile';
import type { Measure } from '@/lib/query/selection';
import type { CommandRow, GroupRow } from '@/lib/views/cpu/groups';
import { unitHeader, valueColumnWidth } from './cells';
import styles from './tables.module.css';

const POORLY_NAMED = 0.5;

export function filterBy({ filter }: Pick<GroupRow, 'filter'>): void {
  if (filter) setParams(filter);
}

/** A name that filters every view by its row. */
export function FilterLink({
  row,
  children,
}: {
  row: Pick<GroupRow, 'filter' | 'name'>;
  children?: ReactNode;
}): ReactNode {
  const params = useParams();
  const name = row.name || '(no name)';
  return (
    <span className={styles.nameCell}>
      {row.filter ? (
        <ViewLink
          className="quiet truncate"
          title={`Filter every view by ${name}`}
          href={urlOf(location.pathname, withQuery(params, row.filter))}
        >
          {name}
        </ViewLink>
      ) : (
        <span className="truncate">{name}</span>
      )}
      {children}
    </span>
  );
}

export function CommandLink({ row }: { row: CommandRow }): ReactNode {
  return (
    <FilterLink row={row}>
      {row.processes > 1 && <span className={styles.note}>{plural(row.processes, 'process', 'processes')}</span>}
    </FilterLink>
  );
}

export function idColumn<Id extends 'pid' | 'tid'>(id: Id, sortable = true): Column<Record<Id, number | null>> {
  return {
    id,
    header: id.toUpperCase(),
    width: 76,
    minor: 3,
    numeric: true,
    sortable,
    cell: (row) => <span className="muted">{row[id] ?? '–'}</span>,
  };
}

/** The share with its state split, and how much of it is named. Unless `brief`, also the figure of each state. */
export function splitColumns(
  measure: Measure,
  rows: readonly GroupRow[],
  withIdle: boolean,
  brief = false,
): Column<GroupRow>[] {
  const largest = rows.reduce((most, row) => Math.max(most, row.value), 0);
  const states = STATE_NAMES.filter((state) => withIdle || state !== 'IDLE');
  const sortable = !brief;
  const stateColumns = states.map((state): Column<GroupRow> => ({
    id: state,
    header: <StateLabel state={state} />,
    width: 80,
    minor: 2,
    numeric: true,
    sortable,
    cell: (row) =>
      row.states[state] > 0 ? formatPercent(row.states[state], measure.total) : <span className="muted">–</span>,
  }));
  return [
    {
      id: 'value',
      header: 'Share',
      width: 170,
      numeric: true,
      sortable,
      cell: (row) => (
        <span className={styles.split}>
          <span>{formatPercent(row.value, measure.total)}</span>
          <StateBar states={{ ...row.states, ...(!withIdle && { IDLE: 0 }) }} whole={largest} />
        </span>
      ),
    },
    {
      id: 'amount',
      minor: 1,
      header: unitHeader(measure.unit),
      width: valueColumnWidth(measure),
      numeric: true,
      cell: (row) => <span className="muted">{formatValue(row.value, measure.unit)}</span>,
    },
    ...(brief ? [] : stateColumns),
    {
      id: 'named',
      minor: 4,
      header: 'Named',
      hint: 'The part of its samples whose leaf has a name',
      width: 84,
      numeric: true,
      sortable,
      cell: ({ named, value }) =>
        value > 0 ? (
          <span className={named < POORLY_NAMED * value ? styles.poor : undefined}>
            {formatPercent(named, value, named === value ? 0 : 1)}
          </span>
        ) : (
          <span className="muted">–</span>
        ),
    },
  ];
}
