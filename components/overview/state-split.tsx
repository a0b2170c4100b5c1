'use client';

import type { ReactNode } from 'react';
import { setParams } from '@/components/api';
import { formatMeasured, formatValue } from '@/components/charts/format';
import { RecordedInterruptTime } from '@/components/io/interrupts';
import { useAbout } from '@/components/report/about';
import { toggled, useFilter } from '@/components/report/filter';
import { Card, StateBar, StateLabel } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import { isApartFromCpu } from '@/lib/profile/event-names';
import { STATE_NAMES } from '@/lib/profile/profile';
import { showsIdle } from '@/lib/query/filter';
import type { ViewResult } from '@/lib/views/views';
import styles from './overview.module.css';

/** Takes a split that is not filtered by state, so that the other states stay in sight to be chosen. */
export function StateSplit({ split: { states, measure, unknown } }: { split: ViewResult<'stateSplit'> }): ReactNode {
  const { has, event } = useAbout();
  const filter = useFilter();
  if (!has.states) {
    return (
      <Card title={isApartFromCpu(event) ? 'Not CPU time' : 'Where the CPU went'}>
        <p className="muted">
          {isApartFromCpu(event)
            ? `These stacks measure “${event}”, not time on a CPU`
            : 'This format does not say which state a sample was in'}
          , so there is no USER, SYS, INTR and IDLE split.
        </p>
      </Card>
    );
  }
  const all = STATE_NAMES.reduce((sum, state) => sum + states[state], 0);
  const busy = all - states.IDLE;
  const ofBusy = !showsIdle(filter) && states.IDLE > 0;
  return (
    <Card
      title="Where the CPU went"
      description={`${formatMeasured(all, measure.unit)}${states.IDLE > 0 ? `; ${formatPercent(busy, all)} of what was sampled is busy` : ''}`}
    >
      <div className={styles.splits}>
        {ofBusy && <span>All</span>}
        <StateBar states={states} unknown={unknown} height={12} />
        {ofBusy && (
          <>
            <span>Busy</span>
            <StateBar states={{ ...states, IDLE: 0 }} unknown={unknown} height={12} />
          </>
        )}
      </div>
      <div className={styles.states}>
        {STATE_NAMES.map((state) => (
          <button
            key={state}
            type="button"
            aria-pressed={filter.states?.includes(state) ?? false}
            onClick={(event) => setParams({ state: toggled(filter.states, state, event).join(',') })}
          >
            <StateLabel state={state} />
            <strong>{formatPercent(states[state], all)}</strong>
            <span>{formatValue(states[state], measure.unit)}</span>
            {ofBusy && state !== 'IDLE' && <span>{formatPercent(states[state], busy)} of busy</span>}
          </button>
        ))}
      </div>
      <RecordedInterruptTime />
    </Card>
  );
}
