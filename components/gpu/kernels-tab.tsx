'use client';

import { ChevronDown, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { setParams, useParam, useView } from '@/components/api';
import { useExportOffer } from '@/components/report/on-screen';
import { UrlSearch } from '@/components/report/url-search';
import { Card, Chip, DataTable, Notice } from '@/components/ui';
import { plural } from '@/lib/base/format';
import type { KernelRow } from '@/lib/views/gpu/kernels';
import { DispatchTimelineCard } from './dispatch-timeline';
import styles from './gpu.module.css';
import { launchColumns, timeColumns } from './kernel-columns';
import { KernelDetails } from './kernel-details';
import { Available, isAvailable, NoKernels, useQueueFilter, useServerTable } from './shared';

const SORTS = ['total', 'name', 'calls', 'mean', 'median', 'share', 'grid', 'group', 'registers'];

export function KernelsTab(): ReactNode {
  const { query, table, more } = useServerTable(SORTS);
  const queueFilter = useQueueFilter();
  const kernels = useView('kernels', { ...query, ...queueFilter });
  useExportOffer('table', 'Kernels', { ...query, ...queueFilter, limit: null }, kernels.isError);
  const [selected, select] = useParam('kernel');
  const run = isAvailable(kernels.data) ? kernels.data : undefined;
  const toggle = (row: KernelRow): void => select(row.id === selected ? null : row.id);
  const opener = (row: KernelRow, name: ReactNode): ReactNode => (
    <button
      type="button"
      className={`quiet ${styles.name}`}
      aria-expanded={row.id === selected}
      onClick={() => toggle(row)}
    >
      {row.id === selected ? <ChevronDown /> : <ChevronRight />}
      {name}
    </button>
  );
  const queue = [queueFilter.gpu && `GPU ${queueFilter.gpu}`, queueFilter.queue && `queue ${queueFilter.queue}`].filter(
    Boolean,
  );

  return (
    <div className="stack">
      {run?.durations === 'lost' && (
        <Notice tone="warning" title="The durations were lost">
          The timestamps no longer tell a start from an end, as happens when a spreadsheet saves the file. Calls and
          counters are intact.
        </Notice>
      )}
      {run && !run.likelyCauses && <DispatchTimelineCard queueNoun={run.tool === 'nsys' ? 'stream' : 'queue'} />}
      <Card
        flush
        title="Kernels"
        description={run && `${plural(run.kernelCount, 'kernel')}, ${plural(run.dispatches, 'dispatch', 'dispatches')}`}
        actions={
          <>
            {queue.length > 0 && (
              <Chip name="On" onRemove={() => setParams({ gpu: null, queue: null })}>
                {queue.join(', ')}
              </Chip>
            )}
            <UrlSearch label="Search kernels">{run && query.search && `${run.rowCount} found`}</UrlSearch>
          </>
        }
      >
        <Available query={kernels} height={240}>
          {(result) => (
            <DataTable
              label="Kernels"
              rows={result.rows}
              columns={[...timeColumns(result, opener), ...launchColumns(result)].map((column) => ({
                ...column,
                sortable: true,
              }))}
              rowKey={(row) => row.id}
              {...table}
              onRowClick={toggle}
              isSelected={(row) => row.id === selected}
              detail={(row) => row.id === selected && <KernelDetails row={row} />}
              onEndReached={() => more(result.rowCount)}
              empty={
                result.likelyCauses ? (
                  <NoKernels causes={result.likelyCauses} />
                ) : (
                  <p className={styles.note}>No kernel matches.</p>
                )
              }
            />
          )}
        </Available>
      </Card>
    </div>
  );
}
