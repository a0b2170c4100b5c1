'use client';

import { Download, Maximize2, SearchX, ZoomIn, ZoomOut } from 'lucide-react';
import { useEffect, useEffectEvent, useState, type ReactNode } from 'react';
import { setParams, useParams, useReportUrl, useView } from '@/components/api';
import { Legend } from '@/components/charts/legend';
import { isUnavailable, NotRecorded, useAbout } from '@/components/report/about';
import { useShortcuts } from '@/components/report/shortcuts';
import { UrlSearch } from '@/components/report/url-search';
import { Button, ButtonLink, Card, Empty, Loaded, Loading, Toolbar } from '@/components/ui';
import { plural } from '@/lib/base/format';
import { TONE_NAMES, type Span, type ToneName } from '@/lib/views/tracks/describe';
import type { TrackList } from '@/lib/views/tracks/track-list';
import { select } from './address';
import { swatchOf } from './colours';
import { SelectionPanel } from './selection-panel';
import { keptWithin, useTimeWindow, windowParameters, zoomed } from './time-window';
import { TrackView, ZOOM_STEP } from './track-view';
import styles from './tracks.module.css';

function TrackLegend(): ReactNode {
  const { has } = useAbout();
  const entries: [isShown: boolean, tones: ToneName[]][] = [
    [has.scheduler, ['running', 'queued', 'asleep', 'uninterruptible', 'lost']],
    [has.syscalls, ['call', 'failed']],
    [has.times, has.states ? ['USER', 'SYS', 'INTR'] : ['USER']],
    [has.interrupts, ['hard', 'soft']],
    [has.requests, ['read', 'write']],
  ];
  const tones = entries.flatMap(([isShown, some]) => (isShown ? some : []));
  return (
    <div className={styles.foot}>
      <Legend entries={tones.map((tone) => ({ label: TONE_NAMES[tone], ...swatchOf({ tone }) }))} />
      {!has.scheduler && (
        <p className="muted">
          This input has no switches or wakeups, so it does not show what threads waited for. Point at a thread’s name
          for its flame chart.
        </p>
      )}
    </div>
  );
}

function Timeline({ list, error }: { list: TrackList; error: Error | null }): ReactNode {
  const params = useParams();
  const asked = Object.fromEntries(['track', 'at', 'lane', 'within'].map((name) => [name, params.get(name)]));
  const isSelecting = asked.track !== null;
  const query = useView('slice', asked, { enabled: isSelecting });
  const selection = isSelecting ? query.data : undefined;
  const focus = selection?.focus;

  // A link may lead to a moment outside the filter's time.
  const bounds: Span = { startNs: list.startNs, endNs: list.endNs };
  const linked = selection?.slice;
  if (linked && linked.endNs < bounds.startNs) bounds.startNs = Math.max(0, focus!.startNs);
  if (linked && linked.startNs > bounds.endNs) bounds.endNs = focus!.endNs;
  const [window, move] = useTimeWindow(bounds);

  const isArriving = isSelecting && asked.at !== null && !params.has('start') && !params.has('end') && !query.error;
  const arrive = useEffectEvent(() => setParams(windowParameters(keptWithin(focus!, bounds)), { replace: true }));
  const hasArrived = isArriving && !!focus && !query.isPlaceholderData;
  useEffect(() => {
    if (hasArrived) arrive();
  }, [hasArrived]);

  const showWhole = (): void => move(() => bounds);
  const showSelection = (): void => move((now) => focus ?? now);
  useShortcuts({ 0: showWhole, f: showSelection, Escape: () => isSelecting && select(null, window) });
  const zoomBy = (factor: number) => () => move((now) => zoomed(now, factor, 0.5));
  const threadCount = list.groups.reduce(
    (sum, { tracks }) => sum + tracks.filter(({ kind }) => kind === 'thread').length,
    0,
  );
  const { start: from, end: to } = windowParameters(window);
  const exportUrl = useReportUrl('/export', { format: 'trace-event', from, to });
  const isEmpty = list.groups.length + list.kept.length === 0 && !isSelecting;

  return (
    <>
      <Toolbar>
        <Button variant="ghost" icon={<ZoomIn />} label="Zoom in" onClick={zoomBy(1 / ZOOM_STEP)} />
        <Button variant="ghost" icon={<ZoomOut />} label="Zoom out" onClick={zoomBy(ZOOM_STEP)} />
        <Button variant="ghost" icon={<Maximize2 />} label="Show the whole time" onClick={showWhole} />
        <ButtonLink
          variant="ghost"
          icon={<Download />}
          label="Export the time in view for Perfetto"
          href={exportUrl}
          download
        />
        <span className={styles.hint}>
          <kbd>Ctrl</kbd> + wheel or <kbd>w</kbd> <kbd>s</kbd> to zoom, drag or <kbd>a</kbd> <kbd>d</kbd> to pan
        </span>
        <span className="spacer" />
        <UrlSearch label="Search tracks">
          {error?.message ?? plural(threadCount, 'thread')}
          {list.omitted > 0 && `; search to find ${plural(list.omitted, 'quieter one')}`}
        </UrlSearch>
      </Toolbar>
      <div className={styles.body}>
        {isEmpty ? (
          <Empty title="No track matches" icon={<SearchX />}>
            Search by the name or id of a thread or process, or widen the filter.
          </Empty>
        ) : isArriving ? (
          <Loading height={420} />
        ) : (
          <TrackView {...{ list, selection, window, move }} />
        )}
        {isSelecting && (
          <section aria-label="Selection" className={styles.panel} aria-busy={query.isFetching} tabIndex={0}>
            {query.error ? (
              <Empty
                title="This cannot be selected"
                icon={<SearchX />}
                action={<Button onClick={() => select(null, window)}>Clear the selection</Button>}
              >
                {query.error.message}
              </Empty>
            ) : (
              selection && <SelectionPanel selection={selection} window={window} onFocus={showSelection} />
            )}
          </section>
        )}
      </div>
      <TrackLegend />
    </>
  );
}

export function TracksTab(): ReactNode {
  const params = useParams();
  const keep = [...params.getAll('pin'), ...params.getAll('chart')];
  const query = useView('tracks', { search: params.get('search'), regex: params.get('regex'), keep });
  // The last list stays while a pattern is only half typed, and with it the search field.
  const [list, setList] = useState(query.data);
  if (query.data && query.data !== list) setList(query.data);
  const patternError = list && params.has('regex') ? query.error : null;
  return (
    <Card flush aria-label="Timeline">
      <Loaded query={patternError ? { ...query, error: null, data: list } : query} height={420}>
        {(data) => (isUnavailable(data) ? <NotRecorded {...data} /> : <Timeline list={data} error={patternError} />)}
      </Loaded>
    </Card>
  );
}
