'use client';

import { AtSign, CheckCheck, Upload, UserRoundCheck } from 'lucide-react';
import { useRouter } from 'next/navigation';
import type { ReactNode } from 'react';
import { api, urlOf } from '@/components/api';
import { PageHeader } from '@/components/shell/shell';
import { Button, ButtonLink, Card, classes, DataTable, Empty, Loaded } from '@/components/ui';
import { formatCount } from '@/lib/base/format';
import type { InboxPage } from '@/lib/team/inbox';
import type { NotificationRow } from '@/lib/team/notifications';
import { ReportLink } from '../marks';
import { useAction, useTeamQuery, type Json } from '../queries';
import styles from '../team.module.css';
import { Time } from '../time';
import { COLUMNS } from './columns';

const KINDS = {
  mention: { Icon: AtSign, verb: 'mentioned you on' },
  assignment: { Icon: UserRoundCheck, verb: 'assigned you' },
  upload: { Icon: Upload, verb: 'sent' },
};
const MINE = { assignee: 'me', status: 'new,investigating,needs-symbols' };

function Notification({ row, onOpen }: { row: Json<NotificationRow>; onOpen: () => void }): ReactNode {
  const { Icon, verb } = KINDS[row.kind];
  return (
    <li className={classes(!row.readAt && styles.unread)}>
      <Icon className="muted" />
      <div className={styles.grow}>
        <span>
          {!row.readAt && <span className="visually-hidden">Unread: </span>}
          {row.actorName} {verb}{' '}
          <span onClick={onOpen}>
            <ReportLink report={row.report} to={row.commentId ? `?comment=${row.commentId}` : ''} />
          </span>
        </span>
        {row.excerpt && <span className="muted truncate">{row.excerpt}</span>}
      </div>
      <span className={styles.aside}>
        <Time at={row.createdAt} />
      </span>
    </li>
  );
}

export function ForMe(): ReactNode {
  const router = useRouter();
  const news = useTeamQuery<{ notifications: NotificationRow[] }>('/api/v1/account/notifications');
  const assigned = useTeamQuery<InboxPage>(urlOf('/api/v1/reports', { ...MINE, limit: 20 }));
  const read = useAction((ids: string[] | undefined) => api('/api/v1/account/notifications/read', { json: { ids } }));
  const markAll = news.data?.notifications.some(({ readAt }) => !readAt) && (
    <Button size="small" icon={<CheckCheck />} onClick={() => read.mutate(undefined)}>
      Mark all as read
    </Button>
  );
  const showAll = assigned.data && assigned.data.total > assigned.data.reports.length && (
    <ButtonLink size="small" href={urlOf('/', MINE)}>
      All {formatCount(assigned.data.total)}
    </ButtonLink>
  );
  return (
    <>
      <PageHeader title="For me" />
      <Card flush title="Assigned to me" description="Not yet resolved" actions={showAll}>
        <Loaded query={assigned}>
          {({ reports }) => (
            <DataTable
              label="Reports assigned to me"
              rows={reports}
              columns={[
                COLUMNS.title,
                COLUMNS.triage,
                COLUMNS.host,
                COLUMNS.states,
                COLUMNS.namedShare,
                COLUMNS.createdAt,
              ]}
              rowKey={({ id }) => id}
              onRowClick={({ id }) => router.push(`/reports/${id}`)}
              maxHeight="none"
              empty={<Empty icon={<UserRoundCheck />} title="Nothing is waiting for you" />}
            />
          )}
        </Loaded>
      </Card>
      <Card flush title="Mentions and assignments" actions={markAll}>
        <Loaded query={news}>
          {({ notifications }) =>
            notifications.length === 0 ? (
              <Empty icon={<AtSign />} title="Nothing yet">
                You will see here when someone mentions you, assigns you a report, or uses your upload link.
              </Empty>
            ) : (
              <ul className={styles.list}>
                {notifications.map((row) => (
                  <Notification key={row.id} row={row} onOpen={() => read.mutate([row.id])} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
