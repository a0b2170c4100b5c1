'use client';

import { ChevronLeft, ChevronRight, Focus, Link2, MessageSquarePlus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useParams, useTabHref, ViewLink } from '@/components/api';
import { useAnnotations } from '@/components/report/annotations';
import { Button, CopyButton, Facts, FunctionName } from '@/components/ui';
import { formatDuration } from '@/lib/base/format';
import { secondsText, TONE_NAMES, type Span } from '@/lib/views/tracks/describe';
import type { SlicePlace } from '@/lib/views/tracks/find-slice';
import type { SelectedSlice, ShownSlice, TrackSelection } from '@/lib/views/tracks/selection';
import { select } from './address';
import { formatMomentNs } from './paint';
import { SliceName } from './pointing';
import { lengthOf, showing } from './time-window';
import { ChartToggle, trackTitle } from './track-names';
import styles from './tracks.module.css';
import { WakeupList } from './wakeup-list';

function Stack({ stack }: { stack: NonNullable<SelectedSlice['stack']> }): ReactNode {
  const tabHref = useTabHref();
  return (
    <div>
      <h4>{stack.title}</h4>
      <ol aria-label="Stack" className={styles.stack}>
        {stack.frames.map((func, depth) => (
          <li key={depth} data-space={func.space}>
            <ViewLink
              className="quiet"
              href={tabHref('resolution', { frame: func.frame })}
              title={func.unknown ? 'Why it has no name' : 'Inspect this address'}
            >
              <FunctionName of={func} />
            </ViewLink>
          </li>
        ))}
      </ol>
    </div>
  );
}

/** The arrows follow only the last wakeups. The Waiting tab splits all of the time. */
function WhyLink({ slice: { chain, startNs, endNs, label } }: { slice: SelectedSlice }): ReactNode {
  const tabHref = useTabHref();
  const { tid } = chain!.wakeups[0].sleeper;
  if (label.tone === 'running' || typeof tid !== 'number') return null;
  const onlyThisThread = { tid, pid: null, comm: null, container: null, cpu: null };
  return (
    <ViewLink href={tabHref('waiting', { ...onlyThisThread, from: secondsText(startNs), to: secondsText(endNs) })}>
      See what all of this time went to
    </ViewLink>
  );
}

function SliceDetails({ slice, goTo }: { slice: SelectedSlice; goTo: (place: SlicePlace) => void }): ReactNode {
  const link = (other: ShownSlice): ReactNode => (
    <button type="button" className={styles.link} onClick={() => goTo(other)}>
      {other.track !== slice.track && !other.label.thread && `${other.trackName}: `}
      <SliceName label={other.label} />
      {lengthOf(other) > 0 && <span className="muted numeric">{formatDuration(lengthOf(other))}</span>}
    </button>
  );
  const kind = TONE_NAMES[slice.label.tone];
  return (
    <>
      <Facts
        facts={[
          ['Kind', kind !== slice.label.name && kind],
          [lengthOf(slice) > 0 ? 'From' : 'At', formatMomentNs(slice.startNs, 1000)],
          ['For', lengthOf(slice) > 0 && formatDuration(lengthOf(slice))],
          ...slice.facts,
        ]}
      />
      {slice.note && <p className="muted">{slice.note}</p>}
      {slice.related.map((other) => (
        <div key={other.role}>
          <h4>{other.role}</h4>
          {link(other)}
        </div>
      ))}
      {slice.chain && <WakeupList slice={slice} goTo={goTo} />}
      {slice.chain && <WhyLink slice={slice} />}
      {slice.stack && <Stack stack={slice.stack} />}
    </>
  );
}

interface SelectionPanelProps {
  selection: TrackSelection;
  window: Span;
  onFocus: () => void;
}

export function SelectionPanel({ selection: { track, slice }, window, onFocus }: SelectionPanelProps): ReactNode {
  const { canComment, openForView } = useAnnotations();
  const params = useParams();
  const goTo = (place: SlicePlace): void => select(place, showing(window, place.atNs));
  const step = (label: string, icon: ReactNode, place: SlicePlace | null | undefined): ReactNode => (
    <Button variant="ghost" size="small" icon={icon} label={label} disabled={!place} onClick={() => goTo(place!)} />
  );
  if (!track) return null;
  return (
    <>
      <div className={styles.panelHead}>
        <span className="muted truncate">{trackTitle(track)}</span>
        <span className="spacer" />
        {step('Previous slice', <ChevronLeft />, slice?.previous)}
        {step('Next slice', <ChevronRight />, slice?.next)}
        <Button
          variant="ghost"
          size="small"
          icon={<Focus />}
          label="Zoom to the selection"
          disabled={!slice}
          onClick={onFocus}
        />
        <CopyButton
          variant="ghost"
          size="small"
          icon={<Link2 />}
          label="Copy a link to the selection"
          text={location.href}
        />
        <Button
          variant="ghost"
          size="small"
          icon={<X />}
          label="Clear the selection"
          onClick={() => select(null, window)}
        />
      </div>
      <h3 aria-live="polite">
        {slice ? <SliceName label={slice.label} /> : params.has('at') ? 'Nothing is recorded' : track.name}
      </h3>
      <div className="row">
        <ChartToggle track={track} isOpen={params.get('chart') === track.id}>
          Flame chart
        </ChartToggle>
        {canComment && (
          <Button size="small" icon={<MessageSquarePlus />} onClick={openForView}>
            Comment on this
          </Button>
        )}
      </div>
      {slice ? (
        <SliceDetails slice={slice} goTo={goTo} />
      ) : (
        <p className="muted">
          {params.has('at')
            ? `The trace says nothing of this track at ${params.get('at')} s.`
            : 'Click one of its slices.'}
        </p>
      )}
    </>
  );
}
