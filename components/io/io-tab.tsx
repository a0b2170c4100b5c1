'use client';

import type { ReactNode } from 'react';
import { Parts } from '@/components/events/event-table';
import { useAbout } from '@/components/report/about';
import { Files, Sockets } from './descriptors';
import { Disks } from './disks';
import { Interrupts } from './interrupts';

export function IoTab(): ReactNode {
  const { has } = useAbout();
  const parts = [
    has.requests && { value: 'disks', label: 'Disks', content: <Disks /> },
    has.syscalls && { value: 'files', label: 'Files', content: <Files /> },
    has.syscalls && { value: 'sockets', label: 'Sockets', content: <Sockets /> },
    has.interrupts && { value: 'interrupts', label: 'Interrupts', content: <Interrupts /> },
  ];
  return <Parts label="Kind of I/O" parts={parts.filter((part) => part !== false)} />;
}
