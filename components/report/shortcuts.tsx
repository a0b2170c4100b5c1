'use client';

import { Keyboard } from 'lucide-react';
import { useEffect, useEffectEvent, useState, type ReactNode } from 'react';
import { Button, Dialog } from '@/components/ui';
import styles from './shortcuts.module.css';

/** Single keys that work anywhere on the page, except while typing or in a dialog. */
export function useShortcuts(shortcuts: Record<string, () => void>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if ((event.target as Element).closest('input:not([type=radio]), textarea, select, dialog, [role=menu]')) return;
    if (!Object.hasOwn(shortcuts, event.key)) return;
    event.preventDefault();
    shortcuts[event.key]();
  });
  useEffect(() => {
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  }, []);
}

const SHEET: Record<string, [keys: string, meaning: string][]> = {
  Anywhere: [
    ['1 … 9', 'Go to a tab'],
    ['/', 'Search; Enter then leads into the graph'],
    ['g', 'Go to the flame graph'],
    ['x', 'Clear the filter'],
    ['?', 'Show this sheet'],
  ],
  'Shape of a flame graph': [
    ['t', 'Flame or icicle'],
    ['l', 'Widest frames first'],
    ['i', 'Invert: leaves first'],
    ['r', 'Collapse recursion'],
  ],
  'In a heat map': [
    ['← → ↑ ↓', 'Move; with Shift, extend'],
    ['Enter', 'Filter by the selection'],
  ],
  'In the timeline': [
    ['w s', 'Zoom in or out'],
    ['a d', 'Pan'],
    ['f 0', 'Zoom to the selection, or to the whole'],
    ['← → ↑ ↓', 'Select the next slice or track'],
    ['Esc', 'Clear the selection'],
  ],
  'In a flame graph': [
    ['← → ↑ ↓', 'Select a frame'],
    ['Enter', 'Zoom in to it'],
    ['Backspace', 'Zoom out a level'],
    ['Esc', 'Zoom all the way out'],
    ['n N', 'Next or previous match'],
  ],
  'The selected frame': [
    ['d', 'Callers and callees'],
    ['a', 'Inspect its address'],
    ['w', 'Why it has no name'],
    ['f s', 'Focus on the function, or the subtree'],
    ['h o', 'Hide the function, or its object'],
    ['c', 'Comment on it'],
    ['y', 'Copy its name'],
  ],
};

export function focusFlameGraph(): void {
  document.querySelector<HTMLElement>('main div[role=application], main [data-node]')?.focus();
}

export function ShortcutSheet(): ReactNode {
  const [open, setOpen] = useState(false);
  useShortcuts({ '?': () => setOpen(true), g: focusFlameGraph });
  return (
    <>
      <Button
        variant="ghost"
        className={styles.opener}
        icon={<Keyboard />}
        label="Keyboard shortcuts"
        onClick={() => setOpen(true)}
      />
      {open && (
        <Dialog title="Keyboard shortcuts" width={740} onClose={() => setOpen(false)}>
          <div className={styles.sheet}>
            {Object.entries(SHEET).map(([group, shortcuts]) => (
              <section key={group}>
                <h3>{group}</h3>
                <dl>
                  {shortcuts.map(([keys, meaning]) => (
                    <div key={keys}>
                      <dt>{keys.split(' ').map((key) => (key === '…' ? key : <kbd key={key}>{key}</kbd>))}</dt>
                      <dd>{meaning}</dd>
                    </div>
                  ))}
                </dl>
              </section>
            ))}
          </div>
          <p className="muted">The browser’s Back button undoes any step.</p>
        </Dialog>
      )}
    </>
  );
}
