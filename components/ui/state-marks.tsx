import type { CSSProperties, ReactNode } from 'react';
import { formatPercent } from '@/lib/base/format';
import { STATE_NAMES, type StateName } from '@/lib/profile/profile';
import { classes } from './classes';
import styles from './marks.module.css';

export type StateCounts = Partial<Record<StateName, number>>;

export function stateColor(state: StateName): string {
  return `var(--${state.toLowerCase()})`;
}

/** The style that tints a swatch, a bar or the `hatch` class. */
export function toneStyle(color: string | undefined): CSSProperties {
  return { '--tone': color } as CSSProperties;
}

export function Swatch({ color, hatched }: { color?: string; hatched?: boolean }): ReactNode {
  return <span className={classes(styles.swatch, hatched ? 'hatch' : styles.solid)} style={toneStyle(color)} />;
}

export function StateLabel({ state }: { state: StateName }): ReactNode {
  return (
    <span className={styles.state}>
      <Swatch color={stateColor(state)} />
      {state}
    </span>
  );
}

export function describeStates(states: StateCounts): string {
  const total = STATE_NAMES.reduce((sum, state) => sum + (states[state] ?? 0), 0);
  const parts = STATE_NAMES.flatMap((state) =>
    states[state] ? `${state} ${formatPercent(states[state], total)}` : [],
  );
  return parts.join(', ') || 'No samples';
}

interface StateBarProps {
  states: StateCounts;
  /** The part of each state that has no name, which is hatched. */
  unknown?: StateCounts;
  /** What the full width stands for; by default the sum of the states. */
  whole?: number;
  height?: number;
}

/** The USER/SYS/INTR/IDLE split as one bar, as wide as its parent. */
export function StateBar({ states, unknown = {}, whole, height = 8 }: StateBarProps): ReactNode {
  const total = whole ?? STATE_NAMES.reduce((sum, state) => sum + (states[state] ?? 0), 0);
  const description = describeStates(states);
  const part = (state: StateName, count: number, look: string): ReactNode =>
    count > 0 && (
      <span
        key={state + look}
        className={look}
        style={{ ...toneStyle(stateColor(state)), width: `${(100 * count) / total}%` }}
      />
    );
  return (
    <span role="img" aria-label={description} title={description} className={styles.bar} style={{ height }}>
      {STATE_NAMES.flatMap((state) => [
        part(state, (states[state] ?? 0) - (unknown[state] ?? 0), styles.solid),
        part(state, unknown[state] ?? 0, 'hatch'),
      ])}
    </span>
  );
}

/** A percentage beside a small bar, for table cells. */
export function ShareBar(props: {
  part: number;
  whole: number;
  color?: string;
  hatched?: boolean;
  digits?: number;
  /** Splits the bar, in place of one colour. */
  states?: StateCounts;
}): ReactNode {
  const { part, whole, color = 'var(--muted)', hatched, digits, states } = props;
  const width = `${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%`;
  return (
    <span className={styles.share}>
      <span className={styles.percent}>{formatPercent(part, whole, digits)}</span>
      {states ? (
        <StateBar {...{ states, whole }} height={6} />
      ) : (
        <span className={styles.bar}>
          <span className={hatched ? 'hatch' : styles.solid} style={{ ...toneStyle(color), width }} />
        </span>
      )}
    </span>
  );
}
