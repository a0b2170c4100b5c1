'use client';

import { useQueryClient } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api } from '@/components/api';
import { Field, Input, TextArea } from '@/components/ui';
import { LONGEST } from '@/lib/team/rules';
import { FormDialog, type FormValues } from '../forms';
import type { ReportRow } from '../queries';

interface EditDialogProps {
  reportId: string;
  /** Writing a resolution also resolves the report. */
  field: 'title' | 'resolution';
  value: string;
  onClose: () => void;
}

export function EditDialog({ reportId, field, value, onClose }: EditDialogProps): ReactNode {
  const client = useQueryClient();
  // The text that the user started from. The row may be refreshed behind the dialog, and that is no consent.
  const [seen, setSeen] = useState(value);
  const [initial] = useState(seen);
  const base = `/api/v1/reports/${reportId}`;

  async function save({ text }: FormValues): Promise<void> {
    const latest = await api<ReportRow>(`${base}/triage`);
    if (latest[field] !== seen) {
      setSeen(latest[field]);
      throw new Error(`Meanwhile someone changed it to “${latest[field]}”. Save again to replace that.`);
    }
    const change = field === 'title' ? { title: text } : { resolution: text, triage: 'resolved' };
    await api(base, { method: 'PATCH', json: { version: latest.version, ...change } });
    // The report's page has the title from a query of its own.
    if (field === 'title') void client.invalidateQueries({ queryKey: [base] });
  }

  return field === 'title' ? (
    <FormDialog title="Rename the report" action="Rename" onSubmit={save} onClose={onClose}>
      <Field label="Title">
        <Input name="text" defaultValue={initial} required maxLength={LONGEST.title} autoComplete="off" />
      </Field>
    </FormDialog>
  ) : (
    <FormDialog title="Resolve the report" action="Resolve" onSubmit={save} onClose={onClose}>
      <Field label="Resolution" hint="The cause and the cure. Later reports that look like this one will show it.">
        <TextArea name="text" defaultValue={initial} maxLength={LONGEST.resolution} />
      </Field>
    </FormDialog>
  );
}
