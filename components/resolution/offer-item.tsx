import type { ReactNode } from 'react';
import { formatMoment } from '@/components/charts/format';
import { baseName } from '@/lib/base/format';
import type { Offer } from '@/lib/symbol-store/team-store';
import styles from './resolution.module.css';

/** A build in the store, with all that tells it from another build of the same program. */
export function OfferItem({ offer, accept }: { offer: Offer; accept: ReactNode }): ReactNode {
  const { path, buildId, files, addedAt, attachedTo } = offer;
  return (
    <li>
      <div className={styles.line}>
        <code className="truncate">{baseName(path)}</code>
        <span className="muted" title={buildId}>
          build {buildId.slice(0, 10)}
        </span>
        <span className="spacer" />
        {accept}
      </div>
      <p className="muted">
        {files.map(({ name, contents }) => `${name} (${contents || 'no symbols'})`).join(', ')}. Added{' '}
        {formatMoment(Date.parse(addedAt))}
        {attachedTo && `, and attached to “${attachedTo}”`}.
      </p>
    </li>
  );
}
