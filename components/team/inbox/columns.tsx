'use client';

import { CircleAlert, Info, StickyNote, TriangleAlert } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Badge, classes, StateBar, type Column } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import { PersonName, ReportLink, Status } from '../marks';
import type { ReportRow } from '../queries';
import { Time } from '../time';
import styles from './inbox.module.css';

const SEVERITY_ICONS: Record<string, ReactNode> = {
  critical: <CircleAlert style={{ color: 'var(--danger)' }} />,
  warning: <TriangleAlert style={{ color: 'var(--warning)' }} />,
  info: <Info />,
};
const POORLY_NAMED = 0.8;
const DASH = <span className="muted">–</span>;

/** The most telling thing about a report, in a line. */
function headlineOf({ status, progress, error, triage, resolution, finding }: ReportRow): [ReactNode, string] {
  if (status === 'failed') return [SEVERITY_ICONS.critical, `Failed: ${error}`];
  if (status === 'queued') return [null, 'Waiting to be analysed'];
  if (status === 'running') return [null, `Analysing… ${formatPercent(progress, 1, 0)}`];
  if (finding) return [SEVERITY_ICONS[finding.severity], finding.title];
  return [null, (triage === 'resolved' && resolution) || 'No findings'];
}

function Summary({ report }: { report: ReportRow }): ReactNode {
  const [icon, headline] = headlineOf(report);
  return (
    <div className={styles.summary}>
      <div>
        {report.deletedAt ? <strong className="truncate">{report.title}</strong> : <ReportLink report={report} />}
        {report.note && (
          <span role="img" aria-label={`Note: ${report.note}`} title={report.note} className={styles.note}>
            <StickyNote />
          </span>
        )}
        <span className={styles.labels} title={report.labels.join(', ')}>
          {report.labels.map((label) => (
            <Badge key={label}>{label}</Badge>
          ))}
        </span>
      </div>
      <div className={classes('muted', styles.headline)} title={headline}>
        {icon}
        <span className="truncate">{headline}</span>
      </div>
    </div>
  );
}

export const COLUMNS = {
  title: { id: 'title', header: 'Report and top finding', cell: (report) => <Summary report={report} /> },
  triage: { id: 'triage', header: 'Status', width: 132, cell: ({ triage }) => <Status status={triage} /> },
  assignee: {
    id: 'assignee',
    header: 'Assignee',
    width: 112,
    cell: ({ assignee }) => (assignee ? <PersonName name={assignee.name} /> : DASH),
  },
  host: {
    id: 'host',
    minor: 2,
    header: 'Host',
    width: 110,
    cell: ({ host }) => (host ? <span title={host}>{host}</span> : DASH),
  },
  states: {
    id: 'states',
    minor: 1,
    header: 'States',
    hint: 'USER, SYS, INTR and IDLE, of all samples',
    width: 92,
    cell: ({ samples, states }) => (samples > 0 ? <StateBar states={states} /> : DASH),
  },
  namedShare: {
    id: 'namedShare',
    minor: 3,
    header: 'Named',
    hint: 'Busy samples whose function has a name',
    width: 72,
    numeric: true,
    cell: ({ namedShare }) =>
      namedShare === null ? (
        DASH
      ) : (
        <span className={classes(namedShare < POORLY_NAMED && styles.poor)}>{formatPercent(namedShare, 1)}</span>
      ),
  },
  createdAt: {
    id: 'createdAt',
    minor: 4,
    header: 'Uploaded',
    width: 100,
    numeric: true,
    cell: ({ createdAt }) => <Time at={createdAt} />,
  },
} satisfies Record<string, Column<ReportRow>>;

/** All of a row in one column, for a phone. */
export const STACKED_COLUMN: Column<ReportRow> = {
  ...COLUMNS.title,
  cell: (report) => (
    <>
      <Summary report={report} />
      <div className={classes('muted', styles.stacked)}>
        <Status status={report.triage} />
        <span className="truncate spacer">{report.assignee?.name}</span>
        <Time at={report.createdAt} />
      </div>
    </>
  ),
};

interface Selection {
  /** Only rows that are on the page, so that nothing unseen is changed. */
  selected: ReportRow[];
  isSelected: (row: ReportRow) => boolean;
  clear: () => void;
  column: Column<ReportRow>;
}

export function useSelection(rows: ReportRow[]): Selection {
  const [ids, setIds] = useState<string[]>([]);
  const isSelected = ({ id }: ReportRow): boolean => ids.includes(id);
  const selected = rows.filter(isSelected);
  const all = rows.length > 0 && selected.length === rows.length;
  const header = (
    <input
      type="checkbox"
      aria-label="Select all on this page"
      className={styles.check}
      checked={all}
      ref={(input) => void (input && (input.indeterminate = !all && selected.length > 0))}
      onChange={() => setIds(all ? [] : rows.map(({ id }) => id))}
    />
  );
  const cell = (row: ReportRow): ReactNode => (
    <input
      type="checkbox"
      aria-label={`Select ${row.title}`}
      className={styles.check}
      checked={isSelected(row)}
      onChange={() => setIds(isSelected(row) ? ids.filter((id) => id !== row.id) : [...ids, row.id])}
    />
  );
  return { selected, isSelected, clear: () => setIds([]), column: { id: 'select', width: 38, header, cell } };
}
