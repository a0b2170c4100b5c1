'use client';

import { useQuery } from '@tanstack/react-query';
import { ClipboardList, Download } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { apiResponse, urlOf, useFilterQuery, useReportSource, withQuery } from '@/components/api';
import { useFlameShape } from '@/components/flame/options';
import { CodeBlock, CopyButton, Dialog, Loaded, Menu, MenuItem, MenuSeparator } from '@/components/ui';
import { showsIdle } from '@/lib/query/filter';
import type { Capabilities } from '@/lib/views/capabilities';
import { hasTimeline } from '@/lib/views/tracks/describe';
import { useFilter } from './filter';

const hasStacks = (has: Capabilities): boolean => has.samples;

const DOWNLOADS = [
  { format: 'svg', label: 'Flame graph', hint: 'SVG', needs: hasStacks },
  { format: 'folded', label: 'Folded stacks', hint: 'text', needs: hasStacks },
  { format: 'pprof', label: 'pprof', hint: 'protobuf', needs: hasStacks },
  { format: 'speedscope', label: 'speedscope', hint: 'JSON', needs: hasStacks },
  { format: 'trace-event', label: 'Timeline for Perfetto', hint: 'JSON', needs: hasTimeline },
  { format: 'csv', label: 'Table', hint: 'CSV' },
  { format: 'json', label: 'Whole report', hint: 'JSON' },
  { format: 'text', label: 'Whole report', hint: 'text' },
];

function SummaryDialog({ url, onClose }: { url: string; onClose: () => void }): ReactNode {
  const summary = useQuery({
    queryKey: [useReportSource().apiBase, url, location.href],
    queryFn: async ({ signal }) =>
      `${(await (await apiResponse(url, { signal })).text()).trimEnd()}\n\n<${location.href}>\n`,
  });
  const copy = summary.data && (
    <CopyButton variant="primary" text={summary.data}>
      Copy the Markdown
    </CopyButton>
  );
  return (
    <Dialog title="Summary for a ticket" width={780} onClose={onClose} footer={copy}>
      <Loaded query={summary}>{(markdown) => <CodeBlock code={markdown} maxHeight={440} />}</Loaded>
    </Dialog>
  );
}

/** Every export is of the present filter; the SVG also takes the shape of the flame graph on screen. */
export function ExportMenu({ has }: { has: Capabilities }): ReactNode {
  const { apiBase } = useReportSource();
  const filter = useFilterQuery();
  const idle = showsIdle(useFilter()) ? 1 : 0;
  const shape = useFlameShape();
  const [summarising, setSummarising] = useState(false);
  const urlFor = (format: string): string =>
    urlOf(`${apiBase}/export`, withQuery(filter, { format, idle, ...(format === 'svg' && shape) }));
  return (
    <>
      <Menu variant="ghost" icon={<Download />} text="Export">
        <MenuItem icon={<ClipboardList />} hint="Markdown" onSelect={() => setSummarising(true)}>
          Summary for a ticket…
        </MenuItem>
        <MenuSeparator />
        {DOWNLOADS.filter(({ needs }) => needs?.(has) ?? true).map(({ format, label, hint }) => (
          <MenuItem key={format} icon={<Download />} hint={hint} href={urlFor(format)} download>
            {label}
          </MenuItem>
        ))}
      </Menu>
      {summarising && <SummaryDialog url={urlFor('markdown')} onClose={() => setSummarising(false)} />}
    </>
  );
}
