'use client';

import type { ReactNode } from 'react';
import { useTabHref, ViewLink } from '@/components/api';
import { formatMeasured } from '@/components/charts/format';
import { Badge, CodeBlock } from '@/components/ui';
import { formatPercent, plural } from '@/lib/base/format';
import { REASON_MEANINGS, type Remedy } from '@/lib/profile/reasons';
import type { Measure } from '@/lib/query/selection';
import type { UnknownRow } from '@/lib/views/cpu/functions';
import { FunctionLink } from './cells';
import styles from './tables.module.css';

const MOST_SHOWN = 12;

export function RemedyText({ remedy }: { remedy: Remedy }): ReactNode {
  return (
    <>
      <p>{remedy.summary}</p>
      {remedy.commands.length > 0 && <CodeBlock code={remedy.commands.join('\n')} />}
    </>
  );
}

/** The functions of a stripped file, which have bounds and no names. */
function UnnamedCodeList({ row, measure }: { row: UnknownRow; measure: Measure }): ReactNode {
  const more = row.unnamedCodeCount - row.unnamedCode.length;
  return (
    <table className={styles.unnamedCode} aria-label={`Functions of ${row.object}`}>
      <thead>
        <tr>
          <th scope="col">Function, by its address</th>
          <th scope="col">Self</th>
          <th scope="col">Total</th>
        </tr>
      </thead>
      <tbody>
        {row.unnamedCode.map((part) => (
          <tr key={part.key}>
            <td>
              <FunctionLink info={part} />
            </td>
            <td className="numeric">{formatPercent(part.self, measure.total, 2)}</td>
            <td className="numeric">{formatPercent(part.total, measure.total, 2)}</td>
          </tr>
        ))}
      </tbody>
      {more > 0 && <caption className="muted">and {plural(more, 'smaller one')}</caption>}
    </table>
  );
}

/** What an UNKNOWN row is made of: each object and reason, with its remedy. */
export function UnknownReasons({ reasons, measure }: { reasons: UnknownRow[]; measure: Measure }): ReactNode {
  const tabHref = useTabHref();
  return (
    <ul className={styles.reasons} aria-label="Reasons">
      {reasons.slice(0, MOST_SHOWN).map((row) => (
        <li key={row.key}>
          <div className="numeric">
            <strong>{formatPercent(row.self, measure.total, 2)}</strong>
            <div className="muted">
              {row.self > 0
                ? formatMeasured(row.self, measure.unit)
                : `a caller in ${formatMeasured(row.total, measure.unit)}`}
            </div>
          </div>
          <div className={styles.reason}>
            <div className="row">
              <Badge tone="warning">{row.reason}</Badge>
              <strong>{REASON_MEANINGS[row.reason]}</strong>
              {row.object && <span className="mono">{row.object}</span>}
              <span className="spacer" />
              <ViewLink href={tabHref('function', { function: row.key })}>Callers</ViewLink>
              <ViewLink href={tabHref('resolution', { reason: row.reason })}>Resolution</ViewLink>
            </div>
            <RemedyText remedy={row.remedy} />
            {row.unnamedCode.length > 0 && <UnnamedCodeList row={row} measure={measure} />}
          </div>
        </li>
      ))}
      {reasons.length > MOST_SHOWN && (
        <li>
          <span />
          <ViewLink href={tabHref('resolution')}>
            {plural(reasons.length - MOST_SHOWN, 'more object')} on the resolution page
          </ViewLink>
        </li>
      )}
    </ul>
  );
}
