import type { ReactNode } from 'react';
import { StateLabel, type StateCounts } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import { STATE_NAMES } from '@/lib/profile/profile';
import styles from './charts.module.css';
import { formatValue } from './format';

/** The figures of a state split, for a hover card. */
export function StateRows({ states, unit }: { states: StateCounts; unit: string }): ReactNode {
  const total = STATE_NAMES.reduce((sum, state) => sum + (states[state] ?? 0), 0);
  return (
    <div className={styles.stateRows}>
      {STATE_NAMES.filter((state) => states[state]).map((state) => (
        <div key={state}>
          <StateLabel state={state} />
          <span>{formatPercent(states[state] ?? 0, total)}</span>
          <span className="muted">{formatValue(states[state] ?? 0, unit)}</span>
        </div>
      ))}
    </div>
  );
}
