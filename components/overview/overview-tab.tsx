'use client';

import { CircleSlash } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTabHref, useView, ViewLink } from '@/components/api';
import { NO_ROWS } from '@/components/cpu/cells';
import { FunctionTable } from '@/components/cpu/function-table';
import { CommandLink, filterBy, idColumn, splitColumns } from '@/components/cpu/group-columns';
import { DebuggerOverview } from '@/components/debugger/debugger-overview';
import { Findings } from '@/components/findings/findings';
import { GpuOverview } from '@/components/gpu/gpu-overview';
import { useAbout } from '@/components/report/about';
import { useFilter } from '@/components/report/filter';
import { Card, DataTable, Empty, Loaded, Notice } from '@/components/ui';
import { plural } from '@/lib/base/format';
import { isApartFromCpu } from '@/lib/profile/event-names';
import { showsIdle } from '@/lib/query/filter';
import { isProfile } from '@/lib/views/capabilities';
import type { CommandRow } from '@/lib/views/cpu/groups';
import type { Overview } from '@/lib/views/overview/overview';
import { CpuSplit } from './cpu-split';
import { HostFacts } from './host-facts';
import { Naming } from './naming';
import styles from './overview.module.css';
import { StateSplit } from './state-split';

const WARNINGS_IN_SIGHT = 2;

export function Warnings({ warnings }: { warnings: string[] }): ReactNode {
  if (warnings.length === 0) return null;
  const lines = warnings.map((warning, index) => <p key={index}>{warning}</p>);
  const folded = lines.length > WARNINGS_IN_SIGHT + 1 ? lines.splice(WARNINGS_IN_SIGHT) : [];
  return (
    <Notice tone="warning">
      <div className={styles.warnings}>
        {lines}
        {folded.length > 0 && (
          <details>
            <summary>{plural(folded.length, 'more warning')}</summary>
            {folded}
          </details>
        )}
      </div>
    </Notice>
  );
}

function Tops({ overview: { measure, topFunctions, topProcesses, has } }: { overview: Overview }): ReactNode {
  const tabHref = useTabHref();
  const withIdle = showsIdle(useFilter());
  return (
    <div className="stack">
      <Card flush title="Top functions" actions={<ViewLink href={tabHref('functions')}>All functions</ViewLink>}>
        <FunctionTable brief label="Top functions" rows={topFunctions} measure={measure} maxHeight="none" />
      </Card>
      {has.threads && (
        <Card flush title="Top processes" actions={<ViewLink href={tabHref('processes')}>All processes</ViewLink>}>
          <DataTable<CommandRow>
            label="Top processes"
            rows={topProcesses}
            rowKey={(row) => row.key}
            onRowClick={filterBy}
            maxHeight="none"
            empty={NO_ROWS}
            columns={[
              { id: 'name', header: 'Process', cell: (row) => <CommandLink row={row} /> },
              idColumn('pid', false),
              ...splitColumns(measure, topProcesses, withIdle, true),
            ]}
          />
        </Card>
      )}
    </div>
  );
}

function NoSamples(): ReactNode {
  const tabHref = useTabHref();
  const { has } = useAbout();
  return (
    <Card>
      <Empty
        title="This recording holds no samples"
        icon={<CircleSlash />}
        action={has.scheduler && <ViewLink href={tabHref('waiting')}>See what its threads waited for</ViewLink>}
      >
        Without them there is no state split, flame graph or table of functions.
      </Empty>
    </Card>
  );
}

export function OverviewTab({ extra }: { extra?: ReactNode }): ReactNode {
  const about = useAbout();
  const isEmpty = !about.has.samples && !about.has.gpu && !about.has.debugger;
  const sampled = { enabled: isProfile(about.has) };
  // A chart that filters must not be narrowed by its own choice. The quickest is asked first, and drawn meanwhile.
  const ofAllCpus = useView('cpuSplit', { cpu: null }, sampled);
  const ofAllStates = useView('stateSplit', { state: null }, sampled);
  const overview = useView('overview', {}, sampled);
  const warnings = <Warnings warnings={about.warnings} />;
  // What is wrong with the host comes before what is wrong with its trace, unless a part of that is missing.
  const warnsFirst = !about.has.scheduler || !!about.recording.losses;
  return (
    <>
      {warnsFirst && warnings}
      <div className={styles.columns}>
        <div className={styles.column}>
          <Findings quietIfNone={isEmpty} />
          {!warnsFirst && warnings}
          {isEmpty && <NoSamples />}
          {about.has.gpu && <GpuOverview />}
          {about.has.debugger && <DebuggerOverview />}
          {sampled.enabled && (
            <div className={styles.later}>
              <Loaded query={overview} height={400}>
                {(data) => <Tops overview={data} />}
              </Loaded>
            </div>
          )}
        </div>
        <div className={styles.column} aria-busy={ofAllStates.isFetching || ofAllCpus.isFetching}>
          {ofAllStates.data && <StateSplit split={ofAllStates.data} />}
          {overview.data && <Naming overview={overview.data} />}
          <div className={`stack ${styles.later}`}>
            {ofAllCpus.data && !isApartFromCpu(about.event) && <CpuSplit split={ofAllCpus.data} />}
            {extra}
            <HostFacts about={about} />
          </div>
        </div>
      </div>
    </>
  );
}
