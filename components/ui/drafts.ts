// Text that has been typed and not yet sent. It lives outside React and in the tab's storage, so that it outlasts a
// closed dialog, Back, a reload, and signing in again.
'use client';

import { useCallback, useSyncExternalStore } from 'react';

const PREFIX = 'tickscope.draft.';
const WRITER = 'tickscope.writer';

const drafts = new Map<string, unknown>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Storage can be switched off, or too small for a pasted trace. A draft then lasts only as long as the page. */
function withStorage<Result>(act: (storage: Storage) => Result): Result | undefined {
  try {
    return act(sessionStorage);
  } catch {
    return undefined;
  }
}

function readDraft<Draft>(key: string): Draft | null {
  if (!drafts.has(key)) drafts.set(key, withStorage((storage) => JSON.parse(storage.getItem(PREFIX + key)!)) ?? null);
  return drafts.get(key) as Draft | null;
}

function writeDraft(key: string, draft: unknown): void {
  drafts.set(key, draft);
  withStorage((storage) => {
    storage.removeItem(PREFIX + key);
    if (draft !== null) storage.setItem(PREFIX + key, JSON.stringify(draft));
  });
  for (const listener of listeners) listener();
}

/** Null discards it. A function is given the draft as it is by then, which matters after a request. */
export type SetDraft<Draft> = (next: Draft | null | ((now: Draft | null) => Draft | null)) => void;

export function useDraft<Draft extends object | string>(key: string): [Draft | null, SetDraft<Draft>] {
  const draft = useSyncExternalStore(
    subscribe,
    () => readDraft<Draft>(key),
    () => null,
  );
  const setDraft = useCallback<SetDraft<Draft>>(
    (next) => writeDraft(key, typeof next === 'function' ? next(readDraft<Draft>(key)) : next),
    [key],
  );
  return [draft, setDraft];
}

/** Discards what anyone else typed in this tab. `userId` is empty on signing out. */
export function keepDraftsOf(userId: string): void {
  withStorage((storage) => {
    const writer = storage.getItem(WRITER);
    storage.setItem(WRITER, userId);
    if (writer === null || writer === userId) return;
    for (const key of Object.keys(storage)) if (key.startsWith(PREFIX)) writeDraft(key.slice(PREFIX.length), null);
  });
}
