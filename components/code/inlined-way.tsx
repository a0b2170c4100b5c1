'use client';

import { ChevronRight } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { MarkBadges } from '@/components/ui';
import { joinMarks } from '@/lib/profile/marks';
import { describePosition } from '@/lib/views/code/describe';
import type { InlinedStep } from '@/lib/views/code/lines';
import styles from './code.module.css';
import type { Position } from './position';

/** From the function to a line, through the calls that were inlined. Each place of a call can be selected. */
export function InlinedWay({ calls, onSelect }: { calls: InlinedStep[]; onSelect: (at: Position) => void }): ReactNode {
  return (
    <span className={styles.way}>
      {calls.map(({ name, file, line }, depth) => (
        <Fragment key={depth}>
          {depth > 0 && <ChevronRight aria-hidden />}
          {file !== null && (
            <button
              type="button"
              className="quiet"
              title={`Called at ${file}:${line}`}
              onClick={() => onSelect({ file, line })}
            >
              {describePosition({ file, line })}
            </button>
          )}
          <code className="truncate" title={name}>
            {name}
          </code>
        </Fragment>
      ))}
      <MarkBadges marks={joinMarks(...calls)} />
    </span>
  );
}
