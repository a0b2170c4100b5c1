import { ChevronDown, ChevronRight, Flame, Pin } from 'lucide-react';
import type { ReactNode } from 'react';
import { setParams } from '@/components/api';
import { Button, classes } from '@/components/ui';
import type { ListedTrack } from '@/lib/views/tracks/track-list';
import { toggleIn } from './address';
import type { HeadingRow, Row, TrackRow } from './rows';
import styles from './tracks.module.css';

/** "checkoutd 317", or "CPU 3". */
export function trackTitle({ name, tid }: Pick<ListedTrack, 'name' | 'tid'>): string {
  return typeof tid === 'number' ? `${name} ${tid}` : name;
}

export function ChartToggle({
  track,
  isOpen,
  children,
}: {
  track: ListedTrack;
  isOpen: boolean;
  children?: ReactNode;
}): ReactNode {
  return (
    track.kind === 'thread' && (
      <Button
        variant={children ? 'default' : 'ghost'}
        size="small"
        icon={<Flame />}
        label={children ? undefined : `Flame chart of ${trackTitle(track)}`}
        aria-pressed={isOpen}
        onClick={() => setParams({ chart: isOpen ? null : track.id })}
      >
        {children}
      </Button>
    )
  );
}

function Heading({ row: { group, isFolded } }: { row: HeadingRow }): ReactNode {
  return (
    <button
      type="button"
      className={styles.heading}
      aria-expanded={!isFolded}
      onClick={() => toggleIn('fold', group.id)}
    >
      {isFolded ? <ChevronRight /> : <ChevronDown />}
      <strong className="truncate" title={group.name}>
        {group.name}
      </strong>{' '}
      <span className="muted numeric">{group.pid === undefined ? `(${group.tracks.length})` : group.pid}</span>
    </button>
  );
}

function TrackName({ row: { track, lanes, isPinned, isMember } }: { row: TrackRow }): ReactNode {
  return (
    <div className={classes(styles.trackName, isMember && styles.member)}>
      <span className="truncate" title={track.name}>
        {track.name}
      </span>{' '}
      <span className="muted numeric">{track.tid}</span>
      <span className="spacer" />
      <ChartToggle track={track} isOpen={lanes.some(({ name }) => name === 'chart')} />
      <Button
        variant="ghost"
        size="small"
        icon={<Pin />}
        label={`Pin ${trackTitle(track)}`}
        aria-pressed={isPinned}
        onClick={() => toggleIn('pin', track.id)}
      />
    </div>
  );
}

/** The column to the left of the canvas, for the rows in sight. */
export function TrackNames({ rows, selected }: { rows: Row[]; selected: string | undefined }): ReactNode {
  return (
    <ul aria-label="Tracks" className={styles.names}>
      {rows
        .toSorted((a, b) => Number(b.isFixed) - Number(a.isFixed))
        .map((row) => (
          <li
            key={row.key}
            className={classes(row.isFixed && styles.fixed)}
            aria-current={row.key === selected || undefined}
            style={{ top: row.top, height: row.height }}
          >
            {row.kind === 'heading' ? <Heading row={row} /> : <TrackName row={row} />}
          </li>
        ))}
    </ul>
  );
}
