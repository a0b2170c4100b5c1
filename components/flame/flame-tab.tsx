'use client';

import type { ReactNode } from 'react';
import { useParams, useReportQuery } from '@/components/api';
import { formatMeasured } from '@/components/charts/format';
import { useAbout } from '@/components/report/about';
import { Card, Empty, Loaded, StateLabel } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import { STATE_NAMES } from '@/lib/profile/profile';
import type { FlameGraph } from '@/lib/views/flame/flame';
import type { ViewResult } from '@/lib/views/views';
import styles from './flame.module.css';
import { ROOT } from './layout';
import { useFlameShape, useGraphExport, useRoomBelow, useZoomableQuery } from './options';
import { ReportFlame } from './report-flame';
import { FlameToolbar } from './toolbar';

const PAGE_CHROME_HEIGHT = 452;

function StateFlame({ state, graph: whole }: ViewResult<'flameByState'>['graphs'][number]): ReactNode {
  const values = useFlameShape();
  const zoomParam = `zoom.${state}`;
  const zoom = useParams().get(zoomParam);
  const enabled = whole.pruned && zoom !== null;
  const part = useReportQuery<ViewResult<'flameByState'>>('/views/flameByState', { ...values, zoom }, { enabled });
  const zoomed = enabled && !part.isPlaceholderData && part.data?.graphs.find((other) => other.state === state);
  const total = whole.nodes.total[ROOT];
  return (
    <div className={styles.stateGraph}>
      <h3>
        <StateLabel state={state} /> {formatPercent(total, whole.measure.total)}
        <span className="muted">{formatMeasured(total, whole.measure.unit)}</span>
      </h3>
      <ReportFlame
        label={`Flame graph of ${state}`}
        graph={zoomed ? zoomed.graph : whole}
        maxHeight={360}
        zoomParam={zoomParam}
      />
    </div>
  );
}

function SplitGraphs({ graphs }: ViewResult<'flameByState'>): ReactNode {
  if (graphs.length === 0) return <Empty title="No stacks to draw">Nothing is left under this filter.</Empty>;
  return graphs.map((entry) => <StateFlame key={entry.state} {...entry} />);
}

export function FlameTab(): ReactNode {
  const { has } = useAbout();
  const params = useParams();
  const values = useFlameShape();
  const split = has.states && params.get('split') === '1';
  const path = split ? '/views/flameByState' : '/views/flame';
  const query = useZoomableQuery<FlameGraph | ViewResult<'flameByState'>>(
    path,
    values,
    { zoom: params.get('zoom') },
    (result) => 'pruned' in result && result.pruned,
  );
  const whole = useReportQuery<FlameGraph | ViewResult<'flameByState'>>(path, values).data;
  const stateZooms = Object.fromEntries(STATE_NAMES.map((state) => [`zoom.${state}`, params.get(`zoom.${state}`)]));
  useGraphExport('Flame graph', { ...values, ...(split && { split, ...stateZooms }) }, query.isError);
  const maxHeight = useRoomBelow(PAGE_CHROME_HEIGHT);
  const graphs = !whole ? [] : 'graphs' in whole ? whole.graphs.map(({ graph }) => graph) : [whole];
  return (
    <Card flush>
      <FlameToolbar has={has} graphs={graphs} colourBy="state" canSplit={has.states} />
      <Loaded query={query} height={maxHeight}>
        {(result) =>
          'graphs' in result ? (
            <SplitGraphs {...result} />
          ) : (
            <ReportFlame label="Flame graph" graph={result} maxHeight={maxHeight} />
          )
        }
      </Loaded>
    </Card>
  );
}
