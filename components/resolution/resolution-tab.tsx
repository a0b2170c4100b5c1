'use client';

import type { ReactNode } from 'react';
import { useParam, useReportSource, useView } from '@/components/api';
import { formatMeasured } from '@/components/charts/format';
import { Card, classes, Empty, Loaded, Notice, Stat } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import type { Resolution } from '@/lib/views/resolution/resolution';
import { Attach } from './attach';
import { FlowDiagram } from './flow-diagram';
import { AddressForm, Inspector } from './inspector';
import { KernelRanges } from './kernel-ranges';
import { Objects } from './objects';
import { Reasons } from './reasons';
import styles from './resolution.module.css';

function Coverage({ resolution }: { resolution: Resolution }): ReactNode {
  const { leaves, wholeStacks, flows, unit } = resolution;
  const [reason, setReason] = useParam('reason');
  const stat = (label: string, part: number, detail = ''): ReactNode => (
    <Stat label={label} value={formatPercent(part, leaves.total)} detail={`${formatMeasured(part, unit)} ${detail}`} />
  );
  return (
    <Card title="Coverage" description={leaves.total > 0 && `of ${formatMeasured(leaves.total, unit)}, without idle`}>
      {leaves.total === 0 ? (
        <Empty title="No busy samples">There are no frames to name in this selection.</Empty>
      ) : (
        <div className="stack">
          <div className={styles.stats}>
            {stat('Leaf named', leaves.named)}
            {stat('Leaf UNKNOWN', leaves.total - leaves.named)}
            {stat('Whole stack named', wholeStacks, 'with no UNKNOWN frame')}
            {leaves.unverified > 0 && stat('Unverified', leaves.unverified, 'named from unproved files')}
          </div>
          <FlowDiagram
            flows={flows}
            unit={unit}
            selected={reason}
            onSelect={(chosen) => setReason(chosen === reason ? null : chosen)}
          />
        </div>
      )}
    </Card>
  );
}

/** Why frames have no name, and the way to give them one. */
export function ResolutionTab(): ReactNode {
  const isShared = useReportSource().reportId === null;
  const [reason] = useParam('reason');
  const query = useView('resolution');
  return (
    <>
      <Loaded query={query} height={420}>
        {(resolution) => (
          <div className="stack">
            <div className={classes(!isShared && styles.top)}>
              <Coverage resolution={resolution} />
              {!isShared && (
                <div className={styles.side}>
                  <Attach hasUnknowns={resolution.reasons.length > 0 || resolution.leaves.unverified > 0} />
                  <AddressForm />
                </div>
              )}
            </div>
            {resolution.warnings.length > 0 && (
              <Notice tone="warning">
                <ul className={styles.warnings} tabIndex={0} aria-label="Warnings about symbols">
                  {resolution.warnings.map((warning, at) => (
                    <li key={at}>{warning}</li>
                  ))}
                </ul>
              </Notice>
            )}
            {resolution.reasons.length > 0 && <Reasons resolution={resolution} open={reason} />}
            {resolution.objects.length > 0 && <Objects resolution={resolution} />}
            {resolution.kernelRanges.length > 0 && (
              <KernelRanges ranges={resolution.kernelRanges} total={resolution.leaves.total} unit={resolution.unit} />
            )}
          </div>
        )}
      </Loaded>
      <Inspector />
    </>
  );
}
