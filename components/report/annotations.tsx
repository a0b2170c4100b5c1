'use client';

import { MessageSquare, MessageSquarePlus } from 'lucide-react';
import { createContext, useContext, type ReactNode } from 'react';
import { Button } from '@/components/ui';
import { plural } from '@/lib/base/format';

export interface AnnotatedFunction {
  /** See `functionKey`. */
  key: string;
  name: string;
  object: string | null;
}

/** How comments that are pinned to functions reach the flame graphs and tables. Keep the value stable. */
export interface Annotations {
  countFor: (target: AnnotatedFunction) => number;
  /** Shows the function's comments, ready for a new one. */
  open: (target: AnnotatedFunction) => void;
  /** The same for a comment that is pinned to the view on screen. */
  openForView: () => void;
  canComment: boolean;
}

export const AnnotationsContext = createContext<Annotations>({
  countFor: () => 0,
  open: () => {},
  openForView: () => {},
  canComment: false,
});

export function useAnnotations(): Annotations {
  return useContext(AnnotationsContext);
}

/** The number of comments on a function. Where there are none, `offer` shows a way to write the first. */
export function CommentMark({ target, offer }: { target: AnnotatedFunction; offer?: boolean }): ReactNode {
  const { countFor, open, canComment } = useAnnotations();
  const count = countFor(target);
  if (count === 0 && !(offer && canComment)) return null;
  return (
    <Button
      variant="ghost"
      size="small"
      data-on-hover={count === 0 ? '' : undefined}
      icon={count > 0 ? <MessageSquare /> : <MessageSquarePlus />}
      label={count > 0 ? `${plural(count, 'comment')} on ${target.name}` : `Comment on ${target.name}`}
      onClick={() => open(target)}
    >
      {count > 0 && count}
    </Button>
  );
}
