'use client';

import { useState, type ReactNode } from 'react';
import { setParams, useParams, useTabHref, useView, ViewLink } from '@/components/api';
import { Available } from '@/components/gpu/shared';
import { UrlSearch } from '@/components/report/url-search';
import { Button, Card, Empty, Facts, Notice, Segmented } from '@/components/ui';
import { formatCount, plural } from '@/lib/base/format';
import { markedName } from '@/lib/profile/marks';
import type { Backtraces, FaultDescription } from '@/lib/views/debugger/backtraces';
import { describeThread, formatPosition, SIDES } from '@/lib/views/debugger/describe';
import { shortName } from '@/lib/views/gpu/describe';
import { Address } from './frame-list';
import { GroupCard } from './group-card';

const PAGE_GROUPS = 30;

function FaultNotice({ fault, log }: { fault: FaultDescription; log: Backtraces }): ReactNode {
  const { signal, description, at, stoppedAt, thread } = fault;
  const place = at && (formatPosition(at) ?? (at.unknown ? null : markedName(shortName(at.name), at)));
  return (
    <Notice tone="danger" title={`${description || signal}${place ? ` at ${place}` : ''}`}>
      {signal}
      {thread && ` in ${describeThread(thread, log.tool)}`}
      {at?.address && (
        <>
          , at <Address frame={at} />
        </>
      )}
      .
      {stoppedAt &&
        ` Frame 0 is later${stoppedAt.file ? ` (${formatPosition(stoppedAt)})` : ''}: the warp ran on before it was stopped.`}
    </Notice>
  );
}

function NoBacktraces({ log, searching }: { log: Backtraces; searching: boolean }): ReactNode {
  if (searching) return <Empty title="No backtrace matches" />;
  if (log.stops > 0) return <Empty title={`No ${log.side === 'gpu' ? 'GPU' : 'host'} thread has a backtrace here`} />;
  return (
    <Empty title="This log has no backtraces">
      To get them, run <code>thread apply all bt</code> and <code>info proc mappings</code> where the program has
      stopped.
    </Empty>
  );
}

function KnownLines({ log: { messages } }: { log: Backtraces }): ReactNode {
  const tabHref = useTabHref();
  const quoted = messages.filter(({ text }) => text !== '');
  return (
    quoted.length > 0 && (
      <Card title="Known messages" actions={<ViewLink href={tabHref('overview')}>What they mean</ViewLink>}>
        <Facts facts={quoted.map(({ line, text }) => [`Line ${line}`, <code key={line}>{text}</code>])} />
      </Card>
    )
  );
}

export function BacktracesTab(): ReactNode {
  const params = useParams();
  const [limit, setLimit] = useState(PAGE_GROUPS);
  const search = params.get('search');
  const side = SIDES.find((each) => each === params.get('side'));
  const query = useView('backtraces', { side, search, regex: params.get('regex'), limit });
  return (
    <Available query={query} height={320}>
      {(log) => (
        <div className="stack">
          {log.faults.map((fault) => (
            <FaultNotice key={fault.line} fault={fault} log={log} />
          ))}
          <KnownLines log={log} />
          {log.stops > 0 && (
            <div className="row">
              {(log.tool === 'rocgdb' || log.tool === 'cuda-gdb' || log.side === 'gpu') && (
                <Segmented
                  label="Threads"
                  value={log.side}
                  options={[
                    { value: 'host', label: `Host threads (${formatCount(log.threadCounts.host)})` },
                    {
                      value: 'gpu',
                      label: `GPU ${log.tool === 'rocgdb' ? 'waves' : 'threads'} (${formatCount(log.threadCounts.gpu)})`,
                    },
                  ]}
                  onChange={(value) => setParams({ side: value })}
                />
              )}
              <span className="muted">
                {plural(log.rowCount, 'distinct stack')} in {plural(log.threadCounts[log.side], 'backtrace')}
              </span>
              <span className="spacer" />
              <UrlSearch label="Search frames and threads" />
            </div>
          )}
          {log.rows.map((group) => (
            <GroupCard key={group.frames.map(({ frame }) => frame).join()} group={group} log={log} />
          ))}
          {log.rows.length === 0 && (
            <Card aria-label="No backtraces">
              <NoBacktraces log={log} searching={Boolean(search)} />
            </Card>
          )}
          {log.rowCount > log.rows.length && (
            <div>
              <Button onClick={() => setLimit(limit + PAGE_GROUPS)}>Show more stacks</Button>
            </div>
          )}
        </div>
      )}
    </Available>
  );
}
