'use client';

import { ChevronDown } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { Button, type ButtonLook } from './button';
import { classes } from './classes';
import { Floating, type Point } from './floating';
import styles from './overlays.module.css';

interface MenuAtProps {
  at: Point;
  align?: 'start' | 'end';
  onClose: () => void;
  children: ReactNode;
}

function itemsOf(parent: HTMLElement | null): HTMLElement[] {
  return [...(parent?.querySelectorAll<HTMLElement>('[role=menuitem]:not(:disabled)') ?? [])];
}

/** An open menu at a point, as for a right click. */
export function MenuAt({ at, align, onClose, children }: MenuAtProps): ReactNode {
  const ref = useRef<HTMLDivElement>(null);
  const closeFromOutside = useEffectEvent((event: Event) => {
    const inside = ref.current?.contains(event.target as Node);
    if (!inside && !(event.target as Element).closest('[aria-haspopup][aria-expanded=true]')) onClose();
  });
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    itemsOf(ref.current)[0]?.focus({ preventScroll: true });
    document.addEventListener('pointerdown', closeFromOutside);
    document.addEventListener('wheel', closeFromOutside, { passive: true });
    return () => {
      document.removeEventListener('pointerdown', closeFromOutside);
      document.removeEventListener('wheel', closeFromOutside);
      if (document.activeElement === document.body) opener?.focus({ preventScroll: true });
    };
  }, []);

  function onKeyDown(event: KeyboardEvent): void {
    event.stopPropagation();
    const items = itemsOf(ref.current);
    const index = items.indexOf(document.activeElement as HTMLElement);
    const next = { ArrowDown: (index + 1) % items.length, ArrowUp: index - 1, Home: 0, End: -1 }[event.key];
    const chosen =
      !event.ctrlKey && !event.metaKey && items.find((item) => item.getAttribute('aria-keyshortcuts') === event.key);
    if (next !== undefined) items.at(next)?.focus();
    else if (chosen) chosen.click();
    else if (event.key === 'Escape' || event.key === 'Tab') onClose();
    else return;
    event.preventDefault();
  }

  return (
    <Floating at={at} align={align} className={styles.menu}>
      <div
        ref={ref}
        role="menu"
        onKeyDown={onKeyDown}
        onClick={(event) => {
          event.stopPropagation();
          if ((event.target as Element).closest('[role=menuitem]')) onClose();
        }}
      >
        {children}
      </div>
    </Floating>
  );
}

/** A button that opens a menu of MenuItems. Give `text`, or `icon` with `label`. */
export function Menu({ text, children, ...look }: ButtonLook & { text?: ReactNode; children: ReactNode }): ReactNode {
  const [at, setAt] = useState<Point | null>(null);
  return (
    <>
      <Button
        {...look}
        aria-haspopup="menu"
        aria-expanded={at !== null}
        onClick={(event) => {
          const { right, bottom } = event.currentTarget.getBoundingClientRect();
          setAt(at ? null : { x: right, y: bottom + 4 });
        }}
      >
        {text && (
          <>
            {text}
            <ChevronDown className="muted" />
          </>
        )}
      </Button>
      {at && (
        <MenuAt at={at} align="end" onClose={() => setAt(null)}>
          {children}
        </MenuAt>
      )}
    </>
  );
}

interface MenuItemProps {
  icon?: ReactNode;
  /** Shown on the right. */
  hint?: ReactNode;
  /** A key that chooses it. */
  shortcut?: string;
  onSelect?: () => void;
  href?: string;
  download?: boolean;
  danger?: boolean;
  disabled?: boolean;
  children: ReactNode;
}

export function MenuItem({
  icon,
  hint,
  shortcut,
  onSelect,
  href,
  download,
  danger,
  disabled,
  children,
}: MenuItemProps): ReactNode {
  const item = {
    role: 'menuitem',
    tabIndex: -1,
    'aria-keyshortcuts': shortcut,
    className: classes(styles.item, danger && styles.danger),
    onClick: onSelect,
    children: (
      <>
        {icon}
        <span className="truncate">{children}</span>
        {hint && <span className={styles.hint}>{hint}</span>}
        {shortcut && (
          <span className={styles.hint} aria-hidden>
            <kbd>{shortcut}</kbd>
          </span>
        )}
      </>
    ),
  };
  return href ? (
    <a href={href} download={download} {...item} />
  ) : (
    <button type="button" disabled={disabled} {...item} />
  );
}

export function MenuSeparator(): ReactNode {
  return <hr className={styles.separator} />;
}
