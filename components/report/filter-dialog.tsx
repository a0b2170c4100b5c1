'use client';

import { useState, type FormEvent, type ReactNode } from 'react';
import { setParams, useParams, withQuery } from '@/components/api';
import { Button, Dialog, Field, Input, Notice } from '@/components/ui';
import { parseFilter } from '@/lib/analysis/filter';
import type { Capabilities } from '@/lib/analysis/results';
import styles from './report.module.css';

const FIELDS: { name: string; label: string; example: string; needs: keyof Capabilities }[] = [
  { name: 'from', label: 'From (seconds)', example: 'start', needs: 'times' },
  { name: 'to', label: 'To (seconds)', example: 'end', needs: 'times' },
  { name: 'pid', label: 'Process ids', example: '1204, 1311', needs: 'threads' },
  { name: 'tid', label: 'Thread ids', example: '1207', needs: 'threads' },
  { name: 'comm', label: 'Process or thread name', example: 'postgres', needs: 'threads' },
  { name: 'cpu', label: 'CPUs', example: '0-3, 8', needs: 'cpus' },
  { name: 'container', label: 'Container', example: 'name or id', needs: 'containers' },
];

/** The whole filter as a form: for exact values, and for those who cannot drag. */
export function FilterDialog({ has, onClose }: { has: Capabilities; onClose: () => void }): ReactNode {
  const params = useParams();
  const [error, setError] = useState<string | null>(null);
  function apply(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const values = Object.fromEntries(
      [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value).trim()]),
    );
    try {
      parseFilter(withQuery(params, values));
    } catch (problem) {
      return setError((problem as Error).message);
    }
    setParams(values);
    onClose();
  }
  const buttons = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" type="submit" form="edit-filter">
        Apply
      </Button>
    </>
  );
  return (
    <Dialog title="Filter every view" onClose={onClose} footer={buttons}>
      <form id="edit-filter" className={styles.filterForm} onSubmit={apply}>
        {FIELDS.filter(({ needs }) => has[needs]).map(({ name, label, example }) => (
          <Field key={name} label={label}>
            <Input name={name} placeholder={example} defaultValue={params.getAll(name).join(',')} autoComplete="off" />
          </Field>
        ))}
      </form>
      {error && <Notice tone="danger">{error}</Notice>}
    </Dialog>
  );
}
