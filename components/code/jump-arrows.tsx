import type { ReactNode } from 'react';
import { ROW_HEIGHT } from './code-rows';
import styles from './code.module.css';
import { LANES, type Jump } from './jumps';

const LANE_WIDTH = 6;
const HEAD = 4;
export const ARROWS_WIDTH = (LANES + 1) * LANE_WIDTH + 2 * HEAD;

/** The jumps that pass the rows from `first` to `last`. Those from or to the `current` row stand out. */
export function JumpArrows(props: { jumps: Jump[]; first: number; last: number; current: number }): ReactNode {
  const { jumps, first, last, current } = props;
  const isCurrent = ({ from, to }: Jump): boolean => from === current || to === current;
  // Ends that are out of sight are cut off just outside the picture.
  const yOf = (row: number): number => (Math.min(last + 1, Math.max(first - 1, row)) - first + 0.5) * ROW_HEIGHT;
  const shown = jumps
    .filter((jump) => Math.max(jump.from, jump.to) >= first && Math.min(jump.from, jump.to) <= last)
    .filter((jump) => jump.lane < LANES || isCurrent(jump))
    .sort((a, b) => Number(isCurrent(a)) - Number(isCurrent(b)));
  return (
    <svg
      aria-hidden
      className={styles.arrows}
      style={{ top: first * ROW_HEIGHT }}
      width={ARROWS_WIDTH}
      height={(last - first + 1) * ROW_HEIGHT}
    >
      {shown.map((jump) => {
        const x = (LANES - jump.lane) * LANE_WIDTH + 1.5;
        const head = `m${-HEAD} ${-HEAD + 1} l${HEAD} ${HEAD - 1} l${-HEAD} ${HEAD - 1}`;
        return (
          <path
            key={jump.from}
            className={isCurrent(jump) ? styles.currentJump : undefined}
            d={`M${ARROWS_WIDTH - HEAD} ${yOf(jump.from) + 2.5} H${x} V${yOf(jump.to) - 0.5} H${ARROWS_WIDTH - 1} ${head}`}
          />
        );
      })}
    </svg>
  );
}
