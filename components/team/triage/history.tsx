'use client';

import { GitCompareArrows } from 'lucide-react';
import type { ReactNode } from 'react';
import { ButtonLink, Card } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import type { SimilarReport } from '@/lib/team/seen-before';
import { ReportLink, Status } from '../marks';
import { useTeamQuery } from '../queries';
import styles from '../team.module.css';
import { Time } from '../time';

/** The earlier reports like this one. Nothing where there are none. */
export function History({ reportId }: { reportId: string }): ReactNode {
  const scope = `/api/v1/reports/${reportId}`;
  // Not polled: it is the costliest query, and earlier reports do not come and go.
  const similar =
    useTeamQuery<{ similar: SimilarReport[] }>(`${scope}/similar`, { scope, refreshMs: () => 0 }).data?.similar ?? [];
  if (similar.length === 0) return null;
  return (
    <Card flush title="Seen before" description="Earlier reports that are hot in the same functions">
      <ul className={styles.list}>
        {similar.map(({ report, similarity }) => (
          <li key={report.id}>
            <div className={styles.grow}>
              <ReportLink report={report} />
              <span className="row muted">
                <Status status={report.triage} />
                <span>{formatPercent(similarity, 1, 0)} alike</span>
                <Time at={report.createdAt} />
              </span>
              {report.resolution}
            </div>
            <ButtonLink size="small" icon={<GitCompareArrows />} href={`/compare/${report.id}/${reportId}`}>
              Compare
            </ButtonLink>
          </li>
        ))}
      </ul>
    </Card>
  );
}
