'use client';

import { MessageSquare } from 'lucide-react';
import { useEffect, useMemo, useState, type ReactNode } from 'react';
import { setParams, useParams } from '@/components/api';
import { AnnotationsContext, type Annotations } from '@/components/report/annotations';
import { ReportPage } from '@/components/report/report-page';
import { Badge, Button } from '@/components/ui';
import type { CommentRow } from '@/lib/team/comments';
import { Count } from './marks';
import { useAboutReport, useHasRole } from './queries';
import { ShareButton } from './share/share-dialog';
import { Discussion, markedKeys } from './triage/discussion';
import { History } from './triage/history';
import { useCommentDraft } from './triage/new-comment';
import { Remarks } from './triage/remarks';
import { TriageControls } from './triage/triage-controls';

/** A report as the team sees it: with triage, comments and sharing. */
export function TeamReport({ id }: { id: string }): ReactNode {
  const isMember = useHasRole('member');
  const comments = useAboutReport<{ comments: CommentRow[] }>(id, '/comments');
  const linkedId = useParams().get('comment');
  const [drawer, setDrawer] = useState<{ about: string | null } | null>(null);
  const [draft, setDraft] = useCommentDraft(id);
  useEffect(() => {
    if (linkedId) setDrawer({ about: null });
  }, [linkedId]);

  const annotations = useMemo((): Annotations => {
    const counts = new Map<string, number>();
    for (const key of comments.data?.comments.flatMap(markedKeys) ?? []) counts.set(key, (counts.get(key) ?? 0) + 1);
    return {
      countFor: ({ key }) => counts.get(key) ?? 0,
      open: ({ key }) => setDrawer({ about: key }),
      openForView() {
        setDraft((now) => ({ text: now?.text ?? '', about: null, pinsView: true }));
        setDrawer({ about: null });
      },
      canComment: isMember,
    };
  }, [comments.data, isMember, setDraft]);

  function close(): void {
    setDrawer(null);
    setParams({ comment: null }, { replace: true });
  }

  const pageBase = `/reports/${id}`;
  const count = comments.data?.comments.length ?? 0;
  const headerControls = (
    <TriageControls reportId={id}>
      <Button
        icon={<MessageSquare />}
        aria-expanded={drawer !== null}
        onClick={() => (drawer ? close() : setDrawer({ about: null }))}
      >
        Discussion
        {count > 0 && <Count>{count}</Count>}
        {draft?.text && !drawer && <Badge>draft</Badge>}
      </Button>
      <ShareButton reportId={id} pageBase={pageBase} />
    </TriageControls>
  );
  return (
    <AnnotationsContext value={annotations}>
      <ReportPage
        source={{ apiBase: `/api/v1${pageBase}`, pageBase, readOnly: !isMember, reportId: id }}
        extensions={{ headerControls, remarks: <Remarks reportId={id} />, overview: <History reportId={id} /> }}
      />
      {drawer && (
        <Discussion
          comments={comments}
          reportId={id}
          about={drawer.about}
          onWiden={() => setDrawer({ about: null })}
          onClose={close}
        />
      )}
    </AnnotationsContext>
  );
}
