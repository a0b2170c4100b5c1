'use client';

import type { ReactNode } from 'react';
import { useTabHref, useView, ViewLink } from '@/components/api';
import { CodeBlock, Facts } from '@/components/ui';
import { formatBytes, formatCount, formatDuration, plural } from '@/lib/base/format';
import { formatFigure, formatRegisters, formatSize } from '@/lib/views/gpu/describe';
import type { KernelDetail, KernelRow } from '@/lib/views/gpu/kernels';
import { COUNTED_LEVELS } from '@/lib/views/gpu/work';
import styles from './gpu.module.css';
import { Available, Missing, useQueueFilter } from './shared';

function describeLaunch({ launch }: KernelDetail['launches'][number]): string {
  const parts = [
    launch.grid && `grid ${formatSize(launch.grid)}`,
    launch.group && `group ${formatSize(launch.group)}`,
    formatRegisters(launch) && `registers ${formatRegisters(launch)}`,
    launch.sharedBytes && `shared memory ${formatBytes(launch.sharedBytes)}`,
    launch.scratchBytes && `scratch ${formatBytes(launch.scratchBytes)}`,
  ];
  return parts.filter(Boolean).join(', ');
}

function Counters({ counters }: Pick<KernelDetail, 'counters'>): ReactNode {
  return (
    <details className={styles.counters}>
      <summary>{plural(counters.length, 'counter')}, averaged over its calls</summary>
      <dl tabIndex={0}>
        {counters.map(({ name, mean }) => (
          <div key={name}>
            <dt className="truncate">{name}</dt>
            <dd>{formatFigure(mean)}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}

/** What opens below a kernel's row. */
export function KernelDetails({ row }: { row: KernelRow }): ReactNode {
  const detail = useView('kernel', { ...useQueueFilter(), kernel: row.id });
  const tabHref = useTabHref();
  const traffic = COUNTED_LEVELS.flatMap((level) => {
    const bytes = row.bytes?.[level] ?? null;
    return bytes === null ? [] : `${level} ${formatBytes(bytes)}`;
  });
  const operations = row.flops !== null && (
    <p>
      {formatCount(row.flops)} FLOPs · <ViewLink href={tabHref('roofline', { kernel: row.id })}>Roofline</ViewLink>
    </p>
  );
  return (
    <div className="stack">
      <div className={styles.wholeName}>
        <CodeBlock code={row.name} maxHeight={120} />
      </div>
      <Available query={detail} height={80}>
        {({ launches, counters }) => (
          <div className="stack">
            <Facts
              facts={[
                [
                  'A call takes',
                  row.minNs !== null &&
                    row.maxNs !== null &&
                    `${formatDuration(row.minNs)} to ${formatDuration(row.maxNs)}`,
                ],
                ['Operations', operations || <Missing />],
                ['Traffic', traffic.join(' · ') || <Missing />],
                [
                  'Launches',
                  launches.some(describeLaunch) &&
                    launches.map((each, at) => (
                      <div key={at}>
                        {plural(each.calls, 'call')}: {describeLaunch(each)}
                      </div>
                    )),
                ],
              ]}
            />
            {counters.length > 0 && <Counters counters={counters} />}
          </div>
        )}
      </Available>
    </div>
  );
}
