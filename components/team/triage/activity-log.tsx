'use client';

import type { ReactNode } from 'react';
import { Loaded } from '@/components/ui';
import type { ActivityEntry, ActivityKind } from '@/lib/team/activity';
import { TRIAGE_NAMES, type TriageStatus } from '@/lib/team/rules';
import { useAboutReport } from '../queries';
import styles from '../team.module.css';
import { Time } from '../time';

const WORDS: Record<ActivityKind, (detail: string) => string> = {
  uploaded: (detail) => `uploaded it ${detail}`,
  'analysed-again': () => 'had it analysed again',
  'symbols-attached': (detail) => `attached symbols${detail && `: ${detail}`}`,
  'symbols-removed': (detail) => `removed symbols${detail && `: ${detail}`}`,
  renamed: (detail) => `renamed it ${detail}`,
  status: (detail) => `set the status to ${TRIAGE_NAMES[detail as TriageStatus]}`,
  assigned: (detail) => (detail ? `assigned it to ${detail}` : 'removed the assignee'),
  labelled: (detail) => `added the label ${detail}`,
  unlabelled: (detail) => `removed the label ${detail}`,
  resolution: (detail) => (detail ? `wrote the resolution “${detail}”` : 'removed the resolution'),
  commented: () => 'commented',
  'comment-edited': () => 'edited a comment',
  'comment-deleted': () => 'deleted a comment',
  shared: (detail) => `made a share link${detail && ` for ${detail}`}`,
  'share-revoked': (detail) => `revoked a share link${detail && ` for ${detail}`}`,
  trashed: (detail) => `moved it to the trash ${detail}`,
  restored: () => 'restored it',
};

export function ActivityLog({ reportId }: { reportId: string }): ReactNode {
  return (
    <Loaded query={useAboutReport<{ activity: ActivityEntry[] }>(reportId, '/activity')}>
      {({ activity }) => (
        <ol aria-label="Activity, the latest first" className={styles.list}>
          {activity.map(({ id, actor, kind, detail, createdAt }) => (
            <li key={id}>
              <div className={styles.grow}>
                <span>
                  <strong>{actor?.name ?? (kind === 'uploaded' ? 'Someone' : 'Tickscope')}</strong>{' '}
                  {WORDS[kind](detail)}
                </span>
              </div>
              <span className={styles.aside}>
                <Time at={createdAt} />
              </span>
            </li>
          ))}
        </ol>
      )}
    </Loaded>
  );
}
