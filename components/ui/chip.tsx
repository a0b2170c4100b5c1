import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import styles from './chip.module.css';

/** One part of a filter, with a button that takes it away. */
export function Chip({
  name,
  onRemove,
  children,
}: {
  name: string;
  onRemove: () => void;
  children: string;
}): ReactNode {
  return (
    <span className={styles.chip}>
      {name}
      <strong className="truncate" title={children}>
        {children}
      </strong>
      <button type="button" aria-label={`Remove ${name} ${children}`} onClick={onRemove}>
        <X />
      </button>
    </span>
  );
}
