'use client';

import { CircleAlert, Download, Hourglass, RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useReportSource } from '@/components/api';
import { Button, ButtonLink, Card, Empty, Notice, Progress } from '@/components/ui';
import { isWorking, useAnalyseAgain, type ShownState } from './report-state';
import styles from './report.module.css';

function stageOf({ status, stage }: ShownState): string {
  if (status === 'queued') return 'Waiting for a worker';
  return stage === 'resolving' ? 'Naming frames' : 'Reading the upload';
}

function JobProgress({ state }: { state: ShownState }): ReactNode {
  return (
    <div className={styles.progress}>
      <Progress label={stageOf(state)} value={state.status === 'queued' ? null : (state.progress ?? null)} />
    </div>
  );
}

/** In place of a report that has no data yet, or never will. */
export function JobStatus({ state }: { state: ShownState }): ReactNode {
  const { apiBase, readOnly, reportId } = useReportSource();
  const again = useAnalyseAgain();
  if (isWorking(state)) {
    return (
      <Card>
        <Empty icon={<Hourglass />} title={stageOf(state)} action={<JobProgress state={state} />}>
          The upload is stored. The report opens here by itself, and the work goes on if you leave.
        </Empty>
      </Card>
    );
  }
  const [cause, ...details] = (again.error?.message ?? state.error ?? '').split('\n');
  const actions = (
    <>
      {!readOnly && state.canRetry && (
        <Button variant="primary" icon={<RotateCw />} busy={again.isPending} onClick={() => again.mutate()}>
          Try again
        </Button>
      )}
      {reportId && (
        <ButtonLink href={`${apiBase}/original`} download icon={<Download />}>
          Download the original
        </ButtonLink>
      )}
    </>
  );
  return (
    <Card>
      <div role="alert">
        <Empty icon={<CircleAlert color="var(--danger)" />} title="No report could be made" action={actions}>
          <p className={styles.cause}>{cause}</p>
          {details.map((detail, at) => (
            <p key={at} className={styles.detail}>
              {detail}
            </p>
          ))}
        </Empty>
      </div>
    </Card>
  );
}

/** Above a report that is being analysed again, or whose new analysis failed. */
export function ReanalysisNotice({ state }: { state: ShownState }): ReactNode {
  if (isWorking(state)) {
    return (
      <Notice title="Analysing again" action={<JobProgress state={state} />}>
        {stageOf(state)}. Until that is done, this is the earlier analysis.
      </Notice>
    );
  }
  return (
    state.error && (
      <Notice tone="warning" title="Analysing again failed, so this is the earlier analysis">
        {state.error}
      </Notice>
    )
  );
}
