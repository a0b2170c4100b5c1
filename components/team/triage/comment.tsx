'use client';

import { useQuery } from '@tanstack/react-query';
import { Ellipsis, Pencil, Pin as PinIcon, Trash2 } from 'lucide-react';
import dynamic from 'next/dynamic';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { api, ApiError, urlOf, ViewLink } from '@/components/api';
import { Button, classes, FunctionName, Menu, MenuItem, useDraft } from '@/components/ui';
import type { NameMarks } from '@/lib/profile/marks';
import { describeKey } from '@/lib/query/keys';
import type { CommentRow, Pin } from '@/lib/team/comments';
import { viewHref } from '@/lib/team/rules';
import { FormDialog } from '../forms';
import { PersonName } from '../marks';
import { useHasRole, usePeople, useSession, type Json } from '../queries';
import { Time } from '../time';
import { Composer } from './composer';
import styles from './discussion.module.css';

// The Markdown parser is a sixth of the report page's script, and most visits never open a comment.
const Markdown = dynamic(async () => (await import('./markdown')).Markdown, { loading: () => null });

/** The drawer lies outside the report's page, so it asks under that page's query key, and is refreshed with it. */
function PinnedName({ functionKey, pageBase }: { functionKey: string; pageBase: string }): ReactNode {
  const apiBase = `/api/v1${pageBase}`;
  const url = urlOf(`${apiBase}/views/marks`, { function: functionKey });
  const { data: marks } = useQuery({ queryKey: [apiBase, url], queryFn: () => api<NameMarks>(url) });
  return <FunctionName of={{ ...describeKey(functionKey), ...marks }} />;
}

function PinLink({ pin, pageBase }: { pin: Pin; pageBase: string }): ReactNode {
  if (pin.kind === 'view') {
    const [tab, query] = pin.view.split('?');
    const settings = [...new URLSearchParams(query)].map(([name, value]) =>
      value.length > 12 ? name : `${name} ${value}`,
    );
    return (
      <ViewLink href={viewHref(pageBase, pin.view)} className={styles.pin}>
        <PinIcon />
        <span className="truncate">{[`${tab || 'overview'} view`, ...settings].join(' · ')}</span>
      </ViewLink>
    );
  }
  const key = pin.movedTo ?? pin.key;
  return (
    <>
      <ViewLink href={urlOf(`${pageBase}/function`, { function: key })} className={styles.pin}>
        <PinIcon />
        <PinnedName functionKey={key} pageBase={pageBase} />
      </ViewLink>
      {pin.movedTo && (
        <span className={styles.moved} title="The comment follows the address that had the most samples">
          Written about <FunctionName of={describeKey(pin.key)} />
        </span>
      )}
    </>
  );
}

interface CommentProps {
  reportId: string;
  comment: Json<CommentRow>;
  /** The address names this comment. */
  isLinked: boolean;
}

export function Comment({ reportId, comment, isLinked }: CommentProps): ReactNode {
  const { id, author, body, pin, version, createdAt, editedAt } = comment;
  const isMine = useSession()?.user?.id === author.id;
  const isMember = useHasRole('member');
  const isAdmin = useHasRole('admin');
  const handles = usePeople().map(({ handle }) => handle);
  // `from` is the version that the edit started from; null once the user has been told that there is a newer one.
  const [edit, setEdit] = useDraft<{ text: string; from: number | null }>(`edit.${id}`);
  const [deleting, setDeleting] = useState(false);
  const item = useRef<HTMLElement>(null);
  useEffect(() => {
    if (isLinked) item.current?.scrollIntoView({ block: 'center' });
  }, [isLinked]);
  const url = `/api/v1/reports/${reportId}/comments/${id}`;

  async function save({ text, from }: NonNullable<typeof edit>): Promise<void> {
    try {
      const replaced = from ?? version;
      await api(url, { method: 'PATCH', json: { body: text, version: replaced } });
      setEdit((now) => (now && now.text !== text ? { text: now.text, from: replaced + 1 } : null));
    } catch (error) {
      if (error instanceof ApiError && error.status === 409) setEdit((now) => now && { text: now.text, from: null });
      throw error;
    }
  }

  return (
    <article ref={item} className={classes(styles.comment, isLinked && styles.linked)}>
      <div className={styles.byline}>
        <strong className="truncate">
          <PersonName name={author.name} />
        </strong>
        <span className="muted">
          <Time at={createdAt} />
          {editedAt && ', edited'}
        </span>
        <span className="spacer" />
        {((isMine && isMember) || isAdmin) && (
          <Menu variant="ghost" size="small" icon={<Ellipsis />} label="Actions for this comment">
            {isMine && (
              <MenuItem icon={<Pencil />} onSelect={() => setEdit({ text: body, from: version })}>
                Edit
              </MenuItem>
            )}
            <MenuItem icon={<Trash2 />} danger onSelect={() => setDeleting(true)}>
              Delete
            </MenuItem>
          </Menu>
        )}
      </div>
      {pin && <PinLink pin={pin} pageBase={`/reports/${reportId}`} />}
      {(!edit || edit.from === null) && <Markdown text={body} handles={handles} />}
      {edit && (
        <Composer
          text={edit.text}
          onChange={(text) => setEdit({ ...edit, text })}
          action="Save"
          onSubmit={() => save(edit)}
        >
          <Button onClick={() => setEdit(null)}>Cancel</Button>
        </Composer>
      )}
      {deleting && (
        <FormDialog
          title="Delete the comment?"
          action="Delete"
          danger
          onSubmit={() => api(url, { method: 'DELETE' })}
          onClose={() => setDeleting(false)}
        >
          <p>This cannot be undone.</p>
        </FormDialog>
      )}
    </article>
  );
}
