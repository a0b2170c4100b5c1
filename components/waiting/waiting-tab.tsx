'use client';

import type { ReactNode } from 'react';
import { setParams, useParams, useReportQuery } from '@/components/api';
import { useTableQuery } from '@/components/cpu/use-table-query';
import { useFlameShape, useZoomableQuery } from '@/components/flame/options';
import { ReportFlame } from '@/components/flame/report-flame';
import { FlameToolbar } from '@/components/flame/toolbar';
import { isUnavailable, NotRecorded, useAbout } from '@/components/report/about';
import { SampleFilterNotice } from '@/components/report/filter-bar';
import { UrlSearch } from '@/components/report/url-search';
import { Card, Chip, Loaded, Select, Stat, Swatch } from '@/components/ui';
import { plural } from '@/lib/base/format';
import type { FlameGraph } from '@/lib/views/flame/flame';
import type { Unavailable } from '@/lib/views/view';
import type { Waiting } from '@/lib/views/waiting/waiting';
import { formatTime, partsOf, SyscallTable, ThreadTimesTable } from './waiting-tables';
import styles from './waiting.module.css';

const OFF_CPU = '/views/offCpuFlame';

function OffCpuFlame(): ReactNode {
  const params = useParams();
  const [sleep, syscall] = [params.get('sleep'), params.get('syscall')];
  const values = { ...useFlameShape(), sleep, syscall };
  const query = useZoomableQuery<FlameGraph | Unavailable>(
    OFF_CPU,
    values,
    { zoom: params.get('zoom') },
    (result) => !isUnavailable(result) && result.pruned,
  );
  const whole = useReportQuery<FlameGraph | Unavailable>(OFF_CPU, values).data;
  const controls = (
    <>
      {syscall && (
        <Chip name="System call" onRemove={() => setParams({ syscall: null })}>
          {syscall}
        </Chip>
      )}
      <Select
        aria-label="Kind of sleep"
        value={sleep ?? ''}
        onChange={({ target }) => setParams({ sleep: target.value })}
      >
        <option value="">All sleep</option>
        <option value="ordinary">Ordinary sleep</option>
        <option value="uninterruptible">Uninterruptible sleep</option>
      </Select>
    </>
  );
  return (
    <Card
      flush
      title="Off-CPU flame graph"
      description="where threads went to sleep, by time asleep"
      actions={controls}
    >
      <FlameToolbar
        has={useAbout().has}
        graphs={whole && !isUnavailable(whole) ? [whole] : []}
        colourBy="kind of sleep"
      />
      <Loaded query={query} height={300}>
        {(result) =>
          isUnavailable(result) ? (
            <NotRecorded {...result} />
          ) : (
            <ReportFlame label="Off-CPU flame graph" graph={result} maxHeight={520} />
          )
        }
      </Loaded>
    </Card>
  );
}

export function WaitingTab(): ReactNode {
  const { query, paging } = useTableQuery<Waiting | Unavailable>('/views/waiting', 'runSeconds', { prefix: 'thread.' });
  const { data } = query;
  if (data && isUnavailable(data)) {
    return (
      <Card>
        <NotRecorded {...data} />
      </Card>
    );
  }
  const search = (
    <UrlSearch label="Search threads" prefix="thread.">
      {data && plural(data.rowCount, 'thread')}
    </UrlSearch>
  );
  return (
    <>
      <SampleFilterNotice />
      <Card flush title="Thread times" description="from the scheduler’s switches and wakeups" actions={search}>
        <Loaded query={{ ...query, data }} height={344}>
          {({ rows }) => <ThreadTimesTable rows={rows} {...paging} />}
        </Loaded>
      </Card>
      {data && (
        <div className={styles.columns}>
          <Card title="All these threads together">
            <div className={styles.totals}>
              {partsOf(data.totals).map(({ label, color, of }) => (
                <Stat
                  key={label}
                  value={formatTime(of(data.totals))}
                  label={
                    <>
                      <Swatch color={color} /> {label}
                    </>
                  }
                />
              ))}
            </div>
          </Card>
          <Card flush title="Sleep by system call" description="choose one to narrow the graph below">
            <SyscallTable rows={data.syscalls} />
          </Card>
        </div>
      )}
      {(data || query.error) && <OffCpuFlame />}
    </>
  );
}
