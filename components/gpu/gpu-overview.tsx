'use client';

import type { ReactNode } from 'react';
import { useTabHref, useView, ViewLink } from '@/components/api';
import { Card, DataTable } from '@/components/ui';
import { DispatchTimelineCard } from './dispatch-timeline';
import styles from './gpu.module.css';
import { timeColumns } from './kernel-columns';
import { RunSummary } from './run-summary';
import { Available, NoKernels, useQueueFilter } from './shared';

const TOP_KERNELS = 10;

/** A GPU run's part of the report's first screen. */
export function GpuOverview(): ReactNode {
  const kernels = useView('kernels', { ...useQueueFilter(), limit: TOP_KERNELS });
  const tabHref = useTabHref();
  return (
    <Available query={kernels} height={320}>
      {(run) => (
        <div className="stack">
          <RunSummary run={run} />
          {!run.likelyCauses && <DispatchTimelineCard queueNoun={run.tool === 'nsys' ? 'stream' : 'queue'} />}
          <Card flush title="Top kernels" actions={<ViewLink href={tabHref('kernels')}>All kernels</ViewLink>}>
            <DataTable
              label="Top kernels"
              rows={run.rows}
              columns={timeColumns(run, (row, name) => (
                <ViewLink className={`quiet ${styles.name}`} href={tabHref('kernels', { kernel: row.id })}>
                  {name}
                </ViewLink>
              ))}
              rowKey={(row) => row.id}
              empty={run.likelyCauses && <NoKernels causes={run.likelyCauses} />}
            />
          </Card>
        </div>
      )}
    </Available>
  );
}
