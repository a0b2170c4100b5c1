'use client';

import { ChevronDown, ChevronRight, Crosshair } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { setParams } from '@/components/api';
import { formatMeasured } from '@/components/charts/format';
import { Button, Card, MiddleText, ShareBar } from '@/components/ui';
import { formatPercent, plural } from '@/lib/base/format';
import { REASON_MEANINGS } from '@/lib/profile/reasons';
import type { ReasonRow, Resolution } from '@/lib/views/resolution/resolution';
import { RemedySteps } from './remedy';
import styles from './resolution.module.css';

/** Each reason with its share; the open one lists its objects and what to do about each. */
export function Reasons({ resolution, open }: { resolution: Resolution; open: string }): ReactNode {
  return (
    <Card flush title="Why frames have no name" description="Open a reason for its remedy">
      <div className={styles.reasonHeads} aria-hidden>
        <span>Reason</span>
        <span>As the leaf</span>
        <span>Anywhere in the stack</span>
      </div>
      {resolution.reasons.map((row) => (
        <ReasonItem key={row.reason} row={row} resolution={resolution} isOpen={row.reason === open} />
      ))}
    </Card>
  );
}

function ReasonItem({
  row,
  resolution,
  isOpen,
}: {
  row: ReasonRow;
  resolution: Resolution;
  isOpen: boolean;
}): ReactNode {
  const {
    unit,
    leaves: { total },
  } = resolution;
  const item = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isOpen) item.current?.scrollIntoView({ block: 'nearest' });
  }, [isOpen]);
  return (
    <div ref={item} className={styles.reason}>
      <button type="button" aria-expanded={isOpen} onClick={() => setParams({ reason: isOpen ? null : row.reason })}>
        <span className={styles.reasonName}>
          {isOpen ? <ChevronDown /> : <ChevronRight />}
          <code>{row.reason}</code>
          <span className="muted truncate">{REASON_MEANINGS[row.reason]}</span>
        </span>
        <ShareBar hatched part={row.self} whole={total} />
        <ShareBar hatched part={row.anywhere} whole={total} />
      </button>
      {isOpen && (
        <ul className={styles.cases}>
          {row.cases.map(({ object, self, anywhere, remedy, frame }) => (
            <li key={frame}>
              <div className="row">
                {object && <MiddleText className={`mono ${styles.strong}`} text={object} />}
                <span className="muted numeric">
                  Leaf of {formatMeasured(self, unit)} ({formatPercent(self, total)}), in the stack of{' '}
                  {formatMeasured(anywhere, unit)}
                </span>
                <span className="spacer" />
                <Button size="small" variant="ghost" icon={<Crosshair />} onClick={() => setParams({ frame })}>
                  Inspect its hottest frame
                </Button>
              </div>
              <RemedySteps remedy={remedy} />
            </li>
          ))}
          {row.caseCount > row.cases.length && (
            <li className="muted">
              And {plural(row.caseCount - row.cases.length, 'more object')}. The table below goes on.
            </li>
          )}
        </ul>
      )}
    </div>
  );
}
