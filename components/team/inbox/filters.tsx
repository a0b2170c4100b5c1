'use client';

import type { ReactNode } from 'react';
import { setParams, useParams } from '@/components/api';
import { SearchField, Segmented, Select } from '@/components/ui';
import { formatCount } from '@/lib/base/format';
import { TRIAGE_NAMES, TRIAGE_STATUSES, type TriageStatus } from '@/lib/team/rules';
import { useChoices, usePeople } from '../queries';
import styles from './inbox.module.css';

export const FILTERS = ['q', 'status', 'assignee', 'label', 'host'];

function Filter({
  name,
  any,
  options,
}: {
  name: string;
  any: string;
  options: [value: string, text: string][];
}): ReactNode {
  const value = useParams().get(name) ?? '';
  // An address may name a value that no report has any more.
  const offered = value && !options.some(([known]) => known === value) ? [...options, [value, value]] : options;
  if (offered.length === 0) return null;
  return (
    <Select
      aria-label={`Filter by ${name}`}
      className={styles.filter}
      value={value}
      onChange={({ target }) => setParams({ [name]: target.value, page: null })}
    >
      <option value="">{any}</option>
      {offered.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </Select>
  );
}

export function Filters({ counts }: { counts?: Record<TriageStatus, number> }): ReactNode {
  const params = useParams();
  const search = params.get('q') ?? '';
  const people = usePeople();
  const { labels, hosts } = useChoices();
  const option = (value: string, name: string, count?: number): { value: string; label: ReactNode } => ({
    value,
    label: (
      <>
        {name}
        {count !== undefined && <span className={styles.number}>{formatCount(count)}</span>}
      </>
    ),
  });
  const all = counts && Object.values(counts).reduce((sum, count) => sum + count);
  return (
    <>
      <div className={styles.statuses}>
        <Segmented
          label="Filter by status"
          value={params.get('status') ?? ''}
          options={[
            option('', 'All', all),
            ...TRIAGE_STATUSES.map((status) => option(status, TRIAGE_NAMES[status], counts?.[status])),
          ]}
          onChange={(status) => setParams({ status, page: null })}
        />
      </div>
      <Filter
        name="assignee"
        any="Any assignee"
        options={[['me', 'Me'], ['none', 'Nobody'], ...people.map(({ id, name }): [string, string] => [id, name])]}
      />
      <Filter name="label" any="Any label" options={labels.map((label) => [label, label])} />
      <Filter name="host" any="Any host" options={hosts.map((host) => [host, host])} />
      <SearchField
        label="Search reports"
        value={search}
        onChange={(q) => setParams({ q, page: null }, { replace: Boolean(search && q) })}
      />
    </>
  );
}
