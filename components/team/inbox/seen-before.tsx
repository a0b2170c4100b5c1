'use client';

import { History, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { setParams, urlOf, useParams, ViewLink, withQuery } from '@/components/api';
import { PageHeader } from '@/components/shell/shell';
import {
  Badge,
  Card,
  MarkBadges,
  DataTable,
  Empty,
  Loaded,
  MiddleText,
  SearchField,
  Segmented,
  ShareBar,
  type Column,
} from '@/components/ui';
import { baseName, formatCount, plural } from '@/lib/base/format';
import type { SearchResult, Sighting, TermMatch } from '@/lib/team/seen-before';
import { ReportLink } from '../marks';
import { Pager, usePaging } from '../pager';
import { useTeamQuery, type Json } from '../queries';
import styles from '../team.module.css';
import { COLUMNS } from './columns';

const KINDS = [
  { value: '', label: 'Anything' },
  { value: 'function', label: 'Functions' },
  { value: 'module', label: 'Modules' },
  { value: 'finding', label: 'Findings' },
];

function columnsFor({ kind, name }: TermMatch, sightings: Json<Sighting>[]): Column<Json<Sighting>>[] {
  const to = kind === 'function' ? urlOf('/functions', { search: name }) : '';
  const ofReport = [COLUMNS.triage, COLUMNS.host, COLUMNS.createdAt].map((column) => ({
    ...column,
    cell: ({ report }: Json<Sighting>) => column.cell(report),
  }));
  const title: Column<Json<Sighting>> = {
    id: 'title',
    header: 'Report',
    cell: ({ report }) => (
      <div className={styles.grow} style={{ padding: '5px 0' }}>
        <ReportLink report={report} to={to} />
        {report.resolution && (
          <span className="muted truncate" title={report.resolution}>
            {report.resolution}
          </span>
        )}
      </div>
    ),
  };
  const share: Column<Json<Sighting>> = {
    id: 'share',
    header: 'Total',
    hint: 'Busy samples with it anywhere on the stack',
    width: 136,
    numeric: true,
    cell: (row) => <ShareBar part={row.share} whole={1} digits={2} />,
  };
  const marks: Column<Json<Sighting>> = {
    id: 'marks',
    header: 'Name',
    hint: 'Whether the name is sure in that report',
    width: 150,
    cell: ({ unverified, folded }) => (
      <span className="row">
        {folded && (
          <Badge tone="warning" title="Other functions share its code there, so the time may be theirs.">
            folded
          </Badge>
        )}
        <MarkBadges marks={{ unverified }} />
      </span>
    ),
  };
  const hasMarks = sightings.some(({ unverified, folded }) => unverified || folded);
  return [title, ...(hasMarks ? [marks] : []), ...(kind === 'finding' ? [] : [share]), ...ofReport];
}

function Results({ result, isStale }: { result: Json<SearchResult>; isStale: boolean }): ReactNode {
  const params = useParams();
  const { matches, truncated, selected, sightings } = result;
  if (!selected) return <Empty icon={<SearchX />} title="No report has that" />;
  return (
    <div className={styles.search}>
      <Card flush title="Matches" description={truncated && 'There are more: type more of the name'}>
        {matches.map((match) => (
          <ViewLink
            key={match.id}
            href={urlOf('/search', withQuery(params, { term: match.id, page: null }))}
            aria-current={match.id === selected.id || undefined}
            className={styles.match}
          >
            <span className={styles.grow}>
              <MiddleText className="mono" text={match.name} />
              <span className="muted truncate" title={match.object}>
                {match.object ? `${match.kind} in ${baseName(match.object)}` : match.kind}
              </span>
            </span>
            <span className={styles.aside}>{formatCount(match.reports)}</span>
          </ViewLink>
        ))}
      </Card>
      <Card flush title={`Seen in ${plural(selected.reports, 'report')}`}>
        <DataTable
          label="Reports that have it"
          rows={sightings}
          columns={columnsFor(selected, sightings)}
          rowKey={({ report }) => report.id}
          maxHeight="none"
        />
        <Pager total={selected.reports} isStale={isStale} />
      </Card>
    </div>
  );
}

export function SeenBefore(): ReactNode {
  const params = useParams();
  const [q, kind, term] = ['q', 'kind', 'term'].map((name) => params.get(name) ?? '');
  const query = useTeamQuery<SearchResult>(urlOf('/api/v1/search', { q, kind, term, ...usePaging() }), {
    enabled: q.trim() !== '',
  });
  const afresh = { term: null, page: null };
  return (
    <>
      <PageHeader title="Seen before" description="Search every report for a function, a module or a finding." />
      <div className="row">
        <SearchField
          label="Function, module or finding"
          value={q}
          autoFocus
          className={styles.wideSearch}
          onChange={(text) => setParams({ q: text, ...afresh }, { replace: Boolean(q && text) })}
        />
        <Segmented
          label="Kind"
          value={kind}
          options={KINDS}
          onChange={(value) => setParams({ kind: value, ...afresh })}
        />
      </div>
      {q.trim() ? (
        <Loaded query={query}>{(result) => <Results result={result} isStale={query.isPlaceholderData} />}</Loaded>
      ) : (
        <Empty icon={<History />} title="Has anyone met this already?">
          Try part of a name, such as spin_lock, libssl or clocksource.
        </Empty>
      )}
    </>
  );
}
