'use client';

import { Check } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { Button } from '@/components/ui';
import { ErrorNotice, Form, type FormValues } from '../forms';
import { useSubmit } from '../queries';
import styles from '../team.module.css';

interface SaveFormProps {
  action: string;
  onSave: (values: FormValues) => Promise<unknown>;
  /** Empties the fields once they are saved, as for passwords. */
  clears?: boolean;
  children: ReactNode;
}

/** A form that stays on the page, and says when it has been saved. */
export function SaveForm({ action, onSave, clears, children }: SaveFormProps): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  const save = useSubmit(async (values: FormValues) => {
    await onSave(values);
    if (clears) form.current?.reset();
  });
  return (
    <Form ref={form} onValues={save.mutate} onChange={save.reset}>
      {children}
      <ErrorNotice error={save.error} />
      <div className="row">
        <Button type="submit" busy={save.isPending}>
          {action}
        </Button>
        <span role="status" className={styles.inline}>
          {save.isSuccess && (
            <>
              <Check style={{ color: 'var(--success)' }} /> Saved
            </>
          )}
        </span>
      </div>
    </Form>
  );
}
