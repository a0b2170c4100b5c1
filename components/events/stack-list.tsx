'use client';

import type { ReactNode } from 'react';
import { ObjectCell } from '@/components/cpu/cells';
import { FunctionName } from '@/components/ui';
import type { FunctionInfo } from '@/lib/query/function-index';
import styles from './events.module.css';

/** Leaf first. */
export function StackList({ stack }: { stack: FunctionInfo[] }): ReactNode {
  return (
    <ol className={styles.stack} tabIndex={0} aria-label="Stack, the innermost call first">
      {stack.map((info, depth) => (
        <li key={depth}>
          <FunctionName of={info} />
          <ObjectCell info={info} />
        </li>
      ))}
    </ol>
  );
}
