'use client';

import { Trash2 } from 'lucide-react';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { api } from '@/components/api';
import { Badge, Button, Dialog } from '@/components/ui';
import type { InboxRow } from '@/lib/team/inbox';
import type { TriageChange } from '@/lib/team/triage';
import { FormDialog } from '../forms';
import { PersonName, Status } from '../marks';
import { useAboutReport, useAction, useHasRole } from '../queries';
import { changeReport } from './changes';
import { EditDialog } from './edit-dialog';
import { AssigneeMenu, LabelMenu, StatusMenu } from './menus';

function summarise(labels: string[]): string | undefined {
  return labels.length > 2 ? `${labels[0]} +${labels.length - 1}` : labels.join(', ') || undefined;
}

/** Status, assignee and labels, for a report's header. `children` go between those and the delete button. */
export function TriageControls({ reportId, children }: { reportId: string; children: ReactNode }): ReactNode {
  const router = useRouter();
  const isMember = useHasRole('member');
  const report = useAboutReport<InboxRow>(reportId, '/triage').data;
  const [dialog, setDialog] = useState<'resolution' | 'delete' | null>(null);
  const url = `/api/v1/reports/${reportId}`;
  const change = useAction((fields: TriageChange) => changeReport(report!, fields));
  const close = (): void => setDialog(null);

  if (!report) return null;
  if (!isMember) {
    return (
      <>
        <Status status={report.triage} />
        {report.assignee && <PersonName name={report.assignee.name} />}
        {report.labels.map((label) => (
          <Badge key={label}>{label}</Badge>
        ))}
        {children}
      </>
    );
  }
  return (
    <>
      <StatusMenu
        value={report.triage}
        onChange={(fields) => (fields.triage === 'resolved' ? setDialog('resolution') : change.mutate(fields))}
      />
      <AssigneeMenu value={report.assignee} onChange={change.mutate} />
      <LabelMenu held={[report.labels]} text={summarise(report.labels)} onChange={change.mutate} />
      {children}
      <Button icon={<Trash2 />} label="Delete the report" onClick={() => setDialog('delete')} />
      {dialog === 'resolution' && (
        <EditDialog
          reportId={reportId}
          field="resolution"
          value={report.resolution}
          status={report.triage}
          onClose={close}
        />
      )}
      {dialog === 'delete' && (
        <FormDialog
          title="Delete the report?"
          action="Move to the trash"
          danger
          onSubmit={() => api(url, { method: 'DELETE' }).then(() => router.push('/'))}
          onClose={close}
        >
          <p>It can be restored from the trash. Until then its share links do not open.</p>
        </FormDialog>
      )}
      {change.error && (
        <Dialog
          title="Your change was not made"
          onClose={change.reset}
          footer={<Button onClick={change.reset}>OK</Button>}
        >
          <p role="alert">{change.error.message}</p>
        </Dialog>
      )}
    </>
  );
}
