'use client';

import { ListFilter } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { setParams, useParams, useView } from '@/components/api';
import { StateTimeline } from '@/components/charts/timeline';
import { Button, Chip, Notice, Select, StateLabel, Switch } from '@/components/ui';
import { plural } from '@/lib/base/format';
import { STATE_NAMES } from '@/lib/profile/profile';
import { showsIdle } from '@/lib/query/filter';
import { hasTimeline } from '@/lib/views/tracks/describe';
import { isUnavailable, useAbout } from './about';
import { clearFilter, NARROWING_PARAMETERS, toggled, useFilter } from './filter';
import { FilterDialog } from './filter-dialog';
import styles from './report.module.css';
import { useShortcuts } from './shortcuts';

const CHIP_NAMES = {
  cpu: 'CPU',
  pid: 'Process',
  tid: 'Thread',
  comm: 'Name',
  container: 'Container',
  object: 'Leaf in',
};

/** The parts of the filter that have no control of their own in sight. */
export function FilterChips({
  names = {},
  prefix = '',
}: {
  names?: Record<string, string | undefined>;
  prefix?: string;
}): ReactNode {
  const params = useParams();
  const [from, to] = [params.get(`${prefix}from`), params.get(`${prefix}to`)];
  return (
    <>
      {(from || to) && (
        <Chip name="Time" onRemove={() => setParams({ [`${prefix}from`]: null, [`${prefix}to`]: null })}>
          {`${from ?? 0} s to ${to ? `${to} s` : 'the end'}`}
        </Chip>
      )}
      {Object.entries(CHIP_NAMES).map(
        ([name, label]) =>
          params.get(prefix + name) && (
            <Chip key={name} name={label} onRemove={() => setParams({ [prefix + name]: null })}>
              {[names[name], params.getAll(prefix + name).join(', ')].filter(Boolean).join(' ')}
            </Chip>
          ),
      )}
    </>
  );
}

/** For a view of other events than samples: says so where a part of the filter does not apply. */
export function SampleFilterNotice(): ReactNode {
  const { states, objects } = useFilter();
  const parts = [states && 'state', objects && 'object'].filter(Boolean);
  if (parts.length === 0) return null;
  return (
    <Notice tone="neutral">
      The filter by {parts.join(' and ')} selects samples, so it does not narrow this view.
    </Notice>
  );
}

/** The legend of the states, and the way to filter by them. */
export function StateToggles({ withIdle = true }: { withIdle?: boolean }): ReactNode {
  const { states } = useFilter();
  return (
    <div role="group" aria-label="Filter by state" className={styles.states}>
      {STATE_NAMES.filter((state) => withIdle || state !== 'IDLE').map((state) => (
        <Button
          key={state}
          variant="ghost"
          size="small"
          title={`Only ${state}. Shift-click to add it.`}
          aria-pressed={states?.includes(state) ?? false}
          onClick={(event) => setParams({ state: toggled(states, state, event).join(',') })}
        >
          <StateLabel state={state} />
        </Button>
      ))}
    </div>
  );
}

function ReportTimeline(): ReactNode {
  const filter = useFilter();
  const { data, isFetching } = useView('timeline', { from: null, to: null, state: null, idle: null });
  return (
    <div className={styles.timelineSpace} aria-busy={isFetching}>
      {data && !isUnavailable(data) && (
        <StateTimeline
          label="Samples by state over time"
          timeline={data}
          states={filter.states}
          fitBusy={!showsIdle(filter)}
          selected={filter}
          onSelect={({ from, to }) => setParams({ from: from || null, to })}
        />
      )}
    </div>
  );
}

/** The name behind a filter's one process or thread id. */
function useNameOf(view: 'processes' | 'threads', parameter: 'pid' | 'tid', ids: number[] | null): string | undefined {
  const enabled = ids?.length === 1;
  const { data, isPlaceholderData } = useView(view, { [parameter]: ids, limit: 1 }, { enabled, filtered: false });
  return enabled && data && !isPlaceholderData && !isUnavailable(data) ? data.rows[0]?.name : undefined;
}

/** The timeline and the filter, above every view. */
export function FilterBar(): ReactNode {
  const { has, recording, events, event } = useAbout();
  const params = useParams();
  const filter = useFilter();
  const [editing, setEditing] = useState(false);
  const names = { pid: useNameOf('processes', 'pid', filter.pids), tid: useNameOf('threads', 'tid', filter.tids) };
  useShortcuts({ x: clearFilter });
  return (
    <section aria-label="Filter" className={styles.filterBar}>
      <div className="row">
        {has.states && <StateToggles />}
        <FilterChips names={names} />
        <Button variant="ghost" size="small" icon={<ListFilter />} onClick={() => setEditing(true)}>
          Filter…
        </Button>
        {NARROWING_PARAMETERS.some((name) => params.has(name)) && (
          <Button variant="ghost" size="small" onClick={clearFilter}>
            Clear
          </Button>
        )}
        <span className="spacer" />
        {!hasTimeline(has) && (
          <span className="muted">
            No timeline: this recording {recording.durationNs === 0 ? 'is of one instant' : 'has no times'}.
          </span>
        )}
        {events.length > 1 && (
          <Select
            aria-label="Event"
            value={filter.event ?? event}
            onChange={({ target }) => setParams({ event: target.value })}
          >
            {events.map(({ name, samples }) => (
              <option key={name} value={name}>
                {name} ({plural(samples, 'sample')})
              </option>
            ))}
          </Select>
        )}
        {has.states && (
          <Switch
            checked={!showsIdle(filter)}
            disabled={filter.states?.includes('IDLE')}
            title="Leave idle samples out, so that shares are of busy time"
            onChange={(hide) => setParams({ idle: !hide })}
          >
            Hide idle
          </Switch>
        )}
      </div>
      {has.times && has.samples && <ReportTimeline />}
      {editing && <FilterDialog title="Filter every view" has={has} onClose={() => setEditing(false)} />}
    </section>
  );
}
