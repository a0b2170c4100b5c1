'use client';

import { Check, Layers, Pencil } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useReportSource } from '@/components/api';
import { formatMoment, formatSeconds } from '@/components/charts/format';
import { CompareButton } from '@/components/compare/compare-button';
import { EditDialog } from '@/components/team/triage/edit-dialog';
import { Button, Menu, MenuItem, MenuSeparator } from '@/components/ui';
import { formatCount, plural } from '@/lib/base/format';
import { isProfile } from '@/lib/views/capabilities';
import type { About } from '@/lib/views/overview/about';
import { ExportMenu } from './export-menu';
import { PageHead } from './page-head';
import type { ShownState } from './report-state';
import { ShortcutSheet } from './shortcuts';

/** A menu of thousands takes seconds to open, so it has those around the one that is shown. */
const MOST_LISTED_CAPTURES = 100;

function CaptureMenu({ state: { id, captures = [], upload } }: { state: ShownState }): ReactNode {
  if (captures.length < 2) return null;
  const position = captures.findIndex((capture) => capture.id === id) + 1;
  const end = Math.min(captures.length, Math.max(MOST_LISTED_CAPTURES, position + MOST_LISTED_CAPTURES / 2));
  const listed = captures.slice(0, end).slice(-MOST_LISTED_CAPTURES);
  return (
    <Menu size="small" icon={<Layers />} text={`Capture ${formatCount(position)} of ${formatCount(captures.length)}`}>
      {upload && listed.length < captures.length && (
        <>
          <MenuItem href={`/?${new URLSearchParams({ q: upload.name })}`}>
            Find the other {formatCount(captures.length - listed.length)} in the inbox
          </MenuItem>
          <MenuSeparator />
        </>
      )}
      {listed.map((capture) => (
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

function factsOf({ host, recording, has, heldSamples }: About): ReactNode[] {
  return [
    host.hostname,
    host.kernelRelease && `Linux ${host.kernelRelease}`,
    host.cpuCount ? plural(host.cpuCount, 'CPU') : null,
    recording.durationNs ? formatSeconds(recording.durationNs / 1e9) : null,
    isProfile(has) && plural(heldSamples, 'sample'),
    recording.startedAtMs ? formatMoment(recording.startedAtMs) : null,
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
          {renaming && reportId && (
            <EditDialog reportId={reportId} field="title" value={state.title} onClose={() => setRenaming(false)} />
          )}
          <CaptureMenu state={state} />
        </>
      }
      controls={controls}
      tools={
        about && (
          <>
            {reportId && (isProfile(about.has) || about.has.gpu) && <CompareButton reportId={reportId} about={about} />}
            <ExportMenu has={about.has} />
            <ShortcutSheet />
          </>
        )
      }
    />
  );
}
