import type { ReactNode } from 'react';
import { baseName } from '@/lib/base/format';
import type { StateName } from '@/lib/profile/profile';
import { doubtMeaning, foldingMeaning, type NameMarks } from '@/lib/profile/marks';
import { placeOfCode, UNKNOWN, type UnnamedCode } from '@/lib/profile/report';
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

/** What stands beside a name that may not be the true one. */
export function MarkBadges({ marks }: { marks: NameMarks }): ReactNode {
  const { otherNames, unverified } = marks;
  return (
    <>
      {otherNames && (
        <Badge tone="warning" title={foldingMeaning(otherNames)}>
          <span className={styles.otherName}>or {otherNames[0]}</span>
          {otherNames.length > 1 && `+${otherNames.length - 1}`}
        </Badge>
      )}
      {unverified && (
        <Badge tone="warning" title={doubtMeaning(marks)}>
          unverified
        </Badge>
      )}
    </>
  );
}

/** Pass a function whole, so that no mark is left behind. */
interface FunctionNameProps {
  of: NameMarks & {
    name: string;
    /** These label an UNKNOWN. */
    object?: string | null;
    code?: UnnamedCode;
    /** Tints an UNKNOWN's hatch. */
    state?: StateName;
    inlined?: boolean;
  };
}

export function FunctionName({ of: func }: FunctionNameProps): ReactNode {
  const { name, object, code, state, inlined } = func;
  const place = code ? placeOfCode(object, code) : object && `in ${baseName(object)}`;
  return (
    <span className={styles.function}>
      {name === UNKNOWN && <Swatch hatched color={state && stateColor(state)} />}
      <MiddleText className="mono" text={name === UNKNOWN && place ? `${UNKNOWN} ${place}` : name} />
      {inlined && <Badge>inlined</Badge>}
      <MarkBadges marks={func} />
    </span>
  );
}
