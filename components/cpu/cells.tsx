'use client';

import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTabHref, ViewLink } from '@/components/api';
import { CommentMark } from '@/components/report/annotations';
import { Empty, FunctionName, stateColor, StateLabel, Swatch } from '@/components/ui';
import { baseName } from '@/lib/base/format';
import type { StateName } from '@/lib/profile/profile';
import type { FunctionInfo } from '@/lib/query/function-index';
import type { Measure } from '@/lib/query/selection';
import styles from './tables.module.css';

/** Tables take what the header, the filter and their toolbar leave of the window. */
export const TABLE_HEIGHT = 'max(360px, 100vh - 348px)';

export const NO_ROWS = (
  <Empty title="Nothing matches" icon={<SearchX />}>
    No row is left under this filter and search.
  </Empty>
);

export function valueColumnWidth({ unit }: Measure): number {
  return ['samples', 'nanoseconds', 'bytes'].includes(unit) ? 88 : 132;
}

export function unitHeader(unit: string): string {
  return unit === 'nanoseconds' ? 'Time' : unit[0].toUpperCase() + unit.slice(1);
}

/** A function's name as a link to its page, with its comments. */
export function FunctionLink({ info }: { info: FunctionInfo & { state?: StateName } }): ReactNode {
  const tabHref = useTabHref();
  return (
    <span className={styles.nameCell}>
      <ViewLink className="quiet" href={tabHref('function', { function: info.key })}>
        <FunctionName of={info} />
      </ViewLink>
      <CommentMark target={info} offer />
    </span>
  );
}

export const STATES_WIDTH = 122;

/** The states of a row. There is room to name two, so of more the later ones are only colours. */
export function StatesCell({ states, title = states.join(', ') }: { states: StateName[]; title?: string }): ReactNode {
  return (
    <span className={styles.nameCell} title={title}>
      {states.map((state, at) =>
        at === 0 || states.length === 2 ? (
          <StateLabel key={state} state={state} />
        ) : (
          <Swatch key={state} color={stateColor(state)} />
        ),
      )}
    </span>
  );
}

export function ObjectCell({ info }: { info: Pick<FunctionInfo, 'object' | 'objectKind' | 'space'> }): ReactNode {
  const { object, objectKind, space } = info;
  return (
    <span className="muted" title={object ?? undefined}>
      {object ? baseName(object) : objectKind === 'jit' ? 'JIT code' : `${space} code`}
    </span>
  );
}
