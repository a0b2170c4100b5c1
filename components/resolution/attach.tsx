'use client';

import { useMutation, useQuery } from '@tanstack/react-query';
import { groups } from 'd3';
import { ScrollText, X } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react';
import { api, useRefreshReport, useReportSource } from '@/components/api';
import { Button, Card, Notice } from '@/components/ui';
import type { PickedFile } from '@/components/upload/tar-blob';
import { baseName, formatCount, formatList, formatPercent, plural } from '@/lib/base/format';
import type { Attached } from '@/lib/server/routes/symbols';
import type { SymbolStatus } from '@/lib/symbol-store/status';
import { AttachmentItem } from './attachment-item';
import { GatherScript } from './gather-script';
import { OfferItem } from './offer-item';
import styles from './resolution.module.css';
import { SymbolDrop } from './symbol-drop';

const POLL_MS = 1500;

interface SymbolChange {
  before: SymbolStatus;
  after: SymbolStatus | Attached;
}

function Change({ before, after }: SymbolChange): ReactNode {
  if ('attachment' in after && after.attachment.files.every(({ outcome }) => outcome && outcome.status !== 'used')) {
    return (
      <Notice tone="warning" title={`Nothing in ${after.attachment.name} was used`}>
        The report is as it was. The list says why.
      </Notice>
    );
  }
  const gained = after.namedSamples - before.namedSamples;
  const proved = before.unverifiedSamples - after.unverifiedSamples;
  const unknown = ({ busySamples, namedSamples }: SymbolStatus): string =>
    formatPercent(busySamples - namedSamples, busySamples);
  if (gained === 0 && proved > 0)
    return <Notice tone="success" title={`The names of ${plural(proved, 'sample')} are now proved`} />;
  if (gained === 0) {
    return (
      <Notice tone="neutral" title="The named share is as it was">
        Callers, source lines or the names themselves may have changed.
      </Notice>
    );
  }
  const title = `${formatCount(Math.abs(gained))} ${gained > 0 ? 'more' : 'fewer'} ${Math.abs(gained) === 1 ? 'sample has a name' : 'samples have names'}`;
  return (
    <Notice tone={gained > 0 ? 'success' : 'neutral'} title={title}>
      UNKNOWN went from {unknown(before)} to {unknown(after)} of busy samples.
    </Notice>
  );
}

/** Attaching symbols, what is attached, and what the team store offers. */
export function Attachments({ dropped }: { dropped?: Promise<PickedFile[]> }): ReactNode {
  const { apiBase, readOnly } = useReportSource();
  const url = `${apiBase}/symbols`;
  const refresh = useRefreshReport();
  const [change, setChange] = useState<SymbolChange | null>(null);
  const { data: status } = useQuery({
    queryKey: [apiBase, url],
    queryFn: ({ signal }) => api<SymbolStatus>(url, { signal }),
    refetchInterval: ({ state }) => (state.data?.isPending ? POLL_MS : false),
  });

  // The store and debuginfod work in the background, and their names must show when they are done.
  const wasPending = useRef(false);
  const onSettled = useEffectEvent(() => void refresh());
  useEffect(() => {
    if (wasPending.current && !status?.isPending) onSettled();
    wasPending.current = status?.isPending ?? false;
  }, [status?.isPending]);

  async function show(after: SymbolStatus | Attached): Promise<void> {
    // Files that open the dialog are sent before the status is here.
    const before = {
      ...(status ?? after),
      ...('attachment' in after && { namedSamples: after.attachment.namedBefore }),
    };
    await refresh();
    setChange({ before, after });
  }
  const action = useMutation({
    mutationFn: ({ method, path }: { method: string; path: string }) =>
      api<SymbolStatus>(`${url}/${path}`, { method }).then(show),
  });
  const isRunning = (path: string): boolean => action.isPending && action.variables.path === path;

  return (
    <div className="stack">
      {readOnly ? (
        <p className="muted">A member of the team can attach symbols here.</p>
      ) : (
        <SymbolDrop<Attached>
          endpoint={url}
          hint="Binaries, debug files and packages, source, vmlinux, kallsyms, maps, JIT maps, or an archive of them"
          working="Naming the frames again"
          dropped={dropped}
          onDone={show}
        />
      )}
      {change && <Change {...change} />}
      {action.error && <Notice tone="danger">{action.error.message}</Notice>}
      {status?.error && (
        <Notice tone="danger" title="The report keeps its earlier names">
          {status.error}
        </Notice>
      )}
      {status?.isPending && <Notice tone="neutral">More symbols are being looked up and applied.</Notice>}
      {status && status.attachments.length > 0 && (
        <ul className={styles.list} tabIndex={0} aria-label="Attachments">
          {status.attachments.toReversed().map((attachment) => (
            <AttachmentItem
              key={attachment.id}
              attachment={attachment}
              remove={
                !readOnly && (
                  <Button
                    size="small"
                    variant="ghost"
                    icon={<X />}
                    label={`Remove ${attachment.name}`}
                    busy={isRunning(attachment.id)}
                    onClick={() => action.mutate({ method: 'DELETE', path: attachment.id })}
                  />
                )
              }
            />
          ))}
        </ul>
      )}
      {status && status.offers.length > 0 && (
        <>
          <p>
            <strong>The symbol store has files of the same name.</strong>{' '}
            <span className="muted">
              This trace records no build id for them, so they may be other builds. On the host,{' '}
              <code>readelf -n FILE</code> gives it.
            </span>
          </p>
          <ul className={styles.list} tabIndex={0} aria-label="Offers from the symbol store">
            {status.offers.map((offer) => (
              <OfferItem
                key={offer.buildId}
                offer={offer}
                accept={
                  !readOnly && (
                    <Button
                      size="small"
                      busy={isRunning(`from-store/${offer.buildId}`)}
                      onClick={() => action.mutate({ method: 'POST', path: `from-store/${offer.buildId}` })}
                    >
                      Attach
                    </Button>
                  )
                }
              />
            ))}
          </ul>
        </>
      )}
      {groups(status?.debuginfodMisses ?? [], ({ cause }) => cause).map(([cause, misses]) => (
        <p key={cause} className="muted">
          debuginfod gave nothing for {formatList(misses.map(({ path }) => baseName(path)))} ({cause}).
        </p>
      ))}
    </div>
  );
}

export function Attach({ hasUnknowns }: { hasUnknowns: boolean }): ReactNode {
  const [showsScript, setShowsScript] = useState(false);
  const gather = (
    <Button size="small" icon={<ScrollText />} onClick={() => setShowsScript(true)}>
      Gathering script
    </Button>
  );
  return (
    <Card title="Symbols" actions={hasUnknowns && gather}>
      <Attachments />
      {showsScript && <GatherScript onClose={() => setShowsScript(false)} />}
    </Card>
  );
}
