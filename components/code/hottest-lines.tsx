'use client';

import type { ReactNode } from 'react';
import { DataTable, ShareBar, type Column } from '@/components/ui';
import { formatCount, formatPercent } from '@/lib/base/format';
import type { Measure } from '@/lib/query/selection';
import { describePosition } from '@/lib/views/code/describe';
import type { LineRow } from '@/lib/views/code/lines';
import { InlinedWay } from './inlined-way';
import { isSamePosition, type Position } from './position';

const TABLE_HEIGHT = 172;

interface HottestLinesProps {
  lines: LineRow[];
  measure: Measure;
  textOf: (position: Position) => string | undefined;
  selected: Position | null;
  onSelect: (position: Position) => void;
}

export function HottestLines({ lines, measure, textOf, selected, onSelect }: HottestLinesProps): ReactNode {
  const source: Column<LineRow> = {
    id: 'text',
    header: 'Source',
    minor: 3,
    cell: (row) => <code title={textOf(row)}>{textOf(row)?.trim()}</code>,
  };
  const way: Column<LineRow> = {
    id: 'way',
    header: 'Through the inlined calls',
    hint: 'The hottest way from the function to the line',
    minor: 2,
    cell: (row) => <InlinedWay calls={row.ways[0].calls} onSelect={onSelect} />,
  };
  const columns: Column<LineRow>[] = [
    {
      id: 'line',
      header: 'Hottest lines',
      width: 190,
      sortValue: (row) => `${row.file} ${String(row.line).padStart(9)}`,
      cell: (row) => (
        <button type="button" className="quiet mono" title={row.file} onClick={() => onSelect(row)}>
          {describePosition(row)}
        </button>
      ),
    },
    ...(lines.some((row) => textOf(row) !== undefined) ? [source] : []),
    ...(lines.some(({ ways }) => ways[0].calls.length > 0) ? [way] : []),
    {
      ...{ id: 'self', header: 'Self', width: 136, numeric: true, sortValue: (row) => row.self },
      cell: (row) => <ShareBar part={row.self} whole={measure.total} color="var(--grew)" digits={2} />,
    },
    {
      ...{ id: 'samples', header: 'samples', minor: 4, width: 88, numeric: true },
      cell: (row) => <span className="muted">{formatCount(row.selfSamples)}</span>,
    },
    {
      ...{ id: 'total', header: 'Total', minor: 1, width: 88, numeric: true, sortValue: (row) => row.total },
      cell: (row) => formatPercent(row.total, measure.total, 2),
    },
  ];
  return (
    <DataTable
      label="Hottest lines"
      rows={lines}
      rowKey={({ file, line }) => `${line}:${file}`}
      maxHeight={TABLE_HEIGHT}
      columns={columns}
      isSelected={(row) => isSamePosition(row, selected)}
      onRowClick={onSelect}
    />
  );
}
