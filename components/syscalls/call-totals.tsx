'use client';

import type { ReactNode } from 'react';
import { setParams, useChoice, useParam, useTabHref, useView, ViewLink } from '@/components/api';
import { Legend } from '@/components/charts/legend';
import {
  ChoiceButton,
  countColumn,
  ERRORS_COLUMN,
  secondsColumn,
  SPLIT_COLUMN,
  SPLIT_PARTS,
  taskColumn,
} from '@/components/events/columns';
import { EventTable } from '@/components/events/event-table';
import { LatencyCharts } from '@/components/events/latency-charts';
import { isUnavailable, useAbout } from '@/components/report/about';
import { Card, Loaded, Notice, Select, type Column } from '@/components/ui';
import { plural } from '@/lib/base/format';
import type { Page } from '@/lib/query/paging';
import type { CallGrouping, CallRow } from '@/lib/views/syscalls/syscalls';

const GROUPINGS: Record<CallGrouping, string> = {
  name: 'By call',
  process: 'By call and process',
  thread: 'By call and thread',
};

const SPLIT_COLUMNS: Column<CallRow>[] = [
  SPLIT_COLUMN,
  secondsColumn('runningSeconds', 'Running', { minor: 3 }),
  secondsColumn('queuedSeconds', 'Run queue', { width: 98, minor: 1, hint: 'Waiting for a CPU' }),
  secondsColumn('asleepSeconds', 'Asleep', { minor: 2 }),
];

function Latency({ syscall }: { syscall: string }): ReactNode {
  const tabHref = useTabHref();
  const query = useView('callLatency', { syscall });
  return (
    <Card
      title={`Latency of ${syscall || 'all calls'}`}
      description="by when each call began; drag to filter by time"
      actions={<ViewLink href={tabHref('syscalls', { part: 'slowest', syscall })}>See the slowest</ViewLink>}
    >
      <Loaded query={query} height={240}>
        {(spread) => !isUnavailable(spread) && <LatencyCharts spread={spread} noun="call" />}
      </Loaded>
    </Card>
  );
}

export function CallTotals(): ReactNode {
  const { has } = useAbout();
  const [per] = useChoice('per', Object.keys(GROUPINGS) as CallGrouping[]);
  const [syscall] = useParam('syscall');
  const choose = ({ name }: CallRow): void => setParams({ syscall: name !== syscall && name });
  const nameColumn: Column<CallRow> = {
    id: 'name',
    header: 'System call',
    sortable: true,
    cell: (row) => (
      <ChoiceButton chosen={row.name === syscall} onChoose={() => choose(row)}>
        <span className="mono truncate">{row.name}</span>
      </ChoiceButton>
    ),
  };
  const controls = (
    <Select
      aria-label="Group the calls"
      value={per}
      onChange={({ target }) => setParams({ per: target.value !== 'name' && target.value })}
    >
      {Object.entries(GROUPINGS).map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </Select>
  );
  return (
    <>
      <EventTable<CallRow, Page<CallRow> & { doubtfulCalls: number }>
        title="System calls"
        description={has.scheduler && <Legend entries={SPLIT_PARTS.map(({ label, color }) => ({ label, color }))} />}
        view="syscalls"
        table="syscalls"
        defaultSort="seconds"
        values={{ per }}
        controls={controls}
        maxHeight={342}
        onRowClick={choose}
        isSelected={({ name }) => name === syscall}
        columns={[
          nameColumn,
          ...(per === 'name' ? [] : [taskColumn(per === 'thread' ? 'Thread' : 'Process')]),
          countColumn('calls', 'Calls'),
          ERRORS_COLUMN,
          secondsColumn('seconds', 'Total'),
          secondsColumn('medianSeconds', 'Median'),
          secondsColumn('p99Seconds', 'p99', { hint: 'One call in a hundred took longer' }),
          secondsColumn('maxSeconds', 'Worst'),
          ...(has.scheduler ? SPLIT_COLUMNS : []),
        ]}
      >
        {({ doubtfulCalls }) =>
          doubtfulCalls > 0 && (
            <Notice tone="warning">
              Not counted: {plural(doubtfulCalls, 'call')} during which records are missing. Each could be the start of
              one call and the end of another. Long calls are the likeliest to be among them.
            </Notice>
          )
        }
      </EventTable>
      <Latency syscall={syscall} />
    </>
  );
}
