'use client';

import { keepPreviousData, useQuery, useQueryClient } from '@tanstack/react-query';
import { Library, Trash2 } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { api, setParams, urlOf, useParam } from '@/components/api';
import { PageHeader } from '@/components/shell/shell';
import { FormDialog } from '@/components/team/forms';
import { Pager, usePaging } from '@/components/team/pager';
import { useHasRole } from '@/components/team/queries';
import { Time } from '@/components/team/time';
import {
  Button,
  Card,
  CopyButton,
  DataTable,
  Empty,
  Loaded,
  MiddleText,
  Notice,
  SearchField,
  type Column,
} from '@/components/ui';
import { baseName, formatBytes, formatCount, plural } from '@/lib/base/format';
import type { StoreAddition, StoreEntry, StoreListing } from '@/lib/symbol-store/team-store';
import styles from './resolution.module.css';
import { SymbolDrop } from './symbol-drop';

const STORE = '/api/v1/symbols';
const SOURCE_NAMES: Record<string, string> = { attached: 'A report', uploaded: 'This page', debuginfod: 'debuginfod' };

const COLUMNS: Column<StoreEntry>[] = [
  { id: 'name', header: 'File', cell: ({ name }) => <MiddleText className="mono" text={name} /> },
  {
    id: 'build',
    header: 'Build id',
    width: 190,
    cell: ({ buildId, host }) =>
      buildId ? (
        <span className={styles.line}>
          <code title={buildId}>{buildId.slice(0, 16)}</code>
          <CopyButton text={buildId} size="small" variant="ghost" label="Copy the build id" />
        </span>
      ) : (
        <MiddleText className="muted" text={`for host ${host}`} />
      ),
  },
  {
    id: 'contents',
    header: 'Has',
    width: 180,
    cell: ({ contents, kind }) => (kind === 'manifest' ? 'a manifest of build ids' : contents),
  },
  { id: 'bytes', header: 'Size', width: 90, numeric: true, cell: ({ bytes }) => formatBytes(bytes) },
  {
    id: 'reports',
    header: 'Reports',
    hint: 'Reports that it is attached to, or that have its build id or host',
    width: 80,
    numeric: true,
    cell: ({ reports }) => formatCount(reports),
  },
  { id: 'source', header: 'From', width: 104, cell: ({ source }) => SOURCE_NAMES[source] ?? source },
  { id: 'added', header: 'Added', width: 110, cell: ({ createdAt }) => <Time at={createdAt} /> },
];

function Added({ added, alreadyStored, warnings }: StoreAddition): ReactNode {
  const title = `${plural(added, 'file')} added${alreadyStored > 0 ? `, ${formatCount(alreadyStored)} already there` : ''}`;
  return (
    <Notice tone={warnings.length > 0 ? 'warning' : 'success'} title={title}>
      {warnings.length > 0 && (
        <ul className={styles.warnings} tabIndex={0} aria-label="Files left out">
          {warnings.map((warning, at) => (
            <li key={at}>{warning}</li>
          ))}
        </ul>
      )}
    </Notice>
  );
}

/** The team's symbol files, by build id. */
export function SymbolStore(): ReactNode {
  const client = useQueryClient();
  const canEdit = useHasRole('member');
  const [search] = useParam('q');
  const [addition, setAddition] = useState<StoreAddition | null>(null);
  const [removing, setRemoving] = useState<StoreEntry | null>(null);
  const url = urlOf(STORE, { q: search, ...usePaging() });
  const query = useQuery({
    queryKey: [STORE, url],
    queryFn: ({ signal }) => api<StoreListing>(url, { signal }),
    placeholderData: keepPreviousData,
  });
  // Any report may have been named again.
  const refresh = (): Promise<void> => client.invalidateQueries();
  const columns = useMemo(() => {
    const remove = (entry: StoreEntry): ReactNode => (
      <Button
        size="small"
        variant="ghost"
        icon={<Trash2 />}
        label={`Remove ${baseName(entry.name)}`}
        onClick={() => setRemoving(entry)}
      />
    );
    return canEdit
      ? [...COLUMNS, { id: 'remove', header: <span className="visually-hidden">Remove</span>, width: 52, cell: remove }]
      : COLUMNS;
  }, [canEdit]);

  return (
    <div className="stack">
      <PageHeader
        title="Symbol store"
        description="A file given once names frames in every report that has its build id. To reports without build ids it is only offered."
      />
      {canEdit && (
        <SymbolDrop<StoreAddition>
          endpoint={STORE}
          hint="Binaries, debug files, .deb and .rpm debug packages, vmlinux, modules, or an archive of them"
          working="Reading build ids"
          onDone={(answer) => refresh().then(() => setAddition(answer))}
        />
      )}
      {addition && <Added {...addition} />}
      <Card
        flush
        title="Files"
        description={query.data && `${plural(query.data.count, 'file')}, ${formatBytes(query.data.bytes)}`}
        actions={
          <SearchField
            label="Search by name or build id"
            value={search}
            onChange={(q) => setParams({ q, page: null }, { replace: true })}
          />
        }
      >
        <Loaded query={query}>
          {({ entries, count }) => (
            <>
              <DataTable
                label="Stored symbol files"
                rows={entries}
                columns={columns}
                rowKey={({ id }) => id}
                empty={
                  <Empty icon={<Library />} title={search ? 'No file matches' : 'The store is empty'}>
                    {search
                      ? 'Try a file’s name, or the start of a build id.'
                      : 'Files with a build id arrive here when they are attached to a report, or dropped on this page.'}
                  </Empty>
                }
              />
              <Pager total={count} isStale={query.isPlaceholderData} />
            </>
          )}
        </Loaded>
      </Card>
      {removing && (
        <FormDialog
          danger
          title="Remove from the store?"
          action="Remove"
          onClose={() => setRemoving(null)}
          onSubmit={() => api(`${STORE}/${removing.id}`, { method: 'DELETE' }).then(refresh)}
        >
          <p>
            Reports that took names from <code>{baseName(removing.name)}</code> lose them, unless it is attached to
            them.
          </p>
        </FormDialog>
      )}
    </div>
  );
}
