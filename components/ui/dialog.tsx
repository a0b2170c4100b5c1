'use client';

import { X } from 'lucide-react';
import { useEffect, useId, useRef, type ReactNode } from 'react';
import { Button } from './button';
import styles from './overlays.module.css';

interface DialogProps {
  title: ReactNode;
  onClose: () => void;
  /** Buttons, the main one last. */
  footer?: ReactNode;
  width?: number;
  children: ReactNode;
}

/** When a double click closes a dialog, its second click would land on whatever lay beneath. */
function dropSecondClick(event: MouseEvent): void {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}

/** A modal dialog, open for as long as it is rendered. Focus starts on its first field. */
export function Dialog({ title, onClose, footer, width = 480, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('input:not([readonly]), textarea:not([readonly]), select')?.focus();
    return () => {
      opener?.focus({ preventScroll: true });
      window.addEventListener('click', dropSecondClick, { capture: true, once: true });
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      className={styles.dialog}
      style={{ width }}
      aria-labelledby={titleId}
      onClose={onClose}
      onKeyDown={(event) => event.stopPropagation()}
      // The second click of a double click on the button that opened it lands outside too.
      onMouseDown={(event) => event.target === dialog.current && event.detail < 2 && onClose()}
    >
      <div className={styles.dialogHeader}>
        <h2 id={titleId}>{title}</h2>
        <Button variant="ghost" size="small" icon={<X />} label="Close" onClick={onClose} />
      </div>
      <div className={styles.dialogBody}>{children}</div>
      {footer && <div className={styles.dialogFooter}>{footer}</div>}
    </dialog>
  );
}
