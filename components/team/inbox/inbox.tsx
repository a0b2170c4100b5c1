'use client';

import { Ellipsis, GitCompareArrows, Link2, Pencil, SearchX, Trash2, X } from 'lucide-react';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { api, go, setParams, urlOf } from '@/components/api';
import { PageHeader } from '@/components/shell/shell';
import {
  Button,
  ButtonLink,
  Card,
  DataTable,
  Empty,
  Loaded,
  Menu,
  MenuItem,
  Notice,
  Toolbar,
  useWidth,
  type Column,
} from '@/components/ui';
import { DropZone } from '@/components/upload/drop-zone';
import { FirstTraceGuide } from '@/components/upload/first-trace-guide';
import { SampleMenu } from '@/components/upload/samples';
import { formatCount, plural } from '@/lib/base/format';
import type { InboxPage } from '@/lib/team/inbox';
import type { TriageChange } from '@/lib/team/triage';
import { ErrorNotice } from '../forms';
import { Pager, usePaging } from '../pager';
import { REFRESH_MS, useAction, useHasRole, useTeamQuery, type ReportRow } from '../queries';
import { NewUploadLink } from '../share/upload-links';
import { changeReports } from '../triage/changes';
import { EditDialog } from '../triage/edit-dialog';
import { AssigneeMenu, LabelMenu, StatusMenu } from '../triage/menus';
import { COLUMNS, STACKED_COLUMN, useSelection } from './columns';
import { Filters, FILTERS, useInboxValues } from './filters';

const SORTABLE_COLUMNS = Object.values(COLUMNS).map((column) => ({ ...column, sortable: column.id !== 'states' }));
const WHILE_ANALYSING_MS = 1000;
const PHONE_WIDTH = 600;

export function Inbox(): ReactNode {
  const router = useRouter();
  const [list, width] = useWidth();
  const isMember = useHasRole('member');
  const values = useInboxValues();
  const query = useTeamQuery<InboxPage>(urlOf('/api/v1/reports', { ...values, ...usePaging() }), {
    refreshMs: (page) =>
      page?.reports.some(({ status }) => status === 'queued' || status === 'running') ? WHILE_ANALYSING_MS : REFRESH_MS,
  });
  const isFiltered = FILTERS.some((name) => values[name]);
  const isEmpty = query.data?.total === 0 && !isFiltered && !query.isPlaceholderData;
  const { selected, isSelected, clear, column: selectColumn } = useSelection(query.data?.reports ?? []);
  const [renaming, setRenaming] = useState<ReportRow | null>(null);

  const change = useAction((fields: TriageChange) => changeReports(selected, fields));
  const trash = useAction((rows: ReportRow[]) =>
    api<{ changed: string[] }>('/api/v1/trash', { json: { ids: rows.map(({ id }) => id) } }),
  );
  const undo = useAction((ids: string[]) => api('/api/v1/trash/restore', { json: { ids } }).then(trash.reset));
  const conflicts = change.data?.conflicts.length ?? 0;
  const trashed = trash.data?.changed ?? [];

  const actionsColumn: Column<ReportRow> = {
    id: 'actions',
    header: <span className="visually-hidden">Actions</span>,
    width: 48,
    cell: (row) => (
      <Menu variant="ghost" size="small" icon={<Ellipsis />} label={`Actions for ${row.title}`}>
        <MenuItem icon={<Pencil />} onSelect={() => setRenaming(row)}>
          Rename
        </MenuItem>
        <MenuItem icon={<Trash2 />} danger onSelect={() => trash.mutate([row])}>
          Delete
        </MenuItem>
      </Menu>
    ),
  };
  const [older, newer] = selected.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt));

  return (
    <>
      <PageHeader
        title="Inbox"
        actions={
          isMember && (
            <>
              {!isEmpty && <SampleMenu />}
              <NewUploadLink icon={<Link2 />} />
            </>
          )
        }
      />
      {isMember && <DropZone compact={!isEmpty} />}
      <ErrorNotice error={change.error ?? trash.error ?? undo.error} />
      {conflicts > 0 && (
        <Notice tone="warning" title={`Someone else had just changed ${plural(conflicts, 'report')}`}>
          Your change was not made there. The list now shows theirs; repeat yours if it still applies.
        </Notice>
      )}
      {trashed.length > 0 && (
        <Notice
          tone="neutral"
          action={
            <Button size="small" busy={undo.isPending} onClick={() => undo.mutate(trashed)}>
              Undo
            </Button>
          }
        >
          Moved {plural(trashed.length, 'report')} to the trash.
        </Notice>
      )}
      {isEmpty && isMember && <FirstTraceGuide />}
      {isEmpty && !isMember && <Empty title="No reports yet">They appear here when a member uploads a trace.</Empty>}
      {!isEmpty && (
        <Card flush ref={list}>
          <Toolbar>
            {selected.length === 0 ? (
              <Filters counts={query.data?.counts} />
            ) : (
              <>
                <Button variant="ghost" icon={<X />} label="Clear the selection" onClick={clear} />
                <strong>{formatCount(selected.length)} selected</strong>
                {isMember && (
                  <>
                    <StatusMenu onChange={change.mutate} />
                    <AssigneeMenu onChange={change.mutate} />
                    <LabelMenu held={selected.map(({ labels }) => labels)} onChange={change.mutate} />
                    <Button
                      icon={<Trash2 />}
                      busy={trash.isPending}
                      onClick={() => trash.mutate(selected, { onSuccess: clear })}
                    >
                      Delete
                    </Button>
                  </>
                )}
                {selected.length === 2 && (
                  <ButtonLink icon={<GitCompareArrows />} href={`/compare/${older.id}/${newer.id}`}>
                    Compare
                  </ButtonLink>
                )}
              </>
            )}
          </Toolbar>
          <Loaded query={query} height={240}>
            {({ reports, total }) => (
              <>
                <DataTable
                  label="Reports"
                  rows={reports}
                  columns={[
                    selectColumn,
                    ...(width < PHONE_WIDTH ? [STACKED_COLUMN] : SORTABLE_COLUMNS),
                    ...(isMember ? [actionsColumn] : []),
                  ]}
                  rowKey={({ id }) => id}
                  sort={{ id: values.sort ?? 'createdAt', desc: values.order !== 'asc' }}
                  onSortChange={({ id, desc }) => setParams({ sort: id, order: desc ? 'desc' : 'asc', page: null })}
                  onRowClick={({ id }) => router.push(`/reports/${id}`)}
                  isSelected={isSelected}
                  maxHeight="none"
                  empty={
                    <Empty
                      icon={<SearchX />}
                      title="No report matches"
                      action={<Button onClick={() => go('/')}>Clear the filters</Button>}
                    />
                  }
                />
                <Pager total={total} isStale={query.isPlaceholderData} />
              </>
            )}
          </Loaded>
        </Card>
      )}
      {renaming && (
        <EditDialog reportId={renaming.id} field="title" value={renaming.title} onClose={() => setRenaming(null)} />
      )}
    </>
  );
}
