'use client';

import type { ReactNode } from 'react';
import { api } from '@/components/api';
import { Button, Checkbox, Chip, useDraft, type SetDraft } from '@/components/ui';
import { describeKey } from '@/lib/query/keys';
import { currentView } from '../current-view';
import { Composer } from './composer';

interface CommentDraft {
  text: string;
  /** The key of the function that it is pinned to. */
  about: string | null;
  pinsView: boolean;
}

export function useCommentDraft(reportId: string): [CommentDraft | null, SetDraft<CommentDraft>] {
  return useDraft(`comment.${reportId}`);
}

/** What was typed while `sent` was on its way stays in the box. */
function withoutSent(draft: CommentDraft | null, sent: string): CommentDraft | null {
  if (!draft) return null;
  const text = draft.text.startsWith(sent) ? draft.text.slice(sent.length).trimStart() : draft.text;
  return text ? { ...draft, text } : null;
}

/** A comment is pinned to the `subject` that it was begun under, whatever the drawer shows by the time it is sent. */
export function NewComment({ reportId, subject }: { reportId: string; subject: string | null }): ReactNode {
  const [stored, setDraft] = useCommentDraft(reportId);
  const draft = stored?.text ? stored : { text: '', about: subject, pinsView: stored?.pinsView ?? false };
  const { text, about, pinsView } = draft;
  const change = (fields: Partial<CommentDraft>): void => setDraft({ ...draft, ...fields });

  async function send(): Promise<void> {
    const view = currentView(`/reports/${reportId}`);
    const pin = about ? { kind: 'function', key: about } : pinsView ? { kind: 'view', view } : null;
    await api(`/api/v1/reports/${reportId}/comments`, { json: { body: text, pin } });
    setDraft((now) => withoutSent(now, text));
  }

  return (
    <div className="stack" style={{ gap: 8 }}>
      {subject && subject !== about && (
        <Button size="small" onClick={() => change({ about: subject })}>
          <span className="truncate">Pin this draft to {describeKey(subject).name}</span>
        </Button>
      )}
      <Composer text={text} onChange={(text) => change({ text })} action="Comment" onSubmit={send}>
        {!about ? (
          <Checkbox checked={pinsView} onChange={(pinsView) => change({ pinsView })}>
            Pin to this view
          </Checkbox>
        ) : about === subject ? (
          <span className="muted truncate">Pinned to {describeKey(about).name}</span>
        ) : (
          <Chip name="Pinned to" onRemove={() => change({ about: null })}>
            {describeKey(about).name}
          </Chip>
        )}
      </Composer>
    </div>
  );
}
