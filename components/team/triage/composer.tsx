'use client';

import { useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { Button, TextArea } from '@/components/ui';
import { LONGEST } from '@/lib/team/rules';
import { ErrorNotice } from '../forms';
import { Avatar } from '../marks';
import { usePeople, useSubmit } from '../queries';

interface ComposerProps {
  text: string;
  onChange: (text: string) => void;
  action: string;
  onSubmit: () => Promise<unknown>;
  /** Controls to put before the button. */
  children?: ReactNode;
}

const MOST_SUGGESTED = 5;

/** A Markdown box that completes @mentions. */
export function Composer({ text, onChange, action, onSubmit, children }: ComposerProps): ReactNode {
  const box = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(0);
  const submit = useSubmit(onSubmit);
  const typed = /(?<![\w@/.])@([\w.-]*)$/.exec(text.slice(0, caret))?.[1].toLowerCase();
  const suggested = usePeople()
    .filter(({ handle, name }) => typed !== undefined && `${handle} ${name}`.toLowerCase().includes(typed))
    .slice(0, MOST_SUGGESTED);

  function mention(handle: string): void {
    const area = box.current!;
    area.setRangeText(`${handle} `, caret - typed!.length, caret, 'end');
    area.focus();
    setCaret(area.selectionEnd);
    onChange(area.value);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const sends = event.key === 'Enter' && (event.ctrlKey || event.metaKey);
    if (sends && text.trim()) submit.mutate();
    else if (event.key === 'Tab' && !event.shiftKey && suggested.length > 0) mention(suggested[0].handle);
    else return;
    event.preventDefault();
  }

  return (
    <div className="stack" style={{ gap: 8 }}>
      <TextArea
        ref={box}
        autoFocus
        aria-label="Comment"
        placeholder="Markdown works, and @ mentions someone. Ctrl+Enter sends."
        rows={3}
        maxLength={LONGEST.comment}
        value={text}
        onChange={({ target }) => {
          setCaret(target.selectionEnd);
          onChange(target.value);
        }}
        onSelect={({ currentTarget }) => setCaret(currentTarget.selectionEnd)}
        onKeyDown={onKeyDown}
      />
      {suggested.length > 0 && (
        <div role="group" aria-label="People to mention" className="row">
          {suggested.map(({ handle, name }) => (
            <Button
              key={handle}
              size="small"
              icon={<Avatar name={name} />}
              title={name}
              onClick={() => mention(handle)}
            >
              @{handle}
            </Button>
          ))}
        </div>
      )}
      <ErrorNotice error={submit.error} />
      <div className="row" style={{ flexWrap: 'nowrap' }}>
        {children}
        <span className="spacer" />
        <Button variant="primary" disabled={!text.trim()} busy={submit.isPending} onClick={() => submit.mutate()}>
          {action}
        </Button>
      </div>
    </div>
  );
}
