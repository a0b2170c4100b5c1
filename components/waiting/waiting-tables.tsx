'use client';

import type { ComponentProps, ReactNode } from 'react';
import { setParams, useParam } from '@/components/api';
import { formatSeconds } from '@/components/charts/format';
import { NO_ROWS } from '@/components/cpu/cells';
import { filterBy, FilterLink, idColumn } from '@/components/cpu/group-columns';
import { DataTable, Empty, Menu, MenuItem, type Column } from '@/components/ui';
import { formatCount } from '@/lib/base/format';
import type { ThreadTimes } from '@/lib/views/waiting/thread-times';
import type { SleepRow, Waiting, WaitingRow } from '@/lib/views/waiting/waiting';
import type { Waker } from '@/lib/views/waiting/wakers';
import styles from './waiting.module.css';

interface TimePart {
  label: string;
  color: string;
  /** Null where it is withheld. */
  of: (times: ThreadTimes) => number | null;
}

const TIME_PARTS: TimePart[] = [
  { label: 'Running', color: 'var(--user-frame)', of: (times) => times.runSeconds },
  { label: 'In the run queue', color: 'var(--kernel-frame)', of: (times) => times.runQueueSeconds },
  { label: 'Uninterruptible sleep', color: 'var(--grew)', of: (times) => times.uninterruptibleSeconds },
  {
    label: 'Ordinary sleep',
    color: 'color-mix(in srgb, var(--sleep) 50%, var(--surface))',
    of: ({ sleepSeconds, uninterruptibleSeconds }) =>
      sleepSeconds === null ? null : Math.max(0, sleepSeconds - uninterruptibleSeconds!),
  },
];
const UNKNOWN_PART: TimePart = { label: 'Unknown', color: 'var(--surface-2)', of: (times) => times.unknownSeconds };

export function partsOf(times: ThreadTimes): TimePart[] {
  return times.unknownSeconds > 0 ? [...TIME_PARTS, UNKNOWN_PART] : TIME_PARTS;
}

export function formatTime(seconds: number | null): string {
  return seconds === null ? 'unknown' : formatSeconds(seconds);
}

function isWithheld({ sleepSeconds }: ThreadTimes): boolean {
  return sleepSeconds === null;
}

/** Where much is unknown, the thread may have run for longer. */
export function formatRunning(times: ThreadTimes): string {
  return `${isWithheld(times) ? '≥ ' : ''}${formatSeconds(times.runSeconds)}`;
}

function TimeBar({ times }: { times: ThreadTimes }): ReactNode {
  const parts = partsOf(times);
  const description = parts.map(({ label, of }) => `${label} ${formatTime(of(times))}`).join(', ');
  const whole = parts.reduce((sum, { of }) => sum + (of(times) ?? 0), 0) || 1;
  return (
    <span role="img" aria-label={description} title={description} className={styles.bar}>
      {parts.map(({ label, color, of }) => (
        <span key={label} style={{ background: color, width: `${(100 * (of(times) ?? 0)) / whole}%` }} />
      ))}
    </span>
  );
}

function secondsColumn<Id extends keyof ThreadTimes>(
  id: Id,
  header: string,
  hint: string,
  width = 92,
): Column<Record<Id, number | null>> {
  return {
    ...{ id, header, hint, width },
    numeric: true,
    sortValue: (row) => row[id] ?? -1,
    cell: (row) =>
      row[id] ? formatSeconds(row[id]) : <span className="muted">{row[id] === null ? 'unknown' : '–'}</span>,
  };
}

const SLEEP_COLUMNS = [
  secondsColumn('sleepSeconds', 'Asleep', 'Ordinary and uninterruptible sleep together'),
  secondsColumn(
    'uninterruptibleSeconds',
    'Uninterruptible',
    'The part of its sleep in state D, as for a disk or a kernel lock',
    122,
  ),
];

const SHOWN_WAKERS = 2;

function filterOf({ pid }: Waker): Record<string, string> | null {
  return pid === null ? null : { pid: String(pid), tid: '', comm: '' };
}

function WakerLink({ waker }: { waker: Waker }): ReactNode {
  return (
    <FilterLink row={{ name: waker.name, filter: filterOf(waker) }}>
      <span className="muted">×{formatCount(waker.wakeups)}</span>
    </FilterLink>
  );
}

function Wakers({ wakers }: Pick<WaitingRow, 'wakers'>): ReactNode {
  return (
    <span className={styles.wakers}>
      {wakers.slice(0, SHOWN_WAKERS).map((waker, index) => (
        <WakerLink key={index} waker={waker} />
      ))}
      {wakers.length > SHOWN_WAKERS && (
        <Menu size="small" variant="ghost" text={`${formatCount(wakers.length - SHOWN_WAKERS)} more`}>
          {wakers.map((waker, index) => (
            <MenuItem
              key={index}
              hint={`×${formatCount(waker.wakeups)}`}
              onSelect={() => filterBy({ filter: filterOf(waker) })}
            >
              {waker.name} {waker.pid !== null && <span className="muted">{waker.pid}</span>}
            </MenuItem>
          ))}
        </Menu>
      )}
    </span>
  );
}

const THREAD_COLUMNS: Column<WaitingRow>[] = [
  {
    id: 'name',
    header: 'Thread',
    sortable: true,
    cell: ({ name, tid, process }) => (
      <FilterLink row={{ name, filter: tid === null ? null : { tid: String(tid) } }}>
        {process !== name && <span className="muted truncate">{process}</span>}
      </FilterLink>
    ),
  },
  idColumn('tid'),
  { id: 'split', header: 'Split', width: 120, cell: (row) => <TimeBar times={row} /> },
  { ...secondsColumn('runSeconds', 'Running', 'On a CPU'), cell: formatRunning },
  secondsColumn('runQueueSeconds', 'Run queue', 'Ready to run, and waiting for a CPU', 98),
  ...SLEEP_COLUMNS,
  {
    id: 'wakeups',
    header: 'Wakeups',
    width: 90,
    numeric: true,
    sortable: true,
    cell: (row) => (isWithheld(row) ? <span className="muted">unknown</span> : formatCount(row.wakeups)),
  },
  { id: 'wakers', header: 'Woken by', width: 360, cell: (row) => <Wakers wakers={row.wakers} /> },
];

export function ThreadTimesTable(
  props: Omit<ComponentProps<typeof DataTable<WaitingRow>>, 'label' | 'columns' | 'rowKey'>,
): ReactNode {
  return (
    <DataTable
      label="Thread times"
      columns={THREAD_COLUMNS}
      rowKey={(_, index) => index}
      maxHeight={326}
      empty={NO_ROWS}
      {...props}
    />
  );
}

/** Choosing a system call narrows the off-CPU flame graph to it. */
export function SyscallTable({ rows, totals }: Pick<Waiting, 'totals'> & { rows: SleepRow[] }): ReactNode {
  const [chosen] = useParam('syscall');
  const choose = ({ name }: SleepRow): void =>
    setParams({ syscall: name !== chosen && name, graph: 'sleeps', zoom: null, subtree: null });
  if (isWithheld(totals) && rows.length === 0) {
    return <Empty title="Not known">Records are missing, so no sleep is sure to be one.</Empty>;
  }
  return (
    <DataTable<SleepRow>
      label="Sleep by system call"
      rows={rows}
      rowKey={(row) => row.name}
      sort={{ id: 'sleepSeconds', desc: true }}
      onRowClick={choose}
      isSelected={(row) => row.name === chosen}
      maxHeight={170}
      empty={NO_ROWS}
      columns={[
        {
          id: 'name',
          header: 'System call',
          sortValue: (row) => row.name,
          cell: (row) => (
            <button
              type="button"
              className={`quiet mono ${styles.syscall}`}
              aria-pressed={row.name === chosen}
              onClick={() => choose(row)}
            >
              {row.name}
            </button>
          ),
        },
        {
          id: 'sleeps',
          header: 'Sleeps',
          width: 84,
          numeric: true,
          sortValue: (row) => row.sleeps,
          cell: (row) => formatCount(row.sleeps),
        },
        ...SLEEP_COLUMNS,
      ]}
    />
  );
}
