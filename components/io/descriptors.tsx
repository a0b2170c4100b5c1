'use client';

import type { ReactNode } from 'react';
import {
  bytesColumn,
  countColumn,
  ERRORS_COLUMN,
  NOTHING,
  secondsColumn,
  taskColumn,
} from '@/components/events/columns';
import { EventTable } from '@/components/events/event-table';
import styles from '@/components/events/events.module.css';
import { Badge, MiddleText, type Column } from '@/components/ui';
import type { FileRow, SocketRow, Traffic } from '@/lib/views/io/descriptors';

function trafficColumns(read: string, written: string): Column<Traffic>[] {
  return [
    taskColumn('Process'),
    countColumn('calls', 'Calls'),
    ERRORS_COLUMN,
    bytesColumn('readBytes', read, { width: 96 }),
    bytesColumn('writtenBytes', written, { width: 96 }),
    secondsColumn('seconds', 'Total', { hint: 'In calls on it, which includes waiting for data to arrive' }),
    secondsColumn('maxSeconds', 'Worst', { minor: 1 }),
  ];
}

const FILE_COLUMNS: Column<FileRow>[] = [
  {
    id: 'label',
    header: 'File',
    sortable: true,
    cell: ({ label, path, reason }) => (
      <span className={styles.cell}>
        <MiddleText className={path === null ? 'muted' : 'mono'} text={label} />
        {reason && <Badge title={reason}>no name</Badge>}
      </span>
    ),
  },
  ...trafficColumns('Read', 'Written'),
];

const SOCKET_COLUMNS: Column<SocketRow>[] = [
  {
    id: 'label',
    header: 'Peer',
    sortable: true,
    cell: ({ remote, protocol }) => (
      <span className={styles.cell}>
        {remote ? <MiddleText className="mono" text={remote} /> : <span className="muted">not recorded</span>}
        {protocol && <Badge>{protocol}</Badge>}
      </span>
    ),
  },
  {
    id: 'local',
    header: 'Local address',
    cell: ({ local }) => (local ? <MiddleText className="mono" text={local} /> : NOTHING),
  },
  ...trafficColumns('Received', 'Sent'),
];

export function Files(): ReactNode {
  return (
    <EventTable
      title="Files"
      description="the system calls on each, by process"
      view="openFiles"
      table="files"
      defaultSort="seconds"
      columns={FILE_COLUMNS}
    />
  );
}

export function Sockets(): ReactNode {
  return (
    <EventTable
      title="Sockets"
      description="the system calls on each, by process"
      view="sockets"
      table="sockets"
      defaultSort="seconds"
      columns={SOCKET_COLUMNS}
    />
  );
}
