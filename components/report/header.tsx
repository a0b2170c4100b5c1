'use client';

import { useMutation, useQuery } from '@tanstack/react-query';
import { Check, Layers, Pencil } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { api, ApiError, useRefreshReport, useReportSource } from '@/components/api';
import { formatSeconds } from '@/components/charts/format';
import { CompareButton } from '@/components/compare/compare-button';
import { Button, Dialog, Field, Input, Menu, MenuItem } from '@/components/ui';
import type { About } from '@/lib/analysis/results';
import { plural } from '@/lib/base/format';
import type { InboxRow } from '@/lib/team/inbox';
import { isProfile } from './about';
import { ExportMenu } from './export-menu';
import { PageHead } from './page-head';
import type { ShownState } from './report-state';
import { ShortcutSheet } from './shortcuts';

function RenameDialog({ title, onClose }: { title: string; onClose: () => void }): ReactNode {
  const { apiBase } = useReportSource();
  const refresh = useRefreshReport();
  const [draft, setDraft] = useState(title);
  // The version at the time the dialog opened: a change that someone makes after that is not overwritten unseen.
  const seen = useQuery({
    queryKey: ['rename', apiBase],
    queryFn: () => api<InboxRow>(`${apiBase}/triage`),
    gcTime: 0,
    staleTime: Infinity,
  });
  const rename = useMutation({
    mutationFn: async () => {
      const version = (seen.data ?? (await seen.refetch({ throwOnError: true })).data)?.version;
      await api(apiBase, { method: 'PATCH', json: { version, title: draft } });
    },
    onSuccess: () => refresh().then(onClose),
    onError: (error) => error instanceof ApiError && error.status === 409 && Promise.all([seen.refetch(), refresh()]),
  });
  const buttons = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" type="submit" form="rename-report" busy={rename.isPending} disabled={!draft.trim()}>
        Rename
      </Button>
    </>
  );
  return (
    <Dialog title="Rename the report" onClose={onClose} footer={buttons}>
      <form
        id="rename-report"
        onSubmit={(event) => {
          event.preventDefault();
          rename.mutate();
        }}
      >
        <Field label="Title" error={rename.error?.message}>
          <Input
            value={draft}
            onChange={(event) => setDraft(event.target.value)}
            onFocus={(event) => event.target.select()}
          />
        </Field>
      </form>
    </Dialog>
  );
}

function CaptureMenu({ state: { id, captures = [] } }: { state: ShownState }): ReactNode {
  if (captures.length < 2) return null;
  const position = captures.findIndex((capture) => capture.id === id) + 1;
  return (
    <Menu size="small" icon={<Layers />} text={`Capture ${position} of ${captures.length}`}>
      {captures.map((capture) => (
        <MenuItem
          key={capture.id}
          href={`/reports/${capture.id}`}
          hint={capture.id === id ? <Check /> : capture.status !== 'ready' && capture.status}
        >
          {capture.title}
        </MenuItem>
      ))}
    </Menu>
  );
}

export function formatMoment(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

function factsOf({ host, recording, has, heldSamples, format }: About): ReactNode[] {
  return [
    host.hostname,
    host.kernelRelease && `Linux ${host.kernelRelease}`,
    host.cpuCount ? plural(host.cpuCount, 'CPU') : null,
    recording.durationNs ? formatSeconds(recording.durationNs / 1e9) : null,
    isProfile(has) && plural(heldSamples, 'sample'),
    recording.startedAtMs ? formatMoment(recording.startedAtMs) : null,
    format,
  ];
}

interface ReportHeaderProps {
  state: ShownState;
  about?: About;
  controls?: ReactNode;
  tabs?: ReactNode;
}

export function ReportHeader({ state, about, controls, tabs }: ReportHeaderProps): ReactNode {
  const { readOnly, reportId } = useReportSource();
  const [renaming, setRenaming] = useState(false);
  return (
    <PageHead
      title={state.title}
      facts={about ? factsOf(about) : [state.upload?.name]}
      tabs={tabs}
      beside={
        <>
          {!readOnly && (
            <Button variant="ghost" size="small" icon={<Pencil />} label="Rename" onClick={() => setRenaming(true)} />
          )}
          {renaming && <RenameDialog title={state.title} onClose={() => setRenaming(false)} />}
          <CaptureMenu state={state} />
        </>
      }
      controls={
        <>
          {controls}
          {about && reportId && (isProfile(about.has) || about.has.gpu) && (
            <CompareButton reportId={reportId} about={about} />
          )}
          {about && <ExportMenu has={about.has} />}
          {about && <ShortcutSheet />}
        </>
      }
    />
  );
}
