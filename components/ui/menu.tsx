'use client';

import * as DropdownMenu from '@radix-ui/react-dropdown-menu';
import { ChevronDown } from 'lucide-react';
import { useState, type KeyboardEvent, type ReactNode } from 'react';
import { Button, type ButtonLook } from './button';
import { classes } from './classes';
import type { Point } from './floating';
import styles from './overlays.module.css';

function Items({ children, ...placing }: DropdownMenu.DropdownMenuContentProps): ReactNode {
  function chooseByShortcut(event: KeyboardEvent<HTMLElement>): void {
    // The page's own keys rest while a menu is open.
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey) return;
    const chosen = event.currentTarget.querySelector<HTMLElement>(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
    if (!chosen) return;
    event.preventDefault();
    chosen.click();
  }
  return (
    <DropdownMenu.Portal>
      <DropdownMenu.Content
        {...placing}
        loop
        collisionPadding={8}
        className={styles.menu}
        onKeyDown={chooseByShortcut}
        onClick={(event) => event.stopPropagation()}
      >
        {children}
      </DropdownMenu.Content>
    </DropdownMenu.Portal>
  );
}

/** An open menu at a point, as for a right click. */
export function MenuAt({ at, onClose, children }: { at: Point; onClose: () => void; children: ReactNode }): ReactNode {
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  return (
    <DropdownMenu.Root open modal={false} onOpenChange={onClose}>
      <DropdownMenu.Trigger
        aria-label="Actions"
        tabIndex={-1}
        className={styles.point}
        style={{ left: at.x, top: at.y }}
      />
      <Items
        align="start"
        onCloseAutoFocus={() => document.activeElement === document.body && opener?.focus({ preventScroll: true })}
      >
        {children}
      </Items>
    </DropdownMenu.Root>
  );
}

/** A button that opens a menu of MenuItems. Give `text`, or `icon` with `label`. */
export function Menu({ text, children, ...look }: ButtonLook & { text?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <Button {...look}>
          {text && (
            <>
              {text}
              <ChevronDown className="muted" />
            </>
          )}
        </Button>
      </DropdownMenu.Trigger>
      <Items align="end" sideOffset={4}>
        {children}
      </Items>
    </DropdownMenu.Root>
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
  href,
  download,
  danger,
  children,
  ...item
}: MenuItemProps): ReactNode {
  const Element = href ? 'a' : 'div';
  return (
    <DropdownMenu.Item
      asChild
      {...item}
      aria-keyshortcuts={shortcut}
      className={classes(styles.item, danger && styles.danger)}
    >
      <Element href={href} download={download}>
        {icon}
        <span className="truncate">{children}</span>
        {hint && <span className={styles.hint}>{hint}</span>}
        {shortcut && (
          <span className={styles.hint} aria-hidden>
            <kbd>{shortcut}</kbd>
          </span>
        )}
      </Element>
    </DropdownMenu.Item>
  );
}

export function MenuSeparator(): ReactNode {
  return <hr className={styles.separator} />;
}
