import type { ReactNode } from 'react';
import { Swatch } from '@/components/ui';
import styles from './charts.module.css';

export interface LegendEntry {
  label: string;
  color?: string;
  hatched?: boolean;
}

export function Legend({ entries, children }: { entries: readonly LegendEntry[]; children?: ReactNode }): ReactNode {
  return (
    <div className={styles.legend}>
      {entries.map(({ label, ...look }) => (
        <span key={label}>
          <Swatch {...look} />
          {label}
        </span>
      ))}
      {children}
    </div>
  );
}
