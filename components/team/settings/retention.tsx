'use client';

import type { ReactNode } from 'react';
import { api } from '@/components/api';
import { Card, Field, Input, Loaded } from '@/components/ui';
import type { Retention } from '@/lib/team/trash';
import type { FormValues } from '../forms';
import { useTeamQuery } from '../queries';
import styles from '../team.module.css';
import { SaveForm } from './save-form';

const PATH = '/api/v1/retention';

function save({ reportDays, trashDays }: FormValues): Promise<void> {
  return api(PATH, {
    method: 'PUT',
    json: { reportDays: Number(reportDays) || null, trashDays: Number(trashDays) || null },
  });
}

export function RetentionSettings(): ReactNode {
  const days = (name: keyof Retention, retention: Retention): ReactNode => (
    <Input name={name} type="number" min={1} max={3650} placeholder="Never" defaultValue={retention[name] ?? ''} />
  );
  return (
    <Card title="Retention" description="Applied when saved, and then every hour">
      <Loaded query={useTeamQuery<Retention>(PATH)}>
        {(retention) => (
          <SaveForm action="Save" onSave={save}>
            <div className={styles.halves}>
              <Field
                label="Move a report to the trash after this many idle days"
                hint="Reading it, also through a link, or any change starts the count again."
              >
                {days('reportDays', retention)}
              </Field>
              <Field
                label="Purge a report after this many days in the trash"
                hint="Purging removes its upload, and cannot be undone."
              >
                {days('trashDays', retention)}
              </Field>
            </div>
          </SaveForm>
        )}
      </Loaded>
    </Card>
  );
}
