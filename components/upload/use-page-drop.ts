import { useEffect, useEffectEvent, useState } from 'react';

interface PageDrop {
  onDrop: (transfer: DataTransfer) => void;
  onPaste?: (clipboard: DataTransfer) => void;
  /** It stands back while the page has another taker. */
  isFallback?: boolean;
}

let takers = 0;

/** Takes drops and pastes from the whole page, since a near miss would make the browser open the file instead. */
export function usePageDrop(handlers: PageDrop): { isDragging: boolean } {
  const [isDragging, setDragging] = useState(false);
  const onDrop = useEffectEvent(handlers.onDrop);
  const onPaste = useEffectEvent((clipboard: DataTransfer) => handlers.onPaste?.(clipboard));
  const { isFallback = false } = handlers;
  const takesPastes = handlers.onPaste !== undefined;
  useEffect(() => {
    const listening = new AbortController();
    const options = { signal: listening.signal };
    if (!isFallback) takers++;
    let depth = 0;
    const onDrag = (type: 'dragenter' | 'dragover' | 'dragleave' | 'drop', depthAfter: () => number): void =>
      addEventListener(
        type,
        (event) => {
          if (!event.dataTransfer?.types.includes('Files') || (isFallback && takers > 0)) return;
          event.preventDefault();
          depth = depthAfter();
          setDragging(depth > 0);
          if (type === 'drop') onDrop(event.dataTransfer);
        },
        options,
      );
    onDrag('dragenter', () => depth + 1);
    onDrag('dragover', () => Math.max(1, depth));
    onDrag('dragleave', () => Math.max(0, depth - 1));
    onDrag('drop', () => 0);
    addEventListener(
      'paste',
      (event) => {
        const isTyping = event.target instanceof Element && event.target.closest('input, textarea, dialog');
        if (!takesPastes || isTyping || !event.clipboardData) return;
        event.preventDefault();
        onPaste(event.clipboardData);
      },
      options,
    );
    return () => {
      listening.abort();
      if (!isFallback) takers--;
    };
  }, [isFallback, takesPastes]);
  return { isDragging };
}
