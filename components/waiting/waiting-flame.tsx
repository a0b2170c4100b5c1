'use client';

import type { ReactNode } from 'react';
import { setParams, useParams, useReportQuery } from '@/components/api';
import { useFlameShape, useGraphExport, useZoomableQuery } from '@/components/flame/options';
import { ReportFlame } from '@/components/flame/report-flame';
import { FlameToolbar } from '@/components/flame/toolbar';
import { isUnavailable, NotRecorded, useAbout } from '@/components/report/about';
import { Card, Chip, Loaded, Segmented, Select } from '@/components/ui';
import type { FlameGraph } from '@/lib/views/flame/flame';
import type { Unavailable } from '@/lib/views/view';

const GRAPHS = {
  chains: {
    path: '/views/chainFlame',
    title: 'Wait chain flame graph',
    description: 'each sleeper’s stack continues into its waker’s',
    colourBy: 'what it ends in',
    maxHeight: 1200,
  },
  sleeps: {
    path: '/views/offCpuFlame',
    title: 'Off-CPU flame graph',
    description: 'where threads went to sleep, by time asleep',
    colourBy: 'kind of sleep',
    maxHeight: 520,
  },
};

function SleepControls(): ReactNode {
  const params = useParams();
  const syscall = params.get('syscall');
  return (
    <>
      {syscall && (
        <Chip name="System call" onRemove={() => setParams({ syscall: null, graph: 'sleeps' })}>
          {syscall}
        </Chip>
      )}
      <Select
        aria-label="Kind of sleep"
        value={params.get('sleep') ?? ''}
        onChange={({ target }) => setParams({ sleep: target.value, graph: 'sleeps' })}
      >
        <option value="">All sleep</option>
        <option value="ordinary">Ordinary sleep</option>
        <option value="uninterruptible">Uninterruptible sleep</option>
      </Select>
    </>
  );
}

function Graph({ kind }: { kind: keyof typeof GRAPHS }): ReactNode {
  const params = useParams();
  const { has } = useAbout();
  const { path, title, colourBy, maxHeight } = GRAPHS[kind];
  const own =
    kind === 'chains' ? { all: params.get('all') } : { sleep: params.get('sleep'), syscall: params.get('syscall') };
  const values = { ...useFlameShape(), ...own };
  const query = useZoomableQuery<FlameGraph | Unavailable>(
    path,
    values,
    { zoom: params.get('zoom') },
    (result) => !isUnavailable(result) && result.pruned,
  );
  const whole = useReportQuery<FlameGraph | Unavailable>(path, values).data;
  useGraphExport(title, { ...values, graph: kind }, query.isError);
  return (
    <>
      <FlameToolbar
        // Chains start at their threads already, and so have no grouping to choose.
        has={kind === 'chains' ? { ...has, threads: false } : has}
        graphs={whole && !isUnavailable(whole) ? [whole] : []}
        colourBy={colourBy}
      />
      <Loaded query={query} height={300}>
        {(result) =>
          isUnavailable(result) ? (
            <NotRecorded {...result} />
          ) : (
            <ReportFlame label={title} graph={result} maxHeight={maxHeight} />
          )
        }
      </Loaded>
    </>
  );
}

export function WaitingFlame(): ReactNode {
  const params = useParams();
  const kind = params.get('graph') === 'sleeps' || params.has('syscall') || params.has('sleep') ? 'sleeps' : 'chains';
  const controls = (
    <>
      {kind === 'sleeps' && <SleepControls />}
      <Segmented
        label="Stacks"
        value={kind}
        options={[
          { value: 'chains', label: 'Into the waker' },
          { value: 'sleeps', label: 'Sleepers only' },
        ]}
        onChange={(graph) =>
          setParams({ graph: graph === 'sleeps' && graph, syscall: null, sleep: null, zoom: null, subtree: null })
        }
      />
    </>
  );
  return (
    <Card flush title={GRAPHS[kind].title} description={GRAPHS[kind].description} actions={controls}>
      <Graph key={kind} kind={kind} />
    </Card>
  );
}
