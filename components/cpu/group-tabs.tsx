'use client';

import type { ReactNode } from 'react';
import { setParams, useChoice, useTabHref, ViewLink } from '@/components/api';
import { isUnavailable, NotRecorded, useAbout } from '@/components/report/about';
import { useFilter } from '@/components/report/filter';
import { UrlSearch } from '@/components/report/url-search';
import { Badge, Card, DataTable, Loaded, MiddleText, Segmented, Toolbar, type Column } from '@/components/ui';
import { WHY_COLUMN } from '@/components/waiting/why-link';
import { formatCount, formatPercent, plural } from '@/lib/base/format';
import type { GroupTableName } from '@/lib/export/formats';
import { UNVERIFIED_MEANING } from '@/lib/profile/marks';
import { showsIdle } from '@/lib/query/filter';
import type { Measure } from '@/lib/query/selection';
import type {
  CommandRow,
  ContainerRow,
  GroupRow,
  GroupsResult,
  ObjectRow,
  ProcessRow,
  ThreadRow,
} from '@/lib/views/cpu/groups';
import type { Unavailable } from '@/lib/views/view';
import { NO_ROWS, TABLE_HEIGHT } from './cells';
import { filterBy, FilterLink, idColumn, splitColumns } from './group-columns';
import styles from './tables.module.css';
import { useTableQuery } from './use-table-query';

interface GroupTableProps<Row> {
  view: GroupTableName;
  label: string;
  heading: ReactNode;
  columns: (measure: Measure) => Column<Row>[];
}

function GroupTable<Row extends GroupRow>({ view, label, heading, columns }: GroupTableProps<Row>): ReactNode {
  const { query, paging } = useTableQuery<GroupsResult<Row> | Unavailable>(`/views/${view}`, 'value', {
    csv: { title: label, table: view },
  });
  const withIdle = showsIdle(useFilter());
  const whyColumns = useAbout().has.scheduler && view !== 'objects' ? [WHY_COLUMN] : [];
  return (
    <Card flush>
      <Toolbar>
        {heading}
        <span className="spacer" />
        <UrlSearch label={`Search ${view}`}>
          {query.data && !isUnavailable(query.data) && plural(query.data.rowCount, 'row')}
        </UrlSearch>
      </Toolbar>
      <Loaded query={query} height={360}>
        {(result) =>
          isUnavailable(result) ? (
            <NotRecorded {...result} />
          ) : (
            <DataTable<Row>
              label={label}
              rows={result.rows}
              rowKey={(row) => row.key}
              columns={[
                ...columns(result.measure),
                ...splitColumns(result.measure, result.rows, withIdle),
                ...whyColumns,
              ]}
              onRowClick={filterBy}
              maxHeight={TABLE_HEIGHT}
              empty={NO_ROWS}
              {...paging}
            />
          )
        }
      </Loaded>
    </Card>
  );
}

function nameColumn<Row extends GroupRow>(header: string, note: (row: Row) => string | null): Column<Row> {
  return {
    id: 'name',
    header,
    sortable: true,
    cell: (row) => (
      <FilterLink row={row}>
        <span className={styles.note} title={note(row) ?? undefined}>
          {note(row)}
        </span>
      </FilterLink>
    ),
  };
}

const THREAD_COUNT: Column<{ threads: number }> = {
  id: 'threads',
  minor: 1,
  header: 'Threads',
  hint: 'Threads with samples',
  width: 72,
  numeric: true,
  cell: (row) => formatCount(row.threads),
};
const PROCESS_COUNT: Column<{ processes: number }> = {
  id: 'processes',
  header: 'Processes',
  hint: 'Processes with samples',
  width: 90,
  numeric: true,
  cell: (row) => formatCount(row.processes),
};

const COMMAND_COLUMNS: Column<CommandRow>[] = [nameColumn('Command', () => null), PROCESS_COUNT, THREAD_COUNT];
const PROCESS_COLUMNS: Column<ProcessRow>[] = [
  nameColumn('Process', (row) => [row.container, row.user, row.commandLine].filter(Boolean).join(' · ')),
  idColumn('pid'),
  THREAD_COUNT,
];
const THREAD_COLUMNS: Column<ThreadRow>[] = [
  nameColumn('Thread', (row) => (row.process === row.name ? null : row.process)),
  idColumn('pid'),
  idColumn('tid'),
];
const CONTAINER_COLUMNS: Column<ContainerRow>[] = [
  nameColumn('Container', (row) => (row.id === row.name ? null : row.id)),
  PROCESS_COUNT,
];

const GROUPINGS = [
  { value: 'processes', label: 'Processes' },
  { value: 'commands', label: 'Commands' },
  { value: 'threads', label: 'Threads' },
  { value: 'containers', label: 'Containers' },
] as const;

export function ProcessesTab(): ReactNode {
  const [view] = useChoice(
    'by',
    GROUPINGS.map(({ value }) => value),
  );
  const heading = (
    <Segmented
      label="Rows"
      value={view}
      options={GROUPINGS}
      onChange={(by) => setParams({ by: by !== 'processes' && by, sort: null, order: null })}
    />
  );
  // The keys keep one table's rows from standing in for another's while it loads.
  if (view === 'commands')
    return <GroupTable key={view} label="Commands" columns={() => COMMAND_COLUMNS} {...{ view, heading }} />;
  if (view === 'threads')
    return <GroupTable key={view} label="Threads" columns={() => THREAD_COLUMNS} {...{ view, heading }} />;
  if (view === 'containers')
    return <GroupTable key={view} label="Containers" columns={() => CONTAINER_COLUMNS} {...{ view, heading }} />;
  return <GroupTable key={view} label="Processes" columns={() => PROCESS_COLUMNS} {...{ view, heading }} />;
}

export function ObjectsTab(): ReactNode {
  const tabHref = useTabHref();
  const columns = (measure: Measure): Column<ObjectRow>[] => [
    {
      id: 'name',
      header: 'Object',
      sortable: true,
      cell: (row) => (
        <span className={styles.nameCell}>
          <ViewLink
            className="quiet"
            title="The functions of the samples whose leaf is in it"
            href={tabHref('functions', row.filter ?? {})}
          >
            <MiddleText className={row.object ? 'mono' : undefined} text={row.object ?? row.name} />
          </ViewLink>
          {row.unverified && (
            <Badge tone="warning" title={UNVERIFIED_MEANING}>
              unverified
            </Badge>
          )}
        </span>
      ),
    },
    {
      id: 'kind',
      minor: 1,
      header: 'Kind',
      width: 72,
      cell: (row) => <span className="muted">{row.kind ?? row.space}</span>,
    },
    {
      id: 'total',
      minor: 3,
      header: 'In stack',
      hint: 'Samples with the object anywhere in their stack',
      width: 88,
      numeric: true,
      sortable: true,
      cell: (row) => formatPercent(row.total, measure.total),
    },
  ];
  const heading = (
    <>
      <h2>Objects</h2>
      <span className="muted">Binaries, libraries and modules, by the sample’s leaf</span>
    </>
  );
  return <GroupTable view="objects" label="Objects" heading={heading} columns={columns} />;
}
