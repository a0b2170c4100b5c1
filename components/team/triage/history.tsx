'use client';

import { GitCompareArrows } from 'lucide-react';
import type { ReactNode } from 'react';
import { ButtonLink, Card, Notice } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import type { InboxRow } from '@/lib/team/inbox';
import type { SimilarReport } from '@/lib/team/seen-before';
import { ReportLink, Status } from '../marks';
import { useAboutReport, useTeamQuery } from '../queries';
import styles from '../team.module.css';
import { Time } from '../time';

/** What people have said of a report, and the earlier ones like it. Nothing where there is none of that. */
export function History({ reportId }: { reportId: string }): ReactNode {
  const { note, resolution, triage } = useAboutReport<InboxRow>(reportId, '/triage').data ?? {};
  const scope = `/api/v1/reports/${reportId}`;
  // Not polled: it is the costliest query, and earlier reports do not come and go.
  const similar =
    useTeamQuery<{ similar: SimilarReport[] }>(`${scope}/similar`, { scope, refreshMs: () => 0 }).data?.similar ?? [];
  return (
    <>
      {resolution && (
        <Notice
          tone={triage === 'resolved' ? 'success' : 'neutral'}
          title={triage === 'resolved' ? 'Resolution' : 'Earlier resolution'}
        >
          <span className={styles.prose}>{resolution}</span>
        </Notice>
      )}
      {note && (
        <Notice tone="neutral" title="Note from the sender">
          <span className={styles.prose}>{note}</span>
        </Notice>
      )}
      {similar.length > 0 && (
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
      )}
    </>
  );
}
