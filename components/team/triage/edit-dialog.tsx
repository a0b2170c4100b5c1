'use client';

import { useQueryClient } from '@tanstack/react-query';
import { useState, type ChangeEvent, type ReactNode } from 'react';
import { api } from '@/components/api';
import { Field, Input, TextArea, useDraft } from '@/components/ui';
import { LONGEST, TRIAGE_NAMES, type TriageStatus } from '@/lib/team/rules';
import { FormDialog } from '../forms';
import type { ReportRow } from '../queries';
import { changeReport } from './changes';

interface EditDialogProps {
  reportId: string;
  /** Writing a resolution also resolves the report. */
  field: 'title' | 'resolution';
  value: string;
  /** For a resolution: the status that it will replace. */
  status?: TriageStatus;
  onClose: () => void;
}

interface Edit {
  text: string;
  /** The text that the user knows it will replace. */
  seen: string;
}

export function EditDialog({ reportId, field, value, status, onClose }: EditDialogProps): ReactNode {
  const client = useQueryClient();
  // The row may be refreshed behind the dialog, and that is no consent.
  const [untouched] = useState<Edit>({ text: value, seen: value });
  const [seenStatus, setSeenStatus] = useState(status);
  const [draft, setDraft] = useDraft<Edit>(`${field}.${reportId}`);
  const { text, seen } = draft ?? untouched;
  const base = `/api/v1/reports/${reportId}`;

  /** Throws where saving would undo what the user has not seen. They have seen it then. */
  function checkUnchanged(latest: ReportRow): void {
    const changes = [
      latest[field] !== seen && `changed the ${field} to “${latest[field]}”`,
      seenStatus && latest.triage !== seenStatus && `set the status to ${TRIAGE_NAMES[latest.triage]}`,
    ].filter(Boolean);
    if (changes.length === 0) return;
    setDraft((now) => ({ ...(now ?? untouched), seen: latest[field] }));
    setSeenStatus(seenStatus && latest.triage);
    throw new Error(`Meanwhile someone ${changes.join(', and ')}. Save again to replace that.`);
  }

  async function save(): Promise<void> {
    const latest = await api<ReportRow>(`${base}/triage`);
    checkUnchanged(latest);
    await changeReport(latest, field === 'title' ? { title: text } : { resolution: text, triage: 'resolved' });
    setDraft((now) => (now && now.text !== text ? { ...now, seen: text.trim() } : null));
    // The report's page has the title from a query of its own.
    if (field === 'title') void client.invalidateQueries({ queryKey: [base] });
  }

  function onCancel(): void {
    setDraft(null);
    onClose();
  }

  const dialog = { onSubmit: save, onClose, onCancel };
  const onChange = ({ target }: ChangeEvent<{ value: string }>): void => setDraft({ text: target.value, seen });
  return field === 'title' ? (
    <FormDialog title="Rename the report" action="Rename" {...dialog}>
      <Field label="Title">
        <Input value={text} onChange={onChange} required maxLength={LONGEST.title} autoComplete="off" />
      </Field>
    </FormDialog>
  ) : (
    <FormDialog title="Resolve the report" action="Resolve" {...dialog}>
      <Field label="Resolution" hint="The cause and the cure. Later reports that look like this one will show it.">
        <TextArea value={text} onChange={onChange} maxLength={LONGEST.resolution} />
      </Field>
    </FormDialog>
  );
}
