import { Circle, CircleCheck, CircleDashed, CircleDot } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { classes } from '@/components/ui';
import { TRIAGE_NAMES, type TriageStatus } from '@/lib/team/rules';
import styles from './team.module.css';

const ICONS = { new: Circle, investigating: CircleDot, 'needs-symbols': CircleDashed, resolved: CircleCheck };
const COLOURS = { new: 'muted', investigating: 'accent', 'needs-symbols': 'warning', resolved: 'success' };

export function StatusIcon({ status }: { status: TriageStatus }): ReactNode {
  const Icon = ICONS[status];
  return <Icon style={{ color: `var(--${COLOURS[status]})` }} />;
}

export function Status({ status }: { status: TriageStatus }): ReactNode {
  return (
    <span className={styles.inline}>
      <StatusIcon status={status} />
      {TRIAGE_NAMES[status]}
    </span>
  );
}

export function Avatar({ name }: { name: string }): ReactNode {
  const initials = name.split(/\s+/, 2).map(([first]) => first);
  return <span aria-hidden className={styles.avatar} data-initials={initials.join('').toUpperCase()} />;
}

export function PersonName({ name }: { name: string }): ReactNode {
  return (
    <span className={styles.inline}>
      <Avatar name={name} />
      <span className="truncate">{name}</span>
    </span>
  );
}

export function ReportLink({ report, to = '' }: { report: { id: string; title: string }; to?: string }): ReactNode {
  return (
    <Link
      prefetch={false}
      href={`/reports/${report.id}${to}`}
      title={report.title}
      className={classes('truncate', styles.reportLink)}
    >
      {report.title}
    </Link>
  );
}

export function Count({ children }: { children: ReactNode }): ReactNode {
  return <span className={styles.count}>{children}</span>;
}
