'use client';

import type { ReactNode } from 'react';
import { Notice } from '@/components/ui';
import type { InboxRow } from '@/lib/team/inbox';
import { useAboutReport } from '../queries';
import styles from '../team.module.css';

/** A long one scrolls, so that the report itself stays on the first screen. */
function Remark({ title, tone, text }: { title: string; tone: 'success' | 'neutral'; text: string }): ReactNode {
  return (
    <Notice tone={tone} title={title}>
      <div className={styles.remark} tabIndex={0} role="group" aria-label={title}>
        {text}
      </div>
    </Notice>
  );
}

/** What the sender and the team have said of a report as a whole. */
export function Remarks({ reportId }: { reportId: string }): ReactNode {
  const { note, resolution, triage } = useAboutReport<InboxRow>(reportId, '/triage').data ?? {};
  if (!note && !resolution) return null;
  const isResolved = triage === 'resolved';
  return (
    <div className={styles.remarks}>
      {note && <Remark tone="neutral" title="Note from the sender" text={note} />}
      {resolution && (
        <Remark
          tone={isResolved ? 'success' : 'neutral'}
          title={isResolved ? 'Resolution' : 'Earlier resolution'}
          text={resolution}
        />
      )}
    </div>
  );
}
