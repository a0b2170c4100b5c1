'use client';

import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui';
import { ErrorNotice, Form, type FormValues } from '../forms';
import { useAction } from '../queries';
import styles from '../team.module.css';

interface SaveFormProps {
  action: string;
  onSave: (values: FormValues) => Promise<unknown>;
  children: ReactNode;
}

/** A form that stays on the page, and says when it has been saved. */
export function SaveForm({ action, onSave, children }: SaveFormProps): ReactNode {
  const save = useAction(onSave);
  return (
    <Form onValues={save.mutate} onChange={save.reset}>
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
