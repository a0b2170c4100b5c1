'use client';

import type { ReactNode } from 'react';
import { useTabHref, ViewLink } from '@/components/api';
import { formatMeasured } from '@/components/charts/format';
import { useFilter } from '@/components/report/filter';
import { Card, stateColor, Swatch } from '@/components/ui';
import { baseName, formatPercent, plural } from '@/lib/base/format';
import { UNVERIFIED_MEANING } from '@/lib/profile/marks';
import { REASON_MEANINGS } from '@/lib/profile/reasons';
import { showsIdle } from '@/lib/query/filter';
import type { Overview } from '@/lib/views/overview/overview';
import styles from './overview.module.css';

const MAIN_REASONS = 5;

/** How much has a name, and the main reasons for the rest. */
export function Naming({ overview: { naming, measure, has } }: { overview: Overview }): ReactNode {
  const tabHref = useTabHref();
  const { named, unverified, reasons } = naming;
  const whole = showsIdle(useFilter()) || !has.states ? 'samples' : 'busy samples';
  if (measure.total === 0) return null;
  return (
    <Card
      title="Names"
      actions={<ViewLink href={tabHref('resolution')}>{reasons.length > 0 ? 'Name the rest' : 'Resolution'}</ViewLink>}
    >
      <p className={styles.named}>
        <strong>{formatPercent(named, measure.total)}</strong> of {whole} have a name
        {unverified > 0 && (
          <span title={UNVERIFIED_MEANING}>; {formatPercent(unverified, measure.total)} have an unverified one</span>
        )}
      </p>
      {reasons.length > 0 && (
        <ul className={styles.reasons}>
          {reasons.slice(0, MAIN_REASONS).map(({ state, reason, value, objects, remedy }) => (
            <li key={state + reason}>
              <ViewLink
                className="quiet"
                href={tabHref('resolution', { reason })}
                title={`${formatMeasured(value, measure.unit)}. ${remedy.summary}`}
              >
                <Swatch hatched color={stateColor(state)} />
                <strong>{formatPercent(value, measure.total)}</strong>
                <span>
                  {REASON_MEANINGS[reason]}{' '}
                  <span className="muted">
                    {objects.length > 0
                      ? `${objects.slice(0, 2).map(baseName).join(', ')}${objects.length > 2 ? ', …' : ''}`
                      : state}
                  </span>
                </span>
              </ViewLink>
            </li>
          ))}
          {reasons.length > MAIN_REASONS && (
            <li className="muted">and {plural(reasons.length - MAIN_REASONS, 'smaller reason')}</li>
          )}
        </ul>
      )}
    </Card>
  );
}
