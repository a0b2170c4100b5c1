'use client';

import { ArrowLeft, Crosshair, ScanSearch, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { go, setParams, useParams, useTabHref, ViewLink } from '@/components/api';
import { formatMeasured } from '@/components/charts/format';
import { StateTimeline } from '@/components/charts/timeline';
import { FunctionCode, useDisassembly } from '@/components/code/function-code';
import { useGraphExport, useZoomableQuery } from '@/components/flame/options';
import { ReportFlame } from '@/components/flame/report-flame';
import { isUnavailable } from '@/components/report/about';
import { CommentMark } from '@/components/report/annotations';
import { useFilter } from '@/components/report/filter';
import {
  Badge,
  Button,
  Card,
  CopyButton,
  describeStates,
  Empty,
  Loaded,
  MarkBadges,
  Notice,
  Stat,
  StateBar,
} from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import { markMeanings } from '@/lib/profile/marks';
import { REASON_MEANINGS } from '@/lib/profile/reasons';
import { placeOfCode } from '@/lib/profile/report';
import { isOneFunction } from '@/lib/query/keys';
import { whenMissing } from '@/lib/views/capabilities';
import type { FunctionDetail } from '@/lib/views/cpu/function-detail';
import type { Unavailable } from '@/lib/views/view';
import { FunctionThreads } from './function-tables';
import styles from './function.module.css';
import { RemedyText } from './unknown-reasons';

const SANDWICH_HEIGHT = 280;

/** Flame graphs and the function table may count inlined code for its caller or not, and so differ by these parts. */
function InlinedParts({ inlined: { self, total }, measure }: Pick<FunctionDetail, 'inlined' | 'measure'>): ReactNode {
  if (self + total === 0) return null;
  const share = (value: number): string => formatPercent(value, measure.total, 2);
  return (
    <p className="muted">
      {self > 0 && `Self holds ${share(self)} in functions that were inlined into this one. `}
      {total > 0 && `Total holds ${share(total)} where this one was inlined into others.`}
    </p>
  );
}

function Summary({ detail }: { detail: FunctionDetail }): ReactNode {
  const { function: info, measure, self, total, states, inlined } = detail;
  const tabHref = useTabHref();
  const stat = (label: string, value: number): ReactNode => (
    <Stat label={label} value={formatPercent(value, measure.total, 2)} detail={formatMeasured(value, measure.unit)} />
  );
  return (
    <Card>
      <div className="stack">
        <div className={styles.summary}>
          <div className={styles.identity}>
            <h2 className="mono">{info.code ? `${info.name} ${placeOfCode(info.object, info.code)}` : info.name}</h2>
            <div className="row muted">
              <Badge>{info.space}</Badge>
              <MarkBadges marks={info} />
              {info.object}
              {info.mangledName && <code title="The mangled name">{info.mangledName}</code>}
            </div>
            <div className="row">
              <Button size="small" icon={<ArrowLeft />} onClick={() => go(tabHref('functions'))}>
                All functions
              </Button>
              <Button size="small" icon={<Crosshair />} onClick={() => go(tabHref('flame', { focus: info.key }))}>
                Focus the flame graph
              </Button>
              {info.frame >= 0 && (
                <Button
                  size="small"
                  icon={<ScanSearch />}
                  onClick={() => go(tabHref('resolution', { frame: info.frame }))}
                >
                  Inspect address
                </Button>
              )}
              <CopyButton size="small" variant="ghost" text={info.name} label="Copy the name" />
              <CommentMark target={info} offer />
            </div>
          </div>
          <div className={styles.figures}>
            {stat('Self', self)}
            {stat('Total', total)}
            <div className={styles.states}>
              <StateBar states={states} />
              {describeStates(states)}
            </div>
          </div>
        </div>
        <InlinedParts {...{ inlined, measure }} />
        {markMeanings(info).map((meaning) => (
          <Notice key={meaning} tone="warning">
            {meaning}
          </Notice>
        ))}
        {info.unknown && (
          <Notice
            tone="warning"
            title={
              info.reason
                ? `${REASON_MEANINGS[info.reason]} (${info.reason})`
                : 'These frames have no name, for several reasons'
            }
            action={<ViewLink href={tabHref('resolution', { reason: info.reason })}>Resolution</ViewLink>}
          >
            <div className="stack">{info.remedy && <RemedyText remedy={info.remedy} />}</div>
          </Notice>
        )}
      </div>
    </Card>
  );
}

function Detail({ detail }: { detail: FunctionDetail }): ReactNode {
  const filter = useFilter();
  const info = detail.function;
  const zoom = useParams().get('calleesZoom');
  useGraphExport('Callees', { focus: info.key, zoom, layout: 'icicle', heavy: true }, false);
  return (
    <div className="stack">
      <Summary detail={detail} />
      {isOneFunction(info.key) && <FunctionCode key={info.key} detail={detail} />}
      <div className={styles.columns}>
        <div className="stack">
          <Card flush title="Callers" description="each frame was called by those above it">
            <ReportFlame
              label="Callers"
              graph={detail.callers}
              zoomParam="callersZoom"
              half="callers"
              maxHeight={SANDWICH_HEIGHT}
            />
          </Card>
          <Card flush title="Callees" description="each frame called those below it">
            <ReportFlame
              label="Callees"
              graph={detail.callees}
              zoomParam="calleesZoom"
              half="callees"
              maxHeight={SANDWICH_HEIGHT}
            />
          </Card>
        </div>
        <div className="stack">
          <Card title="Over time" description="samples with it in their stack">
            {detail.timeline ? (
              <StateTimeline
                label="The function’s samples over time"
                timeline={detail.timeline}
                selected={filter}
                onSelect={({ from, to }) => setParams({ from: from || null, to })}
              />
            ) : (
              <p className="muted">{whenMissing('times')}</p>
            )}
          </Card>
          <FunctionThreads detail={detail} />
        </div>
      </div>
    </div>
  );
}

export function FunctionTab(): ReactNode {
  const params = useParams();
  const tabHref = useTabHref();
  const query = useZoomableQuery<FunctionDetail | Unavailable>(
    '/views/function',
    { function: params.get('function') },
    { callersZoom: params.get('callersZoom'), calleesZoom: params.get('calleesZoom') },
    (result) => !isUnavailable(result) && (result.callers.pruned || result.callees.pruned),
  );
  useDisassembly(params.get('function'));
  return (
    <Loaded query={query} height={400}>
      {(result) =>
        isUnavailable(result) ? (
          <Card>
            <Empty
              title="No such function here"
              icon={<SearchX />}
              action={<ViewLink href={tabHref('functions')}>All functions</ViewLink>}
            >
              {result.unavailable}
            </Empty>
          </Card>
        ) : (
          <Detail detail={result} />
        )
      }
    </Loaded>
  );
}
