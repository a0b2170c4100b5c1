import { Pin } from 'lucide-react';
import type { ReactNode } from 'react';
import { setParams, useParams } from '@/components/api';
import { Button, MarkBadges } from '@/components/ui';
import { formatDuration } from '@/lib/base/format';
import type { SlicePlace } from '@/lib/views/tracks/find-slice';
import type { SelectedSlice, Wakeup } from '@/lib/views/tracks/selection';
import type { ListedTrack } from '@/lib/views/tracks/track-list';
import { trackTitle } from './track-names';
import styles from './tracks.module.css';

/** Each once, in the chain's order. */
export function tracksOfChain(slice: SelectedSlice | null): ListedTrack[] {
  const tracks = slice?.chain?.wakeups.flatMap(({ sleeper, source }) => (source ? [sleeper, source.track] : sleeper));
  return [...new Map(tracks?.map((track) => [track.id, track])).values()];
}

type GoTo = (place: SlicePlace) => void;

function Link({ wakeup, goTo }: { wakeup: Wakeup; goTo: GoTo }): ReactNode {
  const { sleeper, sleptNs, wokenNs, call, by, source } = wakeup;
  return (
    <li>
      {source ? (
        <button type="button" className={styles.link} onClick={() => goTo(source.slice)}>
          {source.track.kind === 'thread' ? trackTitle(source.track) : by}
        </button>
      ) : (
        by
      )}
      <div>
        {source ? `woke ${trackTitle(sleeper)} from` : `${trackTitle(sleeper)} had`} a sleep of{' '}
        {formatDuration(wokenNs - sleptNs)}
        {call && ` in ${call.name} ${call.resource?.name ?? ''}`}{' '}
        {call?.resource && <MarkBadges marks={call.resource} />}
      </div>
    </li>
  );
}

/** Who woke the thread, who had woken that one, and so on. The overlay draws an arrow for each. */
export function WakeupList({ slice, goTo }: { slice: SelectedSlice; goTo: GoTo }): ReactNode {
  const { title, wakeups } = slice.chain!;
  const pins = useParams().getAll('pin');
  const ids = tracksOfChain(slice).map(({ id }) => id);
  const arePinned = ids.every((id) => pins.includes(id));
  const otherPins = pins.filter((id) => !ids.includes(id));
  return (
    <div>
      <div className={styles.chainHead}>
        <h4>{title}</h4>
        <Button
          variant="ghost"
          size="small"
          icon={<Pin />}
          aria-pressed={arePinned}
          onClick={() => setParams({ pin: arePinned ? otherPins : [...otherPins, ...ids] })}
        >
          Pin these tracks
        </Button>
      </div>
      <ol aria-label="Wakeups" className={styles.chain}>
        {wakeups.map((wakeup, link) => (
          <Link key={link} {...{ wakeup, goTo }} />
        ))}
      </ol>
    </div>
  );
}
