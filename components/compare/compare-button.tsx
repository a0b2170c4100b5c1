'use client';

import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { GitCompareArrows } from 'lucide-react';
import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import { api, urlOf, useFilterQuery, useView, withQuery } from '@/components/api';
import { roundSeconds } from '@/components/charts/format';
import { useFilter } from '@/components/report/filter';
import { Button, ButtonLink, Dialog, Loaded, SearchField, Segmented, StateBar } from '@/components/ui';
import { NAMELESS } from '@/lib/query/filter';
import type { InboxPage } from '@/lib/team/inbox';
import type { About } from '@/lib/views/overview/about';
import styles from './compare.module.css';

interface CompareProps {
  reportId: string;
  about: About;
}

/** The selected time against what came before it (or after it); without a selection, the two halves. */
function useRangesHref({ reportId, about }: CompareProps): string {
  const { from, to } = useFilter();
  const duration = (about.recording.durationNs ?? 0) / 1e9;
  const split = from || to || roundSeconds(duration / 2, duration / 100);
  const ranges = { from: null, to: null, 'before.to': split, 'after.from': split, 'after.to': from ? to : null };
  return urlOf(`/compare/${reportId}/${reportId}`, withQuery(useFilterQuery(), ranges));
}

/** These mean nothing, or something else, in another recording. */
const OWN_PARAMETERS = ['pid', 'tid', 'from', 'to', 'event', 'container'];

/**
 * The filter, for a comparison with this report on `side`. The other side gets the names of any processes or threads.
 * Null until those are known.
 */
function useCarriedFilter(side: string): URLSearchParams | null {
  const query = new URLSearchParams(useFilterQuery());
  const { pids, tids, comms } = useFilter();
  const needsNames = !comms && (pids ?? tids) !== null;
  const { data: tasks, isLoading } = useView(tids ? 'threads' : 'commands', {}, { enabled: needsNames });
  if (isLoading) return null;
  const names = needsNames && tasks && 'rows' in tasks ? [...new Set(tasks.rows.map(({ name }) => name))] : [];
  const own = OWN_PARAMETERS.flatMap((name) => [
    [name, null],
    [`${side}.${name}`, query.getAll(name)],
  ]);
  return withQuery(query, { ...Object.fromEntries(own), comm: comms ?? names.filter((name) => name !== NAMELESS) });
}

function CompareDialog({ onClose, ...props }: CompareProps & { onClose: () => void }): ReactNode {
  const { reportId, about } = props;
  const [search, setSearch] = useState('');
  const [side, setSide] = useState<'before' | 'after'>('before');
  const rangesHref = useRangesHref(props);
  const filter = useCarriedFilter(side);
  const url = urlOf('/api/v1/reports', { q: search });
  const reports = useQuery({
    queryKey: ['/api/v1/reports', url, 'to compare'],
    queryFn: ({ signal }) => api<InboxPage>(url, { signal }),
    select: (page) => page.reports.filter((report) => report.id !== reportId && report.status === 'ready'),
    placeholderData: keepPreviousData,
  });
  const ranges = about.has.times && about.has.samples && (
    <ButtonLink href={rangesHref}>Compare two time ranges of this report</ButtonLink>
  );
  return (
    <Dialog title="Compare with another report" width={620} onClose={onClose} footer={ranges}>
      <div className="row">
        <SearchField label="Search reports" value={search} onChange={setSearch} />
        <span className="spacer" />
        <span className="muted">This report is</span>
        <Segmented
          label="This report is"
          value={side}
          onChange={setSide}
          options={[
            { value: 'before', label: 'Before' },
            { value: 'after', label: 'After' },
          ]}
        />
      </div>
      <Loaded query={reports} height={120}>
        {(others) =>
          filter && (
            <div className={styles.choices}>
              {others.map(({ id, title, host, createdAt, states }) => (
                <Link
                  key={id}
                  prefetch={false}
                  href={urlOf(side === 'before' ? `/compare/${reportId}/${id}` : `/compare/${id}/${reportId}`, filter)}
                >
                  <strong className="truncate">{title}</strong>
                  <span className="muted truncate">
                    {[host, new Date(createdAt).toLocaleDateString()].filter(Boolean).join(' · ')}
                  </span>
                  <StateBar states={states} />
                </Link>
              ))}
              {others.length === 0 && (
                <p className="muted">
                  {search ? 'No other report matches.' : 'There is no other report yet. Upload one to compare with.'}
                </p>
              )}
            </div>
          )
        }
      </Loaded>
    </Dialog>
  );
}

export function CompareButton(props: CompareProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button variant="ghost" icon={<GitCompareArrows />} onClick={() => setOpen(true)}>
        Compare
      </Button>
      {open && <CompareDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}
