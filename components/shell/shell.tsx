import Link from 'next/link';
import type { ReactNode } from 'react';
import { classes } from '@/components/ui/classes';
import styles from './shell.module.css';
import { ThemeToggle } from './theme-toggle';

interface ShellProps {
  navigation?: ReactNode;
  account?: ReactNode;
  /** `full` has no padding: the page lays itself out from edge to edge. */
  width?: 'narrow' | 'normal' | 'full';
  /** For visitors without an account, whom the logo should lead nowhere. */
  guest?: boolean;
  children: ReactNode;
}

/** The top bar and the page's `main`. */
export function Shell({ navigation, account, width = 'normal', guest, children }: ShellProps): ReactNode {
  const brand = (
    <>
      <svg viewBox="0 0 24 24" width="20" height="20" aria-hidden>
        <rect x="1" y="17" width="22" height="5.5" rx="1.5" fill="var(--user)" />
        <rect x="4" y="9.5" width="15" height="5.5" rx="1.5" fill="var(--sys)" />
        <rect x="8" y="2" width="7" height="5.5" rx="1.5" fill="var(--intr)" />
      </svg>
      <span>Tickscope</span>
    </>
  );
  return (
    <>
      <header className={styles.bar}>
        <a href="#main" className={styles.skip}>
          Skip to the content
        </a>
        {guest ? (
          <span className={styles.brand}>{brand}</span>
        ) : (
          <Link href="/" prefetch={false} className={styles.brand}>
            {brand}
          </Link>
        )}
        {navigation && (
          <nav aria-label="Main" className={styles.navigation}>
            {navigation}
          </nav>
        )}
        <div className={styles.end}>
          <ThemeToggle />
          {account}
        </div>
      </header>
      <main id="main" className={classes(styles.main, styles[width])}>
        {children}
      </main>
    </>
  );
}

export function NavLink({
  href,
  current,
  children,
}: {
  href: string;
  current: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <Link href={href} prefetch={false} className={styles.link} aria-current={current ? 'page' : undefined}>
      {children}
    </Link>
  );
}

export function PageHeader(props: { title: ReactNode; description?: ReactNode; actions?: ReactNode }): ReactNode {
  return (
    <div className={styles.pageHeader}>
      <div>
        <h1>{props.title}</h1>
        {props.description && <p className="muted">{props.description}</p>}
      </div>
      {props.actions && <div className="row">{props.actions}</div>}
    </div>
  );
}
