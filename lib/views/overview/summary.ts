import type { Finding } from '@/lib/profile/finding';
import { joinMarks, type NameMarks } from '@/lib/profile/marks';
import { NO_FILTER } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { largest } from '@/lib/query/paging';
import { counted, select } from '@/lib/query/selection';
import { sumOf, type StateValues } from '@/lib/query/state-sums';
import { functionRows } from '../cpu/functions';
import { objectRows } from '../cpu/groups';
import { findingsOf } from '../findings/findings';
import { kernelsOf } from '../gpu/kernels';
import { namingOf } from './overview';

const MOST_FUNCTIONS = 1000;
const MOST_OBJECTS = 200;

/** What lists and searches need of a report, without opening it. Shares are of busy time, from 0 to 1. */
export interface ReportSummary {
  format: string;
  host: string | null;
  durationSeconds: number | null;
  samples: number;
  states: StateValues;
  /** Of the leaves. Null without busy samples. */
  namedShare: number | null;
  /** The most severe first. */
  findings: Pick<Finding, 'id' | 'severity' | 'title'>[];
  /** Those with a name, and a GPU run's kernels; the largest total first. */
  functions: ({ name: string; object: string | null; selfShare: number; totalShare: number } & NameMarks)[];
  objects: { path: string; selfShare: number; totalShare: number }[];
}

export function summarise(report: IndexedReport): ReportSummary {
  const { format, host, recording } = report.profile;
  const selection = select(report, NO_FILTER);
  const { states } = counted(selection);
  const rows = functionRows(selection);
  const share = (value: number): number => (selection.total > 0 ? value / selection.total : 0);

  const functions = new Map<string, ReportSummary['functions'][number]>();
  for (const row of rows) {
    const { key, name, object, unknown, self, total } = row;
    if (unknown) continue;
    functions.set(key, { name, object, selfShare: share(self), totalShare: share(total), ...joinMarks(row) });
  }
  for (const { row } of kernelsOf(report)) {
    // A kernel without a duration still has to be found by its name.
    const part = (row.share ?? 0) / 100 || Number.EPSILON;
    functions.set(row.id, { name: row.name, object: null, selfShare: part, totalShare: part });
  }
  const objects = objectRows(selection).flatMap(({ object, value, total }) =>
    object === null ? [] : { path: object, selfShare: share(value), totalShare: share(total) },
  );
  return {
    format,
    host: host.hostname ?? null,
    durationSeconds: recording.durationNs === null ? null : recording.durationNs / 1e9,
    samples: sumOf(states),
    states,
    namedShare: selection.total > 0 ? share(namingOf(selection).named) : null,
    findings: findingsOf(report).map(({ id, severity, title }) => ({ id, severity, title })),
    functions: largest(functions.values(), MOST_FUNCTIONS, ({ totalShare }) => totalShare),
    objects: largest(objects, MOST_OBJECTS, ({ totalShare }) => totalShare),
  };
}
