import type { ReactNode } from 'react';
import { baseName } from '@/lib/base/format';
import type { StateName } from '@/lib/profile/profile';
import { UNKNOWN } from '@/lib/profile/report';
import { classes } from './classes';
import styles from './marks.module.css';
import { stateColor, Swatch } from './state-marks';
import { Badge } from './surfaces';

const TAIL_LENGTH = 16;

/** Text that loses its middle, not its end, when it does not fit, and shows whole on hover. */
export function MiddleText({ text, className }: { text: string; className?: string }): ReactNode {
  const characters = [...text];
  const cut = characters.length > 2 * TAIL_LENGTH ? characters.length - TAIL_LENGTH : characters.length;
  return (
    <span className={classes(styles.middle, className)} title={text}>
      <span>{characters.slice(0, cut).join('')}</span>
      {cut < characters.length && <span>{characters.slice(cut).join('')}</span>}
    </span>
  );
}

export const UNVERIFIED_MEANING = 'The name comes from a file that could not be proved to be the one that ran';

interface FunctionNameProps {
  name: string;
  /** Labels an UNKNOWN. */
  object?: string | null;
  /** Tints an UNKNOWN's hatch. */
  state?: StateName;
  unverified?: boolean;
  inlined?: boolean;
}

export function FunctionName({ name, object, state, unverified, inlined }: FunctionNameProps): ReactNode {
  return (
    <span className={styles.function}>
      {name === UNKNOWN && <Swatch hatched color={state && stateColor(state)} />}
      <MiddleText className="mono" text={name === UNKNOWN && object ? `${UNKNOWN} in ${baseName(object)}` : name} />
      {inlined && <Badge>inlined</Badge>}
      {unverified && (
        <Badge tone="warning" title={UNVERIFIED_MEANING}>
          unverified
        </Badge>
      )}
    </span>
  );
}
