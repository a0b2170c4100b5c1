'use client';

import { useState, type ReactNode } from 'react';
import { Badge, Button, classes } from '@/components/ui';
import { formatCount } from '@/lib/base/format';
import type { DebuggerTool } from '@/lib/profile/debugger';
import type { BacktraceGroup, GroupedThread, Lanes } from '@/lib/views/debugger/backtraces';
import { coordinatesOf, describeLanes, describeThread } from '@/lib/views/debugger/describe';
import styles from './debugger.module.css';

const FIRST_THREADS = { host: 8, gpu: 3 };

/** A cell for each lane, from lane 0 on the left. */
function LaneMask({ lanes }: { lanes: Lanes }): ReactNode {
  const has = (mask: string, lane: number): boolean => ((BigInt(`0x${mask}`) >> BigInt(lane)) & 1n) === 1n;
  return (
    <span className={styles.lanes}>
      <span
        className={styles.mask}
        role="img"
        aria-label={`Active lane mask 0x${lanes.active}`}
        title="Lane 0 is on the left"
      >
        {Array.from({ length: lanes.width ?? 32 }, (_, lane) => (
          <span
            key={lane}
            className={classes(
              has(lanes.active, lane) && styles.active,
              lanes.valid !== undefined && !has(lanes.valid, lane) && styles.invalid,
            )}
          />
        ))}
      </span>
      {describeLanes(lanes)}
      <span className="mono muted">
        0x{lanes.active}
        {lanes.valid && ` of 0x${lanes.valid}`}
      </span>
    </span>
  );
}

function Thread({
  thread,
  tool,
  showsStop,
}: {
  thread: GroupedThread;
  tool: DebuggerTool;
  showsStop: boolean;
}): ReactNode {
  const { gpu, number, faulted, stop, line } = thread;
  return (
    <li className={gpu ? styles.gpuThread : styles.hostThread} title={`Line ${line} of the log`}>
      {gpu
        ? [...(number ? [['thread', number]] : []), ...coordinatesOf(gpu, tool)].map(([label, value]) => (
            <span key={label + value}>
              <span className="muted">{label}</span> <span className="mono">{value}</span>
            </span>
          ))
        : describeThread(thread, tool)}
      {showsStop && <span className="muted">stop {stop}</span>}
      {faulted && <Badge tone="danger">faulted</Badge>}
      {gpu?.lanes && <LaneMask lanes={gpu.lanes} />}
    </li>
  );
}

export function ThreadList({
  group,
  tool,
  showsStops,
}: {
  group: BacktraceGroup;
  tool: DebuggerTool;
  showsStops: boolean;
}): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const shown = group.threads.slice(0, showsAll ? undefined : FIRST_THREADS[group.side]);
  const rest = group.threadCount - shown.length;
  return (
    <ul className={styles.threads} aria-label="Threads">
      {shown.map((thread, at) => (
        <Thread key={at} thread={thread} tool={tool} showsStop={showsStops} />
      ))}
      {rest > 0 && (
        <li className="muted">
          {showsAll ? (
            `and ${formatCount(rest)} more`
          ) : (
            <Button size="small" variant="ghost" onClick={() => setShowsAll(true)}>
              Show {formatCount(rest)} more
            </Button>
          )}
        </li>
      )}
    </ul>
  );
}
