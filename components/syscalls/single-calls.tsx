'use client';

import { ChevronDown, ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useParam, useTabHref, ViewLink } from '@/components/api';
import { describeSplit, NOTHING, secondsColumn, SPLIT_COLUMN, taskColumn } from '@/components/events/columns';
import { EventTable } from '@/components/events/event-table';
import styles from '@/components/events/events.module.css';
import { StackList } from '@/components/events/stack-list';
import { useAbout } from '@/components/report/about';
import { Badge, Facts, MarkBadges, MiddleText, type Column } from '@/components/ui';
import type { SingleCall } from '@/lib/views/syscalls/single-calls';

function CallDetail({ call }: { call: SingleCall }): ReactNode {
  const tabHref = useTabHref();
  const { has } = useAbout();
  const { task, startSeconds, seconds } = call;
  const [from, middle, to] = [0, 0.5, 1].map((part) => Number((startSeconds + part * seconds).toFixed(9)));
  return (
    <div className="stack">
      <Facts
        facts={[
          [
            'Arguments',
            call.arguments === null
              ? 'Not kept, or hidden by this link'
              : call.arguments && <span className={`mono ${styles.text}`}>{call.arguments}</span>,
          ],
          ['Result', call.result],
          ['Time', has.scheduler && describeSplit(call)],
          ['Slept in', call.stack.length > 0 && <StackList stack={call.stack} />],
        ]}
      />
      {has.scheduler && task.tid !== null && to > from && (
        <div className="row" style={{ gap: 16 }}>
          <ViewLink href={tabHref('tracks', { at: middle, track: task.tid })}>
            Show this moment on the timeline
          </ViewLink>
          <ViewLink href={tabHref('waiting', { tid: task.tid, from, to, cpu: null })}>See what it waited for</ViewLink>
        </div>
      )}
    </div>
  );
}

const COLUMNS: Column<SingleCall>[] = [
  taskColumn('Thread'),
  {
    id: 'on',
    header: 'On',
    hint: 'The file, peer or lock',
    cell: ({ on }) =>
      on ? (
        <span className={styles.cell}>
          <MiddleText className="mono" text={on.name} />
          <MarkBadges marks={on} />
        </span>
      ) : (
        NOTHING
      ),
  },
  {
    id: 'startSeconds',
    header: 'Began',
    width: 110,
    numeric: true,
    sortable: true,
    cell: (row) => `${row.startSeconds.toFixed(6)} s`,
  },
];

interface CallListProps {
  title: string;
  description: string;
  view: 'slowCalls' | 'stuckCalls';
  table: 'slow-calls' | 'stuck-calls';
  columns: Column<SingleCall>[];
}

function CallList({ columns, ...rest }: CallListProps): ReactNode {
  const { has } = useAbout();
  const [syscall] = useParam('syscall');
  const [opened, setOpened] = useState<number | null>(null);
  const toggle = ({ id }: SingleCall): void => setOpened(id === opened ? null : id);
  const nameColumn: Column<SingleCall> = {
    id: 'name',
    header: 'System call',
    width: 190,
    sortable: true,
    cell: (row) => (
      <button
        type="button"
        className={`quiet ${styles.choice} ${styles.cell}`}
        aria-expanded={row.id === opened}
        onClick={() => toggle(row)}
      >
        {row.id === opened ? <ChevronDown size={14} /> : <ChevronRight size={14} />}
        <span className="mono truncate">{row.name}</span>
      </button>
    ),
  };
  return (
    <EventTable<SingleCall>
      {...rest}
      defaultSort="seconds"
      values={{ syscall }}
      rowKey={({ id }) => id}
      onRowClick={toggle}
      detail={(row) => row.id === opened && <CallDetail call={row} />}
      columns={[nameColumn, ...COLUMNS, ...columns, ...(has.scheduler ? [SPLIT_COLUMN] : [])]}
    />
  );
}

export function SlowCalls(): ReactNode {
  return (
    <CallList
      title="Slowest calls"
      description="up to a thousand; open one for its arguments and stack"
      view="slowCalls"
      table="slow-calls"
      columns={[
        {
          id: 'result',
          header: 'Result',
          width: 130,
          numeric: true,
          minor: 1,
          cell: ({ result }) => result ?? NOTHING,
        },
        secondsColumn('seconds', 'Took'),
      ]}
    />
  );
}

export function StuckCalls(): ReactNode {
  const stateColumn: Column<SingleCall> = {
    id: 'state',
    header: 'Sleep',
    hint: 'Uninterruptible sleep, as for a disk or a kernel lock, is seldom mere idleness',
    width: 130,
    cell: ({ uninterruptible, asleepSeconds }) =>
      uninterruptible ? <Badge tone="warning">uninterruptible</Badge> : asleepSeconds ? 'ordinary' : NOTHING,
  };
  return (
    <CallList
      title="Calls under way at the end"
      description="stuck, or only idle; they are in no total"
      view="stuckCalls"
      table="stuck-calls"
      columns={[stateColumn, secondsColumn('seconds', 'So far')]}
    />
  );
}
