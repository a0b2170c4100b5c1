'use client';

import { CircleAlert, Inbox, RotateCw } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { Button } from './button';
import { classes } from './classes';
import styles from './states.module.css';

const SKELETON_WIDTHS = [38, 86, 64, 74, 52];

export function Loading({ label = 'Loading', height = 160 }: { label?: string; height?: number }): ReactNode {
  return (
    <div role="status" aria-busy className={styles.loading} style={{ height }}>
      <span className="visually-hidden">{label}</span>
      {SKELETON_WIDTHS.map((width) => (
        <div key={width} style={{ width: `${width}%` }} />
      ))}
    </div>
  );
}

export function Empty(props: {
  title: ReactNode;
  icon?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className={styles.message}>
      <span className={styles.icon}>{props.icon ?? <Inbox />}</span>
      <strong>{props.title}</strong>
      {props.children && <div className={styles.text}>{props.children}</div>}
      {props.action && <div className={classes('row', styles.action)}>{props.action}</div>}
    </div>
  );
}

export function Failed(props: { title?: string; error: Error | string; onRetry?: () => void }): ReactNode {
  const { title = 'This could not be loaded', error, onRetry } = props;
  const retry = onRetry && (
    <Button icon={<RotateCw />} onClick={() => onRetry()}>
      Try again
    </Button>
  );
  return (
    <div role="alert" className={styles.failed}>
      <Empty title={title} icon={<CircleAlert />} action={retry}>
        {typeof error === 'string' ? error : error.message}
      </Empty>
    </div>
  );
}

const FADE_AFTER_MS = 400;

/** Keeps a quick answer from flickering. A delayed CSS transition would too, but makes the browser paint it all twice. */
function useLasting(isWaiting: boolean): boolean {
  const [hasLasted, setHasLasted] = useState(false);
  useEffect(() => {
    if (!isWaiting) return;
    const timer = setTimeout(() => setHasLasted(true), FADE_AFTER_MS);
    return () => {
      clearTimeout(timer);
      setHasLasted(false);
    };
  }, [isWaiting]);
  return isWaiting && hasLasted;
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null; isPlaceholderData: boolean; refetch: () => unknown };
  /** Of the placeholder, so that the page does not jump. */
  height?: number;
  children: (data: Data) => ReactNode;
}

/** A query's loading and failed states, and then its data, which fades while a newer answer is on its way. */
export function Loaded<Data>({ query, height, children }: LoadedProps<Data>): ReactNode {
  const isSlow = useLasting(query.isPlaceholderData);
  if (query.error) return <Failed error={query.error} onRetry={query.refetch} />;
  if (query.data === undefined) return <Loading height={height} />;
  return (
    <div className={classes(styles.loaded, isSlow && styles.faded)} aria-busy={query.isPlaceholderData}>
      {children(query.data)}
    </div>
  );
}
