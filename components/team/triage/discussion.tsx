'use client';

import type { UseQueryResult } from '@tanstack/react-query';
import { MessageSquare, X } from 'lucide-react';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { useParams } from '@/components/api';
import { Button, Chip, Empty, Loaded, Segmented } from '@/components/ui';
import { UNKNOWN } from '@/lib/profile/report';
import { describeKey } from '@/lib/query/keys';
import type { CommentRow } from '@/lib/team/comments';
import { useHasRole, type Json } from '../queries';
import { ActivityLog } from './activity-log';
import { Comment } from './comment';
import styles from './discussion.module.css';
import { NewComment } from './new-comment';

/** The keys whose marks a comment counts in. Tables have one row for all of a space's UNKNOWN, whatever the object. */
export function markedKeys({ pin }: Json<CommentRow>): string[] {
  if (pin?.kind !== 'function') return [];
  const now = pin.movedTo ?? pin.key;
  const bucket = describeKey(now).name === UNKNOWN ? `${now.split('|')[0]}||${UNKNOWN}` : now;
  return [...new Set([pin.key, now, bucket])];
}

interface DiscussionProps {
  reportId: string;
  comments: UseQueryResult<Json<{ comments: CommentRow[] }>>;
  /** The key of the function under discussion, or null for the whole report. */
  about: string | null;
  onWiden: () => void;
  onClose: () => void;
}

const SECTIONS = [
  { value: 'comments', label: 'Comments' },
  { value: 'activity', label: 'Activity' },
];

/** A drawer beside the report, which stays usable. */
export function Discussion({ reportId, comments, about, onWiden, onClose }: DiscussionProps): ReactNode {
  const [section, setSection] = useState('comments');
  const linkedId = useParams().get('comment');
  const canComment = useHasRole('member');
  const shown = comments.data?.comments.filter((comment) => !about || markedKeys(comment).includes(about)) ?? [];
  const scroller = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!linkedId) scroller.current?.scrollTo({ top: section === 'comments' ? scroller.current.scrollHeight : 0 });
  }, [shown.length, linkedId, section]);

  const thread = (): ReactNode =>
    shown.length === 0 ? (
      <Empty icon={<MessageSquare />} title={about ? 'No comments on this function' : 'No comments yet'}>
        {canComment &&
          !about &&
          'To pin one to a function, start from its frame in the flame graph or its row in a table.'}
      </Empty>
    ) : (
      shown.map((comment) => (
        <Comment key={comment.id} reportId={reportId} comment={comment} isLinked={comment.id === linkedId} />
      ))
    );

  return (
    <aside
      aria-label="Discussion"
      className={styles.drawer}
      onKeyDown={(event) => {
        // The report's own shortcuts are not meant while the focus is here.
        event.stopPropagation();
        if (event.key === 'Escape') onClose();
      }}
    >
      <div className={styles.header}>
        <Segmented label="Show" value={section} options={SECTIONS} onChange={setSection} />
        <span className="spacer" />
        <Button variant="ghost" size="small" icon={<X />} label="Close the discussion" onClick={onClose} />
      </div>
      {section === 'comments' && about && (
        <div className={styles.header}>
          <Chip name="About" onRemove={onWiden}>
            {describeKey(about).name}
          </Chip>
        </div>
      )}
      <div ref={scroller} className={styles.scroller} tabIndex={0} role="group" aria-label={section}>
        {section === 'activity' ? <ActivityLog reportId={reportId} /> : <Loaded query={comments}>{thread}</Loaded>}
      </div>
      {section === 'comments' && canComment && (
        <div className={styles.footer}>
          <NewComment reportId={reportId} subject={about} />
        </div>
      )}
    </aside>
  );
}
