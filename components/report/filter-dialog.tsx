'use client';

import { useState, type FormEvent, type ReactNode } from 'react';
import { setParams, useParams, withQuery } from '@/components/api';
import { Button, Dialog, Field, Input, Notice } from '@/components/ui';
import { parseFilter } from '@/lib/query/filter';
import type { Capabilities } from '@/lib/views/capabilities';
import { hasTimeline } from '@/lib/views/tracks/describe';
import styles from './report.module.css';

const FIELDS: { name: string; label: string; example: string; needs: keyof Capabilities }[] = [
  { name: 'from', label: 'From (seconds)', example: 'start', needs: 'times' },
  { name: 'to', label: 'To (seconds)', example: 'end', needs: 'times' },
  { name: 'pid', label: 'Process ids', example: '1204, 1311', needs: 'threads' },
  { name: 'tid', label: 'Thread ids', example: '1207', needs: 'threads' },
  { name: 'comm', label: 'Process or thread name', example: 'postgres', needs: 'threads' },
  { name: 'cpu', label: 'CPUs', example: '0-3, 8', needs: 'cpus' },
  { name: 'container', label: 'Container', example: 'name or id', needs: 'containers' },
  { name: 'object', label: 'Object of the leaf', example: 'libc.so.6', needs: 'samples' },
];

/** A trace without samples still has the times and CPUs of its other events. */
function canFilterBy(need: keyof Capabilities, has: Capabilities): boolean {
  return has[need] || (!has.samples && hasTimeline(has) && (need === 'times' || need === 'cpus'));
}

interface FilterDialogProps {
  title: string;
  /** Leaves out the fields that the recording cannot feed. */
  has?: Capabilities;
  /** Such as `before.`, for one side of a comparison. */
  prefix?: string;
  onClose: () => void;
}

/** The whole filter as a form: for exact values, and for those who cannot drag. */
export function FilterDialog({ title, has, prefix = '', onClose }: FilterDialogProps): ReactNode {
  const params = useParams();
  const [error, setError] = useState<string | null>(null);
  function apply(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const values = Object.fromEntries(
      [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value).trim()]),
    );
    try {
      parseFilter(withQuery('', values));
    } catch (problem) {
      return setError((problem as Error).message);
    }
    setParams(Object.fromEntries(Object.entries(values).map(([name, value]) => [prefix + name, value])));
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
    <Dialog title={title} onClose={onClose} footer={buttons}>
      <form id="edit-filter" className={styles.filterForm} onSubmit={apply}>
        {FIELDS.filter(({ needs }) => !has || canFilterBy(needs, has)).map(({ name, label, example }) => (
          <Field key={name} label={label}>
            <Input
              name={name}
              placeholder={example}
              defaultValue={params.getAll(prefix + name).join(',')}
              autoComplete="off"
            />
          </Field>
        ))}
      </form>
      {error && <Notice tone="danger">{error}</Notice>}
    </Dialog>
  );
}
