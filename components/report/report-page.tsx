'use client';

import { CircleSlash } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  go,
  ReportSourceProvider,
  setParams,
  useParams,
  useReportSource,
  useSegmentAfter,
  useTabHref,
  useView,
  type ReportSource,
} from '@/components/api';
import { DropToAttach } from '@/components/resolution/drop-to-attach';
import { Button, Card, Empty, Failed, Loading, Tabs } from '@/components/ui';
import type { ViewResult } from '@/lib/views/views';
import { AboutContext } from './about';
import { FilterBar } from './filter-bar';
import { ReportHeader } from './header';
import { JobStatus, ReanalysisNotice } from './job-status';
import { MissingRecords } from './missing-records';
import { PageBody } from './page-head';
import { hasData, useReportState, type ShownState } from './report-state';
import { useShortcuts } from './shortcuts';
import { tabsOf, type Extensions } from './tabs';

/** A search for a function means the same in these tabs, so it goes along from one to the other. */
const TABS_THAT_SHARE_SEARCH = ['flame', 'functions'];

interface ReportFrameProps {
  state: ShownState;
  about: ViewResult<'about'> | undefined;
  extensions: Extensions;
  /** Stands in for the tabs until there is `about`. */
  children: ReactNode;
}

/** One frame for the report before and after it is ready, so that a dialog opened from the header stays open. */
function ReportFrame({ state, about, extensions, children }: ReportFrameProps): ReactNode {
  const { pageBase, reportId, readOnly } = useReportSource();
  const params = useParams();
  const tabHref = useTabHref();
  const currentId = useSegmentAfter(pageBase) || 'overview';
  const tabs = about ? tabsOf(about.tabs, reportId !== null, extensions) : [];
  const current = tabs.find((tab) => tab.id === currentId);
  const links = tabs
    .filter((tab) => !tab.under)
    .map((tab) => {
      const keepsSearch = [tab.id, currentId].every((id) => TABS_THAT_SHARE_SEARCH.includes(id));
      return {
        ...tab,
        href: tabHref(tab.id, keepsSearch ? { search: params.get('search'), regex: params.get('regex') } : {}),
      };
    });
  useShortcuts(Object.fromEntries(links.map(({ href }, index) => [index + 1, () => go(href)])));

  return (
    <AboutContext value={about ?? null}>
      <ReportHeader
        state={state}
        about={about}
        controls={extensions.headerControls}
        tabs={about && <Tabs label="Views of the report" tabs={links} current={current?.under ?? currentId} samePage />}
      />
      <PageBody>
        {(!about || currentId === 'overview') && extensions.remarks}
        {about && reportId && !readOnly && <DropToAttach />}
        {about ? <ReanalysisNotice state={state} /> : children}
        {current?.filtered && <FilterBar />}
        {current?.filtered && <MissingRecords tab={current.id} />}
        {current?.content}
        {about && !current && (
          <Card>
            <Empty
              title="This report has no such view"
              icon={<CircleSlash />}
              action={<Button onClick={() => go(tabHref('overview'))}>Go to the overview</Button>}
            >
              The recording does not hold what that view needs, or the address is mistyped.
            </Empty>
          </Card>
        )}
      </PageBody>
    </AboutContext>
  );
}

function Report({ extensions }: { extensions: Extensions }): ReactNode {
  const query = useReportState();
  const state = query.data;
  const event = useParams().get('event');
  const about = useView('about', { event }, { filtered: false, enabled: state !== undefined && hasData(state) });
  if (!state) {
    return (
      <PageBody>
        <h1 className="visually-hidden">Report</h1>
        {query.error ? (
          <Failed title="This report cannot be opened" error={query.error} onRetry={query.refetch} />
        ) : (
          <Loading height={300} />
        )}
      </PageBody>
    );
  }
  const retry = event ? () => setParams({ event: null }) : about.refetch;
  return (
    <ReportFrame state={state} about={about.data} extensions={extensions}>
      {!hasData(state) ? (
        <JobStatus state={state} />
      ) : about.error ? (
        <Failed error={about.error} onRetry={retry} />
      ) : (
        <Loading height={300} />
      )}
    </ReportFrame>
  );
}

/** A whole report, for a Shell of full width. The tab is the path's segment after `source.pageBase`. */
export function ReportPage({ source, extensions = {} }: { source: ReportSource; extensions?: Extensions }): ReactNode {
  return (
    <ReportSourceProvider key={source.apiBase} source={source}>
      <Report extensions={extensions} />
    </ReportSourceProvider>
  );
}
