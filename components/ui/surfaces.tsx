import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { classes } from './classes';
import styles from './surfaces.module.css';

export type Tone = 'neutral' | 'info' | 'success' | 'warning' | 'danger';

interface CardProps extends Omit<ComponentProps<'section'>, 'title'> {
  title?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  /** No padding around the content, as for a table. */
  flush?: boolean;
}

export function Card({ title, description, actions, flush, className, children, ...rest }: CardProps): ReactNode {
  return (
    <section
      className={classes(styles.card, className)}
      aria-label={typeof title === 'string' ? title : undefined}
      {...rest}
    >
      {(title || actions) && (
        <div className={styles.cardHeader}>
          {title && <h2>{title}</h2>}
          {description && <span className={styles.description}>{description}</span>}
          {actions && <div className={classes('row', styles.actions)}>{actions}</div>}
        </div>
      )}
      <div className={flush ? styles.flush : styles.padded}>{children}</div>
    </section>
  );
}

/** A row of controls at the top of a flush Card. */
export function Toolbar({ children }: { children: ReactNode }): ReactNode {
  return <div className={classes('row', styles.toolbar)}>{children}</div>;
}

export function Badge({ tone = 'neutral', className, ...rest }: ComponentProps<'span'> & { tone?: Tone }): ReactNode {
  return <span className={classes(styles.badge, styles[tone], className)} {...rest} />;
}

const NOTICE_ICONS = { neutral: Info, info: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

export function Notice(props: { tone?: Tone; title?: ReactNode; action?: ReactNode; children?: ReactNode }): ReactNode {
  const { tone = 'info', title, action, children } = props;
  const Icon = NOTICE_ICONS[tone];
  return (
    <div role={tone === 'danger' ? 'alert' : 'status'} className={classes(styles.notice, styles[tone])}>
      <Icon />
      <div className={styles.noticeText}>
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {action}
    </div>
  );
}

/** `value` runs from 0 to 1; null means that it is not known. */
export function Progress({ value, label }: { value: number | null; label: string }): ReactNode {
  const percent = value === null ? undefined : Math.round(100 * value);
  return (
    <div role="progressbar" aria-label={label} aria-valuenow={percent} className={styles.progress}>
      <div className={value === null ? styles.sweep : undefined} style={{ width: `${percent ?? 30}%` }} />
    </div>
  );
}

/** A large figure under its name. */
export function Stat({ label, value, detail }: { label: ReactNode; value: ReactNode; detail?: ReactNode }): ReactNode {
  return (
    <div className={styles.stat}>
      <span>{label}</span>
      <strong>{value}</strong>
      {detail && <span>{detail}</span>}
    </div>
  );
}

/** Names and values in two columns. Those without a value are left out. */
export function Facts({ facts }: { facts: [name: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className={styles.facts}>
      {facts
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
