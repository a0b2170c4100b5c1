'use client';

import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ExternalLink, Share2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { api } from '@/components/api';
import { Button, Checkbox, Dialog, Field, Input, Notice, useWidth } from '@/components/ui';
import { formatList } from '@/lib/base/format';
import { REDACTION_LABELS, REDACTIONS, type Redaction } from '@/lib/team/redactions';
import { LONGEST } from '@/lib/team/rules';
import { currentView } from '../current-view';
import { ErrorNotice, Form, Secret, type FormValues } from '../forms';
import { useHasRole, useSubmit } from '../queries';
import { ExpiryField } from './link-parts';
import { SHARE_LINKS, ShareLinks, useShareLinks, type ShareLink } from './share-links';
import styles from './share.module.css';

interface Subject {
  reportId: string;
  baselineId?: string;
}

type NewLink = ShareLink & { dropped: string[] };

/** The preview is the real page at this width, drawn smaller. */
const PAGE_WIDTH = 1360;

function Preview({ wanted }: { wanted: object }): ReactNode {
  const [frame, width] = useWidth();
  const { data: link, error } = useQuery({
    queryKey: [SHARE_LINKS, 'preview', wanted],
    queryFn: () => api<NewLink>(SHARE_LINKS, { json: { ...wanted, preview: true } }),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 0,
  });
  // On this origin, which holds the session that a preview needs, even where the public URL is another.
  const path = link?.url.slice(new URL(link.url).origin.length);
  const scale = width / PAGE_WIDTH;
  return (
    <div className="stack">
      <div className="row">
        <h3>What the link shows</h3>
        <span className="spacer" />
        <a href={path} target="_blank" rel="noreferrer" className="row">
          Full size <ExternalLink />
        </a>
      </div>
      <ErrorNotice error={error} />
      <div ref={frame} className={styles.preview}>
        {path && width > 0 && (
          <iframe
            key={path}
            title="Preview of the link"
            src={path}
            style={{ width: PAGE_WIDTH, height: `${100 / scale}%`, scale }}
          />
        )}
      </div>
      {link && link.dropped.length > 0 && (
        <Notice tone="warning">
          The link leaves out this view’s {formatList(link.dropped)}, which could give away something hidden, or would
          not match the same there.
        </Notice>
      )}
    </div>
  );
}

function ShareDialog({ subject, view, onClose }: { subject: Subject; view: string; onClose: () => void }): ReactNode {
  const [redactions, setRedactions] = useState<Redaction[]>([]);
  const [wantsCode, setWantsCode] = useState(false);
  const showsCode = wantsCode && redactions.length === 0;
  const wanted = { ...subject, view, redactions, showsCode };
  const create = useSubmit(({ label, expiresInDays }: FormValues) =>
    api<NewLink>(SHARE_LINKS, { json: { ...wanted, label, expiresInDays: Number(expiresInDays) || null } }),
  );
  const links = useShareLinks(subject.reportId).data?.links;
  const isRevoked = links?.some(({ id, revokedAt }) => id === create.data?.id && revokedAt);
  const toggle = (changed: Redaction, on: boolean): void =>
    setRedactions(REDACTIONS.filter((redaction) => (redaction === changed ? on : redactions.includes(redaction))));

  return (
    <Dialog title={subject.baselineId ? 'Share this comparison' : 'Share this view'} width={1080} onClose={onClose}>
      <div className={styles.columns}>
        {/* A link that was made with other choices must not stay on show beside the new ones. */}
        <Form onValues={create.mutate} onChange={create.reset}>
          <p className="muted">
            Read-only, with no account. It never gives the upload, its files, the comments or symbol files.
          </p>
          <div className={styles.pair}>
            <Field label="Who is it for?">
              <Input name="label" maxLength={LONGEST.name} placeholder="Optional" autoComplete="off" />
            </Field>
            <ExpiryField canLast defaultValue={30} />
          </div>
          <fieldset className={styles.redactions}>
            <legend>Hide</legend>
            {REDACTIONS.map((redaction) => (
              <div key={redaction}>
                <Checkbox checked={redactions.includes(redaction)} onChange={(on) => toggle(redaction, on)}>
                  {REDACTION_LABELS[redaction].name}
                </Checkbox>
                <p className="muted">{REDACTION_LABELS[redaction].detail}</p>
              </div>
            ))}
          </fieldset>
          {!subject.baselineId && (
            <fieldset className={styles.redactions}>
              <legend>Also show</legend>
              <div>
                <Checkbox checked={showsCode} disabled={redactions.length > 0} onChange={setWantsCode}>
                  Source and disassembly
                </Checkbox>
                <p className="muted">
                  {redactions.length > 0
                    ? 'They cannot be redacted, so only a link that hides nothing can show them.'
                    : 'Sampled functions’ code, and their whole source files, also those attached later.'}
                </p>
              </div>
            </fieldset>
          )}
          <ErrorNotice error={create.error} />
          {create.data && !isRevoked ? (
            <Secret label="Share link" value={create.data.url} />
          ) : (
            <Button type="submit" variant="primary" busy={create.isPending}>
              Create link
            </Button>
          )}
        </Form>
        <Preview wanted={wanted} />
      </div>
      <ShareLinks reportId={subject.reportId} />
    </Dialog>
  );
}

export function ShareButton({ pageBase, ...subject }: Subject & { pageBase: string }): ReactNode {
  const [view, setView] = useState<string | null>(null);
  if (!useHasRole('member')) return null;
  return (
    <>
      <Button variant="primary" icon={<Share2 />} onClick={() => setView(currentView(pageBase))}>
        Share
      </Button>
      {view !== null && <ShareDialog subject={subject} view={view} onClose={() => setView(null)} />}
    </>
  );
}
