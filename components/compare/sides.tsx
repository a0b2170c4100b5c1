'use client';

import { ListFilter } from 'lucide-react';
import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import {
  ReportSourceProvider,
  setParams,
  urlOf,
  useFilterQuery,
  useParams,
  useView,
  withQuery,
  type QueryValues,
} from '@/components/api';
import { StateTimeline } from '@/components/charts/timeline';
import { isUnavailable } from '@/components/report/about';
import { readFilter } from '@/components/report/filter';
import { FilterChips } from '@/components/report/filter-bar';
import { FilterDialog } from '@/components/report/filter-dialog';
import { useReportState } from '@/components/report/report-state';
import { Badge, Button, Card, StateBar } from '@/components/ui';
import { plural } from '@/lib/base/format';
import { FILTER_NAMES } from '@/lib/query/filter';
import type { Comparison } from '@/lib/views/compare/compare';
import styles from './compare.module.css';

export const SIDES = ['before', 'after'] as const;
export type Side = (typeof SIDES)[number];

/** The parameters that filter one side alone, such as `before.from`. */
export function useSideValues(): QueryValues {
  const params = useParams();
  return Object.fromEntries(
    SIDES.flatMap((side) => FILTER_NAMES.map((name) => [`${side}.${name}`, params.getAll(`${side}.${name}`)])),
  );
}

/** All that filters one side, under the parameters' plain names. */
export function useSideFilter(side: Side): URLSearchParams {
  const params = useParams();
  const own = FILTER_NAMES.filter((name) => params.has(`${side}.${name}`));
  return withQuery(useFilterQuery(), Object.fromEntries(own.map((name) => [name, params.getAll(`${side}.${name}`)])));
}

function SideTimeline({ side }: { side: Side }): ReactNode {
  const query = useSideFilter(side);
  const filter = readFilter(query);
  const { data } = useView(
    'timeline',
    { ...Object.fromEntries(query), from: null, to: null, state: null },
    { filtered: false },
  );
  if (!data) return <div className={styles.timelineSpace} />;
  if (isUnavailable(data)) return <p className="muted">{data.unavailable}</p>;
  return (
    <StateTimeline
      label={`Samples over time, ${side}`}
      timeline={data}
      height={40}
      fitBusy
      states={filter.states}
      selected={filter}
      onSelect={({ from, to }) => setParams({ [`${side}.from`]: from || null, [`${side}.to`]: to })}
    />
  );
}

function ReportLink({ id, side, fallback }: { id: string; side: Side; fallback: string }): ReactNode {
  return (
    <Link prefetch={false} className="truncate" href={urlOf(`/reports/${id}`, useSideFilter(side))}>
      {useReportState().data?.title ?? fallback}
    </Link>
  );
}

/** One side of a comparison. With the report's id, it links to it and has a timeline to narrow the side with. */
export function SideCard({
  side,
  comparison,
  reportId,
}: {
  side: Side;
  comparison: Comparison;
  reportId?: string;
}): ReactNode {
  const [editing, setEditing] = useState(false);
  const { name, hostname, samples, namedShare } = comparison[side];
  const content = (
    <div className={styles.side}>
      <div className={styles.sideTitle}>
        <Badge>{side === 'before' ? 'Before' : 'After'}</Badge>
        {reportId ? <ReportLink id={reportId} side={side} fallback={name} /> : <span className="truncate">{name}</span>}
        <span className="spacer" />
        <Button
          variant="ghost"
          size="small"
          icon={<ListFilter />}
          label={`Filter the ${side} side`}
          onClick={() => setEditing(true)}
        />
        {editing && (
          <FilterDialog title={`Filter the ${side} side`} prefix={`${side}.`} onClose={() => setEditing(false)} />
        )}
      </div>
      <div className={`row muted ${styles.sideFacts}`}>
        {[hostname, plural(samples, 'busy sample'), `${namedShare.toFixed(1)}% named`].filter(Boolean).join(' · ')}
        <FilterChips prefix={`${side}.`} />
      </div>
      {reportId ? (
        <SideTimeline side={side} />
      ) : (
        <StateBar height={12} states={Object.fromEntries(comparison.states.map((row) => [row.state, row[side]]))} />
      )}
    </div>
  );
  return (
    <Card aria-label={side === 'before' ? 'Before' : 'After'}>
      {reportId ? (
        <ReportSourceProvider
          source={{
            apiBase: `/api/v1/reports/${reportId}`,
            pageBase: `/reports/${reportId}`,
            readOnly: true,
            reportId,
          }}
        >
          {content}
        </ReportSourceProvider>
      ) : (
        content
      )}
    </Card>
  );
}
