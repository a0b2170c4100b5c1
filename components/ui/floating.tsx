'use client';

import { useLayoutEffect, useRef, useState, type ComponentProps, type ReactNode } from 'react';
import styles from './overlays.module.css';

/** A place in the window. */
export interface Point {
  x: number;
  y: number;
}

interface FloatingProps extends ComponentProps<'div'> {
  at: Point;
  gap?: number;
  /** `end` puts the box's right edge at the point. */
  align?: 'start' | 'end';
}

const WINDOW_MARGIN = 8;

/** A box above everything else, dialogs included, below a point or above it when there is no room. */
export function Floating({ at, gap = 0, align = 'start', ...rest }: FloatingProps): ReactNode {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return;
    if (!box.matches(':popover-open')) box.showPopover();
    const { offsetWidth: width, offsetHeight: height } = box;
    const left = Math.min(align === 'end' ? at.x - width : at.x + gap, innerWidth - width - WINDOW_MARGIN);
    const top = at.y + gap + height + WINDOW_MARGIN > innerHeight ? at.y - gap - height : at.y + gap;
    box.style.left = `${Math.max(WINDOW_MARGIN, left)}px`;
    box.style.top = `${Math.max(WINDOW_MARGIN, top)}px`;
  });
  return <div ref={ref} popover="manual" {...rest} />;
}

/** Details beside the pointer, for charts: pass the event's clientX and clientY. */
export function HoverCard({ at, children }: { at: Point; children: ReactNode }): ReactNode {
  return (
    <Floating role="tooltip" at={at} gap={14} className={styles.tooltip}>
      {children}
    </Floating>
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
