import type { ReactNode } from 'react';
import { Badge, MiddleText, ShareBar, type Column } from '@/components/ui';
import { formatCount } from '@/lib/base/format';
import { formatRegisters, formatSize, splitSignature } from '@/lib/views/gpu/describe';
import type { KernelRow, KernelsResult } from '@/lib/views/gpu/kernels';
import styles from './gpu.module.css';
import { Duration, Missing } from './shared';

/** Its parameters give way first. */
export function KernelName({ name, runtime }: { name: string; runtime?: boolean }): ReactNode {
  const [bare, parameters] = splitSignature(name);
  return (
    <span className={styles.signature}>
      <MiddleText className="mono" text={bare} />
      {parameters && (
        <span className="mono muted truncate" title={name}>
          {parameters}
        </span>
      )}
      {runtime && <Badge title="One of the ROCm runtime’s own copies and fills">runtime</Badge>}
    </span>
  );
}

function LaunchCell({ row, text }: { row: KernelRow; text: string | null }): ReactNode {
  if (text === null) return <Missing />;
  return (
    <span title={row.launchCount > 1 ? `${text}: the most frequent of ${row.launchCount} launch shapes` : text}>
      {text}
    </span>
  );
}

/** The name, calls, times and share. `control` wraps a name in the button or link that its row needs. */
export function timeColumns(
  run: KernelsResult,
  control: (row: KernelRow, name: ReactNode) => ReactNode,
): Column<KernelRow>[] {
  const lost = run.durations === 'lost';
  const time = (id: string, header: string, pick: (row: KernelRow) => number | null): Column<KernelRow> => ({
    id,
    header,
    cell: (row) => <Duration ns={pick(row)} lost={lost} />,
    numeric: true,
    width: run.rows.some((row) => pick(row) === null) && !lost ? 98 : 78,
  });
  return [
    { id: 'name', header: 'Kernel', cell: (row) => control(row, <KernelName {...row} />) },
    { id: 'calls', header: 'Calls', cell: (row) => formatCount(row.calls), numeric: true, width: 72 },
    time('total', 'Total', (row) => row.totalNs),
    time('mean', 'Mean', (row) => row.meanNs),
    time('median', 'Median', (row) => row.medianNs),
    {
      id: 'share',
      header: 'Share',
      hint: 'Of all kernels’ time',
      cell: ({ share }) =>
        share === null ? <Duration ns={null} lost={lost} /> : <ShareBar part={share} whole={100} color="var(--gpu)" />,
      numeric: true,
      width: 120,
    },
  ];
}

export function launchColumns({ gridUnit }: KernelsResult): Column<KernelRow>[] {
  const isNvidia = gridUnit === 'blocks';
  return [
    {
      id: 'grid',
      header: 'Grid',
      hint: `In ${gridUnit}. A + marks a kernel that was launched in several shapes`,
      cell: (row) => (
        <LaunchCell
          row={row}
          text={row.launch?.grid ? formatSize(row.launch.grid) + (row.launchCount > 1 ? ' +' : '') : null}
        />
      ),
      numeric: true,
      width: 108,
    },
    {
      id: 'group',
      header: isNvidia ? 'Block' : 'Group',
      hint: isNvidia ? 'Threads in a block' : 'Work-items in a work-group',
      cell: (row) => <LaunchCell row={row} text={formatSize(row.launch?.group)} />,
      numeric: true,
      width: 96,
    },
    {
      id: 'registers',
      header: 'Registers',
      hint: isNvidia ? 'For each thread' : 'Vector, accumulation and scalar',
      cell: (row) => <LaunchCell row={row} text={formatRegisters(row.launch)} />,
      numeric: true,
      width: 116,
    },
  ];
}
