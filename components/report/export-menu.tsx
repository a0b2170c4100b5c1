'use client';

import { useQuery } from '@tanstack/react-query';
import { ClipboardList, Download } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { apiResponse, urlOf, useFilterQuery, useReportSource, withQuery } from '@/components/api';
import { CodeBlock, CopyButton, Dialog, Loaded, Menu, MenuItem, MenuSeparator } from '@/components/ui';
import { showsIdle } from '@/lib/query/filter';
import type { Capabilities } from '@/lib/views/capabilities';
import { hasTimeline } from '@/lib/views/tracks/describe';
import { useFilter } from './filter';
import { useOnScreen, type OnScreen } from './on-screen';

const STACK_FILES = [
  { format: 'folded', label: 'Folded stacks', hint: 'text' },
  { format: 'pprof', label: 'pprof', hint: 'protobuf' },
  { format: 'speedscope', label: 'speedscope', hint: 'JSON' },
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

/** Every export is of the present filter. Graphs and tables are those on screen, or else the samples' plain ones. */
export function ExportMenu({ has }: { has: Capabilities }): ReactNode {
  const { apiBase } = useReportSource();
  const filter = useFilterQuery();
  const idle = showsIdle(useFilter()) ? 1 : 0;
  const onScreen = useOnScreen();
  const [summarising, setSummarising] = useState(false);

  function offered(kind: OnScreen['kind'], otherwise: string | false): OnScreen[] {
    const shown = onScreen.filter((each) => each.kind === kind);
    return shown.length > 0 || !otherwise ? shown : [{ kind, title: otherwise, query: '' }];
  }
  const [graph] = offered('graph', has.samples && 'Flame graph');
  const tables = offered('table', has.gpu ? 'Kernels' : has.samples && 'Functions');
  const urlFor = (format: string, query = ''): string =>
    urlOf(`${apiBase}/export`, withQuery(`${filter}&${query}`, { format, idle }));
  const download = (label: string, hint: string, url: string): ReactNode => (
    <MenuItem key={url} icon={<Download />} hint={hint} href={url} download>
      {label}
    </MenuItem>
  );
  return (
    <>
      <Menu variant="ghost" icon={<Download />} text="Export">
        <MenuItem icon={<ClipboardList />} hint="Markdown" onSelect={() => setSummarising(true)}>
          Summary for a ticket…
        </MenuItem>
        <MenuSeparator />
        {graph && (
          <>
            {download(graph.title, 'SVG', urlFor('svg', graph.query))}
            {STACK_FILES.map(({ format, label, hint }) => download(label, hint, urlFor(format, graph.query)))}
            <MenuSeparator />
          </>
        )}
        {tables.map(({ title, query }) => download(title, 'CSV', urlFor('csv', query)))}
        {hasTimeline(has) && download('Timeline for Perfetto', 'JSON', urlFor('trace-event'))}
        {download('Whole report', 'JSON', urlFor('json'))}
        {download('Whole report', 'text', urlFor('text'))}
      </Menu>
      {summarising && <SummaryDialog url={urlFor('markdown')} onClose={() => setSummarising(false)} />}
    </>
  );
}
