'use client';

import type { ReactNode } from 'react';
import { setParams, useParams } from '@/components/api';
import { SearchField, Segmented, Select } from '@/components/ui';
import { formatCount } from '@/lib/base/format';
import { INBOX_SORTS, TRIAGE_NAMES, TRIAGE_STATUSES, type TriageStatus } from '@/lib/team/rules';
import { useChoices } from '../queries';
import styles from './inbox.module.css';

export const FILTERS = ['q', 'status', 'assignee', 'label', 'host'];

const CHOICES: Record<string, readonly string[]> = {
  status: TRIAGE_STATUSES,
  sort: INBOX_SORTS,
  order: ['asc', 'desc'],
};

/** The address's filters and order. A word that the inbox does not know, as in a mistyped link, is passed over. */
export function useInboxValues(): Record<string, string | null> {
  const params = useParams();
  const valueOf = (name: string): string | null => {
    const words = params.get(name)?.split(',') ?? [];
    const known = CHOICES[name] ? words.filter((word) => CHOICES[name].includes(word)) : words;
    return (FILTERS.includes(name) ? known.join(',') : known[0]) || null;
  };
  return Object.fromEntries([...FILTERS, 'sort', 'order'].map((name) => [name, valueOf(name)]));
}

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
  const values = useInboxValues();
  const search = values.q ?? '';
  const { labels, hosts, assignees } = useChoices();
  const people = assignees.map(({ id, name, disabled }): [string, string] => [
    id,
    disabled ? `${name} (disabled)` : name,
  ]);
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
          value={values.status ?? ''}
          options={[
            option('', 'All', all),
            ...TRIAGE_STATUSES.map((status) => option(status, TRIAGE_NAMES[status], counts?.[status])),
          ]}
          onChange={(status) => setParams({ status, page: null })}
        />
      </div>
      <Filter name="assignee" any="Any assignee" options={[['me', 'Me'], ['none', 'Nobody'], ...people]} />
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
