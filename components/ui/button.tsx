import { LoaderCircle } from 'lucide-react';
import Link from 'next/link';
import type { ComponentProps, MouseEvent, ReactNode } from 'react';
import styles from './button.module.css';
import { classes } from './classes';

export interface ButtonLook {
  variant?: 'default' | 'primary' | 'ghost' | 'danger';
  size?: 'normal' | 'small';
  icon?: ReactNode;
  /** The name of a button that shows only its icon. */
  label?: string;
}

function buttonClass({ variant = 'default', size = 'normal' }: ButtonLook = {}, iconOnly = false): string {
  return classes(styles.button, styles[variant], styles[size], iconOnly && styles.iconOnly);
}

/** One that can be `busy` starts work, so it ignores the second click of a double click, however soon the work is done. */
export function Button(props: ButtonLook & ComponentProps<'button'> & { busy?: boolean }): ReactNode {
  const { variant, size, icon, label, busy, className, children, disabled, onClick, ...rest } = props;
  const onFirstClick = (event: MouseEvent<HTMLButtonElement>): void =>
    event.detail > 1 ? event.preventDefault() : onClick?.(event);
  return (
    <button
      type="button"
      className={classes(buttonClass({ variant, size }, !children), className)}
      aria-label={label}
      title={label}
      disabled={disabled || busy}
      onClick={busy === undefined ? onClick : onFirstClick}
      {...rest}
    >
      {busy ? <LoaderCircle className={styles.spin} /> : icon}
      {children}
    </button>
  );
}

/** A link that looks like a button. With `download` it is a plain link, which the router leaves alone. */
export function ButtonLink(props: ButtonLook & ComponentProps<'a'> & { href: string }): ReactNode {
  const { variant, size, icon, label, className, children, ...rest } = props;
  const link = {
    className: classes(buttonClass({ variant, size }, !children), className),
    'aria-label': label,
    title: label,
    children: (
      <>
        {icon}
        {children}
      </>
    ),
    ...rest,
  };
  return rest.download ? <a {...link} /> : <Link prefetch={false} {...link} />;
}
