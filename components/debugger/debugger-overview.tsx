'use client';

import type { ReactNode } from 'react';
import { useTabHref, useView, ViewLink } from '@/components/api';
import { Available } from '@/components/gpu/shared';
import { Notice } from '@/components/ui';
import { plural } from '@/lib/base/format';
import { GroupCard } from './group-card';

const TOP_GROUPS = 2;

/** A log's part of the report's first screen: the stack that faulted, or those with the most threads. */
export function DebuggerOverview(): ReactNode {
  const query = useView('backtraces', { limit: TOP_GROUPS });
  const tabHref = useTabHref();
  return (
    <Available query={query} height={200}>
      {(log) => {
        const total = log.threadCounts.host + log.threadCounts.gpu;
        const shown = log.rows.reduce((sum, group) => sum + group.threadCount, 0);
        return (
          <div className="stack">
            {log.areSnapshots && (
              <Notice title={`${plural(log.stops, 'snapshot')} of a running program`}>
                Each backtrace counts as a sample, whether its thread ran or waited.{' '}
                <ViewLink href={tabHref('flame')}>See them as a flame graph</ViewLink>
              </Notice>
            )}
            {log.rows.map((group, at) => (
              <GroupCard key={at} group={group} log={log} />
            ))}
            {total > shown && <ViewLink href={tabHref('backtraces')}>All {plural(total, 'backtrace')}</ViewLink>}
          </div>
        );
      }}
    </Available>
  );
}
