'use client';

import { useMemo, type ReactNode } from 'react';
import { setParams } from '@/components/api';
import { formatValue } from '@/components/charts/format';
import { Card, DataTable, MiddleText, ShareBar, type Column } from '@/components/ui';
import { formatCount, formatList } from '@/lib/base/format';
import type { KernelRange } from '@/lib/views/resolution/kernel-ranges';
import styles from './resolution.module.css';

function owners({ modules }: KernelRange): ReactNode {
  if (modules.length === 0) return <span className="muted">no listed module fits</span>;
  const names = formatList(
    modules.map(({ name }) => name),
    4,
  ).replace(/ and (?!\d+ more)/, ' or ');
  return <MiddleText text={modules[0].holds ? names : `perhaps ${names}`} />;
}

function columnsFor(total: number, unit: string): Column<KernelRange>[] {
  const share = (id: 'self' | 'anywhere', header: string): Column<KernelRange> => ({
    id,
    header,
    width: 140,
    numeric: true,
    sortValue: (row) => row[id],
    cell: (row) => <ShareBar hatched color="var(--sys)" part={row[id]} whole={total} />,
  });
  return [
    {
      id: 'range',
      header: 'Range',
      width: 330,
      cell: ({ first, last, frame }) => (
        <button
          type="button"
          className={`quiet mono ${styles.link}`}
          title="Inspect its hottest address"
          onClick={() => setParams({ frame })}
        >
          {first === last ? first : `${first} – ${last}`}
        </button>
      ),
    },
    { id: 'addresses', header: 'Addresses', width: 96, numeric: true, cell: ({ addresses }) => formatCount(addresses) },
    share('self', 'As the leaf'),
    share('anywhere', 'Anywhere'),
    { id: 'module', header: 'Module', hint: 'Modules that were loaded and have no symbols', cell: owners },
    {
      id: 'callers',
      header: 'Called from',
      cell: ({ callers }) => (
        <MiddleText
          className="mono"
          text={callers.map(({ name, value }) => `${name} (${formatValue(value, unit)})`).join(', ') || '–'}
        />
      ),
    },
  ];
}

export function KernelRanges({
  ranges,
  total,
  unit,
}: {
  ranges: KernelRange[];
  total: number;
  unit: string;
}): ReactNode {
  const columns = useMemo(() => columnsFor(total, unit), [total, unit]);
  return (
    <Card flush title="Unknown kernel addresses" description="The largest groups of neighbouring addresses">
      <DataTable
        label="Ranges of unknown kernel addresses"
        rows={ranges}
        columns={columns}
        rowKey={({ frame }) => frame}
        maxHeight={320}
      />
    </Card>
  );
}
