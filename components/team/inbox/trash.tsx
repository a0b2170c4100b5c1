'use client';

import { Trash2, Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { api, urlOf } from '@/components/api';
import { PageHeader } from '@/components/shell/shell';
import { Button, Card, DataTable, Empty, Loaded, type Column } from '@/components/ui';
import { formatList, plural } from '@/lib/base/format';
import type { InboxPage } from '@/lib/team/inbox';
import { MOST_AT_ONCE } from '@/lib/team/rules';
import type { Retention } from '@/lib/team/trash';
import { ErrorNotice, FormDialog } from '../forms';
import { Pager, usePaging } from '../pager';
import { useAction, useHasRole, useTeamQuery, type ReportRow } from '../queries';
import { Time } from '../time';
import { COLUMNS, useSelection } from './columns';

const DELETED: Column<ReportRow> = {
  id: 'deletedAt',
  header: 'Deleted',
  width: 120,
  numeric: true,
  cell: ({ deletedAt }) => <Time at={deletedAt} />,
};

type Listed = Pick<ReportRow, 'id' | 'title'>;

/** Of every page. What a colleague deletes after this is not asked about, and so is not purged. */
async function wholeTrash(): Promise<Listed[]> {
  const reports = new Map<string, Listed>();
  for (let offset = 0, total = 1; offset < total; offset += MOST_AT_ONCE) {
    const page = await api<InboxPage>(urlOf('/api/v1/trash', { sort: 'deletedAt', offset, limit: MOST_AT_ONCE }));
    for (const report of page.reports) reports.set(report.id, report);
    total = page.total;
  }
  return [...reports.values()];
}

async function purge(reports: Listed[]): Promise<void> {
  for (let start = 0; start < reports.length; start += MOST_AT_ONCE) {
    await api('/api/v1/trash/purge', { json: { ids: reports.slice(start, start + MOST_AT_ONCE).map(({ id }) => id) } });
  }
}

export function Trash(): ReactNode {
  const query = useTeamQuery<InboxPage>(urlOf('/api/v1/trash', { sort: 'deletedAt', ...usePaging() }));
  const trashDays = useTeamQuery<Retention>('/api/v1/retention').data?.trashDays;
  const isMember = useHasRole('member');
  const isAdmin = useHasRole('admin');
  const { selected, isSelected, column } = useSelection(query.data?.reports ?? []);
  const ids = selected.map(({ id }) => id);
  const total = query.data?.total ?? 0;
  const restore = useAction(() => api('/api/v1/trash/restore', { json: { ids } }));
  const [purging, setPurging] = useState<Listed[]>([]);
  const askToPurge = useAction(async () => setPurging(ids.length > 0 ? selected : await wholeTrash()));

  const actions = total > 0 && (
    <>
      {isMember && (
        <Button icon={<Undo2 />} disabled={ids.length === 0} busy={restore.isPending} onClick={() => restore.mutate()}>
          Restore
        </Button>
      )}
      {isAdmin && (
        <Button icon={<Trash2 />} onClick={() => askToPurge.mutate()}>
          {ids.length > 0 ? 'Purge' : 'Empty the trash'}
        </Button>
      )}
    </>
  );
  return (
    <>
      <PageHeader
        title="Trash"
        description={`Deleted reports stay here ${trashDays ? `for ${plural(trashDays, 'day')}` : 'until an admin purges them'}. Their share links do not open.`}
        actions={actions}
      />
      <ErrorNotice error={restore.error ?? askToPurge.error} />
      <Card flush>
        <Loaded query={query}>
          {({ reports }) => (
            <>
              <DataTable
                label="Deleted reports"
                rows={reports}
                columns={[
                  ...(isMember ? [column] : []),
                  COLUMNS.title,
                  COLUMNS.triage,
                  COLUMNS.host,
                  COLUMNS.createdAt,
                  DELETED,
                ]}
                rowKey={({ id }) => id}
                isSelected={isSelected}
                maxHeight="none"
                empty={<Empty icon={<Trash2 />} title="The trash is empty" />}
              />
              <Pager total={total} isStale={query.isPlaceholderData} />
            </>
          )}
        </Loaded>
      </Card>
      {purging.length > 0 && (
        <FormDialog
          title={`Purge ${plural(purging.length, 'report')}?`}
          action="Purge"
          danger
          onClose={() => setPurging([])}
          onSubmit={() => purge(purging)}
        >
          <p style={{ overflowWrap: 'anywhere' }}>{formatList(purging.map(({ title }) => `“${title}”`))}</p>
          <p>The upload, the samples, the comments and the share links are removed for good.</p>
        </FormDialog>
      )}
    </>
  );
}
