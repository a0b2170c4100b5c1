'use client';

import type { ReactNode } from 'react';
import { setParams, useParam } from '@/components/api';
import { Parts } from '@/components/events/event-table';
import { Chip } from '@/components/ui';
import { CallTotals } from './call-totals';
import { Locks } from './locks';
import { SlowCalls, StuckCalls } from './single-calls';

export function SyscallsTab(): ReactNode {
  const [[syscall], [part]] = [useParam('syscall'), useParam('part')];
  const parts = [
    { value: 'calls', label: 'Totals', content: <CallTotals /> },
    { value: 'slowest', label: 'Slowest calls', content: <SlowCalls /> },
    { value: 'stuck', label: 'Under way at the end', content: <StuckCalls /> },
    { value: 'locks', label: 'Locks', content: <Locks /> },
  ];
  return (
    <Parts label="Part of the system calls" parts={parts}>
      {syscall && part !== 'locks' && (
        <Chip name="System call" onRemove={() => setParams({ syscall: null })}>
          {syscall}
        </Chip>
      )}
    </Parts>
  );
}
