import type { ReactNode } from 'react';
import { Card, MiddleText } from '@/components/ui';
import type { BacktraceGroup, Backtraces } from '@/lib/views/debugger/backtraces';
import { countThreads, formatTriple } from '@/lib/views/debugger/describe';
import styles from './debugger.module.css';
import { FrameList } from './frame-list';
import { ThreadList } from './thread-list';

export function GroupCard({ group, log }: { group: BacktraceGroup; log: Backtraces }): ReactNode {
  const { gridSize, blockSize } = group.threads[0].gpu ?? {};
  return (
    <Card flush role="group" aria-label={countThreads(group, log.tool)}>
      <div className={styles.heading}>
        <h2>{countThreads(group, log.tool)}</h2>
        {group.kernel && (
          <span className={styles.kernel}>
            <span className="muted">in kernel</span>
            <MiddleText className="mono" text={group.kernel} />
          </span>
        )}
        {gridSize && blockSize && (
          <span className="muted">
            {formatTriple(gridSize)} blocks of {formatTriple(blockSize)} threads
          </span>
        )}
      </div>
      <ThreadList group={group} tool={log.tool} showsStops={log.stops > 1} />
      <FrameList group={group} />
    </Card>
  );
}
