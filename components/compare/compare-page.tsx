'use client';

import { ArrowLeftRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { ReportSourceProvider, urlOf, useParams, useReportQuery, type ReportSource } from '@/components/api';
import { useFlameShape, useZoomableQuery } from '@/components/flame/options';
import { FlameToolbar } from '@/components/flame/toolbar';
import { KernelComparison } from '@/components/gpu/kernel-comparison';
import { Warnings } from '@/components/overview/overview-tab';
import { FilterChips, StateToggles } from '@/components/report/filter-bar';
import { PageBody, PageHead } from '@/components/report/page-head';
import { useFollowedState } from '@/components/report/report-state';
import { ShortcutSheet } from '@/components/report/shortcuts';
import type { Extensions } from '@/components/report/tabs';
import { ButtonLink, Card, Loaded } from '@/components/ui';
import type { Comparison } from '@/lib/views/compare/compare';
import { ChangeTable, SameSelfShares, StateChanges } from './changes';
import styles from './compare.module.css';
import { DiffFlame } from './diff-flame';
import { EventChangeTables } from './event-changes';
import { SideCard, SIDES, useSideValues, type Side } from './sides';

interface ComparePageProps {
  /** `apiBase` is the address of the comparison itself. */
  source: ReportSource;
  /** The API addresses of its two reports, or of its share link, which tell when names have changed. */
  follows: string[];
  /** The reports' ids; absent behind a share link. */
  reports?: Record<Side, string>;
  extensions?: Pick<Extensions, 'headerControls'>;
}

function swappedHref({ before, after }: Record<Side, string>, params: URLSearchParams): string {
  const swapped = [...params].map(([name, value]) => [
    name.replace(/^(before|after)\./, (side) => (side === 'before.' ? 'after.' : 'before.')),
    value,
  ]);
  return urlOf(`/compare/${after}/${before}`, new URLSearchParams(swapped));
}

function DiffFlameCard(): ReactNode {
  const params = useParams();
  const values = { ...useSideValues(), ...useFlameShape(), limit: 0 };
  const query = useZoomableQuery<Comparison>('', values, { zoom: params.get('zoom') }, ({ flame }) => flame.pruned);
  const whole = useReportQuery<Comparison>('', values).data;
  const inlined =
    params.has('inlined') || Boolean(whole?.flame.labels.some((label) => label.kind === 'function' && label.inlined));
  return (
    <Card
      flush
      title="Differential flame graph"
      description="a frame’s width is the mean of its two shares, so what vanished shows too"
    >
      <FlameToolbar has={{ threads: true, containers: false, inlined }} graphs={whole ? [whole.flame] : []} />
      <Loaded query={query} height={300}>
        {({ flame }) => <DiffFlame graph={flame} />}
      </Loaded>
    </Card>
  );
}

function Compare({ reports, extensions }: Pick<ComparePageProps, 'reports' | 'extensions'>): ReactNode {
  const params = useParams();
  const summary = useReportQuery<Comparison>('', { ...useSideValues(), nodes: 1, limit: 1 });
  const oneReport = reports !== undefined && reports.before === reports.after;
  return (
    <>
      <PageHead
        title={oneReport ? 'Two time ranges compared' : 'Comparison'}
        facts={[
          summary.data &&
            (oneReport ? summary.data.before.name : `${summary.data.before.name} against ${summary.data.after.name}`),
        ]}
        controls={
          <>
            <FilterChips />
            {/* A side that has no states refuses a filter by state, which must then be at hand to undo. */}
            {(summary.data ? !summary.data.kernels : summary.isError) && <StateToggles withIdle={false} />}
            {reports && (
              <ButtonLink icon={<ArrowLeftRight />} href={swappedHref(reports, params)}>
                Swap sides
              </ButtonLink>
            )}
            {extensions?.headerControls}
            <ShortcutSheet />
          </>
        }
      />
      <PageBody>
        <Loaded query={summary} height={300}>
          {(comparison) =>
            comparison.kernels ? (
              <KernelComparison />
            ) : (
              <div className="stack">
                <Warnings warnings={comparison.warnings} />
                <div className={styles.sides}>
                  {SIDES.map((side) => (
                    <SideCard key={side} side={side} comparison={comparison} reportId={reports?.[side]} />
                  ))}
                  <StateChanges states={comparison.states} />
                </div>
                <SameSelfShares comparison={comparison} />
                <ChangeTable reports={reports} />
                <DiffFlameCard />
                <EventChangeTables events={comparison.events} />
              </div>
            )
          }
        </Loaded>
      </PageBody>
    </>
  );
}

/** Two reports, or two time ranges of one, for a Shell of full width. */
export function ComparePage({ source, follows, ...rest }: ComparePageProps): ReactNode {
  useFollowedState(follows[0]);
  useFollowedState(follows.at(-1)!);
  return (
    <ReportSourceProvider key={source.apiBase} source={source}>
      <Compare {...rest} />
    </ReportSourceProvider>
  );
}
