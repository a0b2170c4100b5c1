'use client';

import type { ReactNode } from 'react';
import { useTabHref, useView, ViewLink } from '@/components/api';
import { formatSeconds } from '@/components/charts/format';
import { FilterLink } from '@/components/cpu/group-columns';
import { countColumn, secondsColumn } from '@/components/events/columns';
import { EventTable } from '@/components/events/event-table';
import styles from '@/components/events/events.module.css';
import { isUnavailable, useAbout } from '@/components/report/about';
import { Card, DataTable, Loaded, ShareBar, stateColor, type Column } from '@/components/ui';
import { formatPercent, plural } from '@/lib/base/format';
import type { InterruptRow, InterruptTime } from '@/lib/views/io/interrupts';

const CPUS_SHOWN = 3;

function CpuLink({ cpu, children }: { cpu: number; children?: ReactNode }): ReactNode {
  return <FilterLink row={{ name: `CPU ${cpu}`, filter: { cpu: String(cpu) } }}>{children}</FilterLink>;
}

const SOURCE_COLUMNS: Column<InterruptRow>[] = [
  {
    id: 'name',
    header: 'Source',
    sortable: true,
    cell: ({ name, kind }) =>
      name ? (
        <span className="mono">{name}</span>
      ) : (
        <span className="muted">{kind === 'cross-cpu' ? 'a call from another CPU' : 'no name'}</span>
      ),
  },
  { id: 'kind', header: 'Kind', width: 96, sortable: true, cell: ({ kind }) => kind },
  { id: 'number', header: 'Number', width: 84, numeric: true, sortable: true, cell: ({ number }) => number },
  countColumn('count', 'Count'),
  secondsColumn('seconds', 'Total', { hint: 'A soft interrupt’s time includes the hard ones that fell inside it' }),
  secondsColumn('maxSeconds', 'Worst'),
  {
    id: 'cpus',
    header: 'Where its time went',
    width: 380,
    cell: ({ cpus, seconds }) => (
      <span className={styles.cpus}>
        {cpus.slice(0, CPUS_SHOWN).map((each) => (
          <CpuLink key={each.cpu} cpu={each.cpu}>
            <span className="muted">{formatPercent(each.seconds, seconds, 0)}</span>
          </CpuLink>
        ))}
        {cpus.length > CPUS_SHOWN && <span className={`muted ${styles.cell}`}>+{cpus.length - CPUS_SHOWN}</span>}
      </span>
    ),
  },
];

function ByCpu({ time: { cpus, spanSeconds } }: { time: InterruptTime }): ReactNode {
  return (
    <DataTable
      label="Interrupts by CPU"
      rows={cpus}
      rowKey={({ cpu }) => cpu}
      sort={{ id: 'seconds', desc: true }}
      maxHeight={280}
      columns={[
        { id: 'cpu', header: 'CPU', width: 140, sortValue: ({ cpu }) => cpu, cell: ({ cpu }) => <CpuLink cpu={cpu} /> },
        secondsColumn('seconds', 'Total', { sortValue: ({ seconds }) => seconds }),
        {
          id: 'share',
          header: 'Of its time',
          cell: ({ seconds }) => <ShareBar part={seconds} whole={spanSeconds} color={stateColor('INTR')} />,
        },
      ]}
    />
  );
}

export function Interrupts(): ReactNode {
  const time = useView('interruptTime');
  return (
    <>
      <EventTable
        title="Interrupts"
        description="by source; the local timer’s own interrupt is not logged"
        view="interrupts"
        table="interrupts"
        defaultSort="seconds"
        maxHeight={404}
        columns={SOURCE_COLUMNS}
      />
      <Card flush title="By CPU" description="hard and soft together, with nothing counted twice">
        <Loaded query={time}>{(result) => !isUnavailable(result) && <ByCpu time={result} />}</Loaded>
      </Card>
    </>
  );
}

/** For the overview: ticks seldom land in an interrupt, so the sampled INTR share is low. */
export function RecordedInterruptTime(): ReactNode {
  const tabHref = useTabHref();
  const { data } = useView('interruptTime', { state: null }, { enabled: useAbout().has.interrupts });
  if (!data || isUnavailable(data)) return null;
  return (
    <p className="muted" style={{ marginTop: 10 }}>
      By their own records,{' '}
      <ViewLink href={tabHref('io', { part: 'interrupts' })}>
        interrupts took {formatPercent(data.seconds, data.spanSeconds * data.cpuCount)}
      </ViewLink>{' '}
      of the time of {plural(data.cpuCount, 'CPU')} ({formatSeconds(data.seconds)}). Samples seldom land in one.
    </p>
  );
}
