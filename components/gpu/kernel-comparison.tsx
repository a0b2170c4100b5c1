'use client';

import type { ReactNode } from 'react';
import { useReportQuery } from '@/components/api';
import { UrlSearch } from '@/components/report/url-search';
import { Badge, Card, DataTable, Loaded, Notice, Stat, type Column } from '@/components/ui';
import { formatCount, formatDuration, plural } from '@/lib/base/format';
import type { KernelChange, KernelComparison as Comparison } from '@/lib/views/compare/kernels';
import { formatChange } from '@/lib/views/gpu/describe';
import styles from './gpu.module.css';
import { KernelName } from './kernel-columns';
import { Duration, Missing, useServerTable } from './shared';

/** The same query sorts the comparison of functions, so these are the sorts that both have. */
const SORTS = ['change', 'delta', 'before', 'after', 'name'];

const formatPercentChange = (percent: number): string => formatChange(percent, (size) => `${size.toFixed(1)}%`);

function ChangeBar({ deltaNs, largest }: { deltaNs: number; largest: number }): ReactNode {
  const width = `${largest > 0 ? (50 * Math.abs(deltaNs)) / largest : 0}%`;
  const side = deltaNs > 0 ? { left: '50%', background: 'var(--grew)' } : { right: '50%', background: 'var(--shrank)' };
  return (
    <span className={styles.change}>
      {formatChange(deltaNs, formatDuration)}
      <span>
        <span style={{ width, ...side }} />
      </span>
    </span>
  );
}

function MeanChange({ row: { before, after, meanChange, withinNoise } }: { row: KernelChange }): ReactNode {
  if (!before || !after) return <Badge tone={before ? 'neutral' : 'info'}>{before ? 'gone' : 'new'}</Badge>;
  if (meanChange === null) return <Missing text="unknown" />;
  const means = `${formatDuration(before.meanNs!)} → ${formatDuration(after.meanNs!)}`;
  return (
    <span title={means} className={withinNoise ? 'muted' : undefined}>
      {withinNoise && meanChange !== 0 && (
        <Badge title="The calls’ own spread explains a change of this size">noise</Badge>
      )}{' '}
      {formatPercentChange(meanChange)}
    </span>
  );
}

function columnsOf({ rows }: Comparison): Column<KernelChange>[] {
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.deltaNs ?? 0)), 0);
  const total = (id: 'before' | 'after', header: string): Column<KernelChange> => ({
    id,
    header,
    hint: 'The total time of its calls',
    cell: (row) => (row[id] ? <Duration ns={row[id].totalNs} /> : <Missing text="not run" />),
    sortable: true,
    numeric: true,
    width: 100,
  });
  return [
    { id: 'name', header: 'Kernel', cell: ({ name }) => <KernelName name={name} />, sortable: true },
    {
      id: 'calls',
      header: 'Calls',
      cell: ({ before, after }) => [...new Set([before?.calls ?? 0, after?.calls ?? 0])].map(formatCount).join(' → '),
      numeric: true,
      width: 124,
    },
    total('before', 'Before'),
    total('after', 'After'),
    {
      id: 'change',
      header: 'Change',
      cell: ({ deltaNs }) =>
        deltaNs === null ? <Missing text="unknown" /> : <ChangeBar deltaNs={deltaNs} largest={largest} />,
      sortable: true,
      numeric: true,
      width: 200,
    },
    {
      id: 'mean',
      header: 'Per call',
      hint: 'The change in the mean time of a call',
      cell: (row) => <MeanChange row={row} />,
      numeric: true,
      width: 136,
    },
  ];
}

function Totals({ comparison: { before, after } }: { comparison: Comparison }): ReactNode {
  const delta = before.totalNs === null || after.totalNs === null ? null : after.totalNs - before.totalNs;
  return (
    <Card aria-label="Kernel time">
      <div className={styles.stats}>
        {Object.entries({ before, after }).map(([side, run]) => (
          <Stat
            key={side}
            label={`Kernel time ${side}`}
            value={run.dispatches === 0 ? 'none' : <Duration ns={run.totalNs} />}
            detail={plural(run.dispatches, 'dispatch', 'dispatches')}
          />
        ))}
        {delta !== null && (
          <Stat
            label="Change"
            value={formatChange(delta, formatDuration)}
            detail={before.totalNs ? formatPercentChange((100 * delta) / before.totalNs) : null}
          />
        )}
      </div>
    </Card>
  );
}

/** Two GPU runs, kernel by kernel. */
export function KernelComparison(): ReactNode {
  const { query, table, more } = useServerTable(SORTS);
  const result = useReportQuery<{ kernels: Comparison }>('', query);
  return (
    <Loaded query={result} height={320}>
      {({ kernels: comparison }) => (
        <div className="stack">
          {comparison.warnings.map((warning) => (
            <Notice key={warning} tone="warning">
              {warning}
            </Notice>
          ))}
          <Totals comparison={comparison} />
          <Card
            flush
            title="Changes by kernel"
            description="Matched by name"
            actions={<UrlSearch label="Search kernels" />}
          >
            <DataTable
              label="Changes by kernel"
              rows={comparison.rows}
              columns={columnsOf(comparison)}
              rowKey={(row) => row.id}
              {...table}
              onEndReached={() => more(comparison.rowCount)}
            />
          </Card>
        </div>
      )}
    </Loaded>
  );
}
