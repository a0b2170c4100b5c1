'use client';

// The columns that the tables of system calls, files, disks, locks and interrupts share. The server sorts them.
import type { ReactNode } from 'react';
import { formatSeconds } from '@/components/charts/format';
import { FilterLink } from '@/components/cpu/group-columns';
import type { Column } from '@/components/ui';
import { formatBytes, formatCount } from '@/lib/base/format';
import type { Task } from '@/lib/query/tasks';
import type { TimeSplit } from '@/lib/views/syscalls/call-waits';
import type { Failures } from '@/lib/views/syscalls/call-tally';
import styles from './events.module.css';

export const NOTHING = <span className="muted">–</span>;

type Extras<Row> = Partial<Column<Row>>;
type ColumnMaker = <Id extends string>(
  id: Id,
  header: string,
  extras?: Extras<Record<Id, number | null>>,
) => Column<Record<Id, number | null>>;

function figureColumn(format: (value: number) => string): ColumnMaker {
  return (id, header, extras) => ({
    id,
    header,
    width: 88,
    numeric: true,
    sortable: true,
    cell: (row) => (row[id] ? format(row[id]) : NOTHING),
    ...extras,
  });
}

export const countColumn = figureColumn(formatCount);
export const secondsColumn = figureColumn(formatSeconds);
export const bytesColumn = figureColumn(formatBytes);

/** Its name filters every view by it. */
export function TaskLink({ task: { name, pid, tid } }: { task: Task }): ReactNode {
  const [parameter, id] = tid === null ? ['pid', pid] : ['tid', tid];
  return (
    <FilterLink row={{ name, filter: id === null ? null : { [parameter]: String(id) } }}>
      <span className="muted">{id}</span>
    </FilterLink>
  );
}

export function taskColumn(header: string): Column<{ task: Task | null }> {
  return { id: 'task', header, width: 180, sortable: true, cell: ({ task }) => task && <TaskLink task={task} /> };
}

export const ERRORS_COLUMN: Column<Failures> = {
  id: 'errors',
  header: 'Errors',
  hint: 'Calls that failed, and the commonest errno',
  width: 150,
  numeric: true,
  sortable: true,
  cell: ({ errors, errnos }) =>
    errors === 0 ? (
      NOTHING
    ) : (
      <span title={errnos.map(({ name, count }) => `${name}: ${formatCount(count)}`).join('\n')}>
        <span className="muted">
          {errnos[0].name}
          {errnos.length > 1 && ` +${errnos.length - 1}`}
        </span>{' '}
        {formatCount(errors)}
      </span>
    ),
};

export const SPLIT_PARTS = [
  { id: 'runningSeconds', label: 'Running', color: 'var(--user-frame)' },
  { id: 'queuedSeconds', label: 'In the run queue', color: 'var(--kernel-frame)' },
  { id: 'asleepSeconds', label: 'Asleep', color: 'color-mix(in srgb, var(--sleep) 50%, var(--surface))' },
] as const;

export function describeSplit(split: TimeSplit): string {
  return SPLIT_PARTS.map(({ id, label }) => `${label} ${formatSeconds(split[id] ?? 0)}`).join(', ');
}

export const SPLIT_COLUMN: Column<TimeSplit & { seconds: number }> = {
  id: 'split',
  header: 'Split',
  hint: 'Its time running, waiting for a CPU and asleep',
  width: 110,
  cell: (row) => (
    <span role="img" aria-label={describeSplit(row)} title={describeSplit(row)} className={styles.split}>
      {SPLIT_PARTS.map(({ id, color }) => (
        <span key={id} style={{ background: color, width: `${(100 * (row[id] ?? 0)) / (row.seconds || 1)}%` }} />
      ))}
    </span>
  ),
};

/** The button that does what a click on its row does. */
export function ChoiceButton({
  chosen,
  onChoose,
  children,
}: {
  chosen: boolean;
  onChoose: () => void;
  children: ReactNode;
}): ReactNode {
  return (
    <button type="button" className={`quiet ${styles.choice} ${styles.cell}`} aria-pressed={chosen} onClick={onChoose}>
      {children}
    </button>
  );
}
