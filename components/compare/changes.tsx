'use client';

import Link from 'next/link';
import type { ReactNode } from 'react';
import { setParams, urlOf, useParams, withQuery } from '@/components/api';
import { formatPoints } from '@/components/charts/format';
import { NO_ROWS, ObjectCell, STATES_WIDTH, StatesCell } from '@/components/cpu/cells';
import { useTableQuery } from '@/components/cpu/use-table-query';
import { UrlSearch } from '@/components/report/url-search';
import { Badge, Card, DataTable, FunctionName, Loaded, Notice, StateLabel, Switch, type Column } from '@/components/ui';
import { plural } from '@/lib/base/format';
import type { ChangeRow, Comparison } from '@/lib/views/compare/compare';
import styles from './compare.module.css';
import { useSideFilter, useSideValues, type Side } from './sides';

const NOISE_MEANING = 'No larger than chance would give with this many samples';

function changeColor(points: number, withinNoise: boolean): string {
  return withinNoise ? 'var(--border-strong)' : points > 0 ? 'var(--grew)' : 'var(--shrank)';
}

/** A bar that grows right for an increase and left for a decrease. */
function ChangeBar({
  points,
  largest,
  withinNoise,
}: {
  points: number;
  largest: number;
  withinNoise: boolean;
}): ReactNode {
  const width = largest > 0 ? (50 * Math.abs(points)) / largest : 0;
  return (
    <span className={styles.change}>
      <span className={withinNoise ? 'muted' : styles.real}>{formatPoints(points)}</span>
      <span className={styles.changeTrack}>
        <span
          style={{
            left: `${points > 0 ? 50 : 50 - width}%`,
            width: `${width}%`,
            background: changeColor(points, withinNoise),
          }}
        />
      </span>
    </span>
  );
}

export function StateChanges({ states }: Pick<Comparison, 'states'>): ReactNode {
  const largest = Math.max(...states.map(({ delta }) => Math.abs(delta)));
  return (
    <Card aria-label="Change in the state split">
      <table className={styles.states}>
        <thead>
          <tr>
            <th scope="col">State</th>
            <th scope="col">Before</th>
            <th scope="col">After</th>
            <th scope="col">Change, in points</th>
          </tr>
        </thead>
        <tbody>
          {states.map(({ state, before, after, delta, withinNoise }) => (
            <tr key={state} title={withinNoise ? NOISE_MEANING : undefined}>
              <th scope="row">
                <StateLabel state={state} />
              </th>
              <td>{before.toFixed(1)}%</td>
              <td>{after.toFixed(1)}%</td>
              <td>
                <ChangeBar points={delta} {...{ largest, withinNoise }} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

/** Says so where the table's main column has nothing to show. */
export function SameSelfShares({ comparison }: { comparison: Comparison }): ReactNode {
  const { selfChanged, largestTotalChange: caller, rowCount } = comparison;
  if (selfChanged || rowCount === 0) return null;
  if (!caller) return <Notice tone="success">No change in any function’s self or total share.</Notice>;
  return (
    <Notice title="Only callers changed">
      Every function has the same self share, but with its callees <FunctionName of={caller} /> went from{' '}
      {caller.totalBefore.toFixed(2)}% to {caller.totalAfter.toFixed(2)}%.
    </Notice>
  );
}

/** An UNKNOWN row is followed by the functions of stripped files that it is made of. */
const withParts = (rows: ChangeRow[]): ChangeRow[] => rows.flatMap((row) => [row, ...(row.unnamedCode ?? [])]);

export function ChangeTable({ reports }: { reports?: Record<Side, string> }): ReactNode {
  const inlined = useParams().get('table.inlined') === '1';
  const { query, paging } = useTableQuery<Comparison>('', 'delta', {
    values: { ...useSideValues(), nodes: 1, inlined },
    prefix: 'table.',
  });
  const filters = { before: useSideFilter('before'), after: useSideFilter('after') };
  const largest = withParts(query.data?.rows ?? []).reduce((most, row) => Math.max(most, Math.abs(row.delta)), 0);

  function nameOf(row: ChangeRow): ReactNode {
    const name = row.code ? (
      <span className={styles.part}>
        <FunctionName of={row} />
      </span>
    ) : (
      <FunctionName of={row} />
    );
    if (!reports) return name;
    const side = row.totalAfter > 0 ? 'after' : 'before';
    return (
      <Link
        className="quiet"
        prefetch={false}
        href={urlOf(`/reports/${reports[side]}/function`, withQuery(filters[side], { function: row.key }))}
      >
        {name}
      </Link>
    );
  }
  const share = (id: Side, header: string): Column<ChangeRow> => ({
    ...{ id, header, hint: 'Self share of busy samples', minor: 3, width: 80, numeric: true, sortable: true },
    cell: (row) => `${row[id].toFixed(2)}%`,
  });
  const columns: Column<ChangeRow>[] = [
    { id: 'name', header: 'Function', sortable: true, cell: nameOf },
    {
      id: 'state',
      minor: 4,
      header: 'State',
      width: STATES_WIDTH,
      cell: (row) => <StatesCell states={row.states ?? [row.state]} />,
    },
    { id: 'object', minor: 2, header: 'Object', width: 150, cell: (row) => <ObjectCell info={row} /> },
    share('before', 'Before'),
    share('after', 'After'),
    {
      ...{
        id: 'delta',
        header: 'Change in self',
        hint: 'In percentage points',
        width: 190,
        numeric: true,
        sortable: true,
      },
      cell: (row) => <ChangeBar points={row.delta} largest={largest} withinNoise={row.withinNoise} />,
    },
    {
      id: 'noise',
      minor: 5,
      header: <span className="visually-hidden">Noise</span>,
      width: 98,
      cell: (row) => row.withinNoise && row.delta !== 0 && <Badge title={NOISE_MEANING}>within noise</Badge>,
    },
    {
      ...{
        id: 'totalDelta',
        minor: 1,
        header: 'In total',
        hint: 'Change with its callees, in points',
        width: 92,
        numeric: true,
        sortable: true,
      },
      cell: (row) => <span className="muted">{formatPoints(row.totalDelta)}</span>,
    },
  ];
  const search = (
    <>
      {query.data?.hasInlined && (
        <Switch checked={inlined} onChange={(on) => setParams({ 'table.inlined': on })}>
          Inlined functions
        </Switch>
      )}
      <UrlSearch label="Search changes" prefix="table.">
        {query.data && plural(query.data.rowCount, 'row')}
      </UrlSearch>
    </>
  );
  return (
    <Card
      flush
      title="Changes"
      description="shares of each side’s busy samples, matched by object and name"
      actions={search}
    >
      {query.data?.inliningWarning && <Notice tone="warning">{query.data.inliningWarning}</Notice>}
      <Loaded query={query} height={282}>
        {({ rows }) => (
          <DataTable
            label="Changes"
            rowKey={(row) => row.state + row.key}
            maxHeight={264}
            empty={NO_ROWS}
            rows={withParts(rows)}
            columns={columns}
            {...paging}
          />
        )}
      </Loaded>
    </Card>
  );
}
