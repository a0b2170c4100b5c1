'use client';

import { computePosition, flip, offset, shift } from '@floating-ui/dom';
import { useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import styles from './overlays.module.css';

/** A place in the window. */
export interface Point {
  x: number;
  y: number;
}

const WINDOW_MARGIN = 8;
const GAP = 14;

/** Details beside the pointer, above everything else, dialogs included. For charts, pass the event's clientX and clientY. */
export function HoverCard({ at, children }: { at: Point; children: ReactNode }): ReactNode {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const card = ref.current!;
    if (!card.matches(':popover-open')) card.showPopover();
    const pointer = { getBoundingClientRect: () => new DOMRect(at.x, at.y) };
    const middleware = [
      offset({ mainAxis: GAP, crossAxis: GAP }),
      flip({ flipAlignment: false, crossAxis: false, padding: WINDOW_MARGIN }),
      shift({ crossAxis: true, padding: WINDOW_MARGIN }),
    ];
    void computePosition(pointer, card, { strategy: 'fixed', placement: 'bottom-start', middleware }).then(({ x, y }) =>
      Object.assign(card.style, { left: `${x}px`, top: `${y}px` }),
    );
  });
  return (
    <div ref={ref} popover="manual" role="tooltip" className={styles.tooltip}>
      {children}
    </div>
  );
}

/** Shows `content` while its child has the pointer or the focus. */
export function Tooltip({ content, children }: { content: ReactNode; children: ReactNode }): ReactNode {
  const [at, setAt] = useState<Point | null>(null);
  return (
    <span
      className={styles.anchor}
      onPointerMove={(event) => setAt({ x: event.clientX, y: event.clientY })}
      onPointerLeave={() => setAt(null)}
      onFocus={({ target }) =>
        setAt({ x: target.getBoundingClientRect().left, y: target.getBoundingClientRect().bottom - 8 })
      }
      onBlur={() => setAt(null)}
    >
      {children}
      {at && <HoverCard at={at}>{content}</HoverCard>}
    </span>
  );
}
