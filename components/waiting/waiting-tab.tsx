'use client';

import type { ReactNode } from 'react';
import { useTableQuery } from '@/components/cpu/use-table-query';
import { isUnavailable, NotRecorded } from '@/components/report/about';
import { SampleFilterNotice } from '@/components/report/filter-bar';
import { UrlSearch } from '@/components/report/url-search';
import { Card, Loaded, Stat, Swatch } from '@/components/ui';
import { plural } from '@/lib/base/format';
import type { Unavailable } from '@/lib/views/view';
import type { Waiting } from '@/lib/views/waiting/waiting';
import { WaitChains } from './wait-chains';
import { WaitingFlame } from './waiting-flame';
import { formatRunning, formatTime, partsOf, SyscallTable, ThreadTimesTable } from './waiting-tables';
import styles from './waiting.module.css';

export function WaitingTab(): ReactNode {
  const { query, paging } = useTableQuery<Waiting | Unavailable>('/views/waiting', 'runSeconds', {
    prefix: 'thread.',
    csv: { title: 'Thread times', table: 'thread-times' },
  });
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
      <WaitChains />
      <Card flush title="Thread times" description="from the scheduler’s switches and wakeups" actions={search}>
        <Loaded query={{ ...query, data }} height={344}>
          {({ rows }) => <ThreadTimesTable rows={rows} {...paging} />}
        </Loaded>
      </Card>
      {data && (
        <div className={styles.columns}>
          <Card title="All these threads together">
            <div className={styles.totals}>
              {partsOf(data.totals).map(({ label, color, of }, at) => (
                <Stat
                  key={label}
                  value={at === 0 ? formatRunning(data.totals) : formatTime(of(data.totals))}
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
            <SyscallTable rows={data.syscalls} totals={data.totals} />
          </Card>
        </div>
      )}
      {(data || query.error) && <WaitingFlame />}
    </>
  );
}
