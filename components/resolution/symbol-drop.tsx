'use client';

import { FileUp, FolderUp } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState, type ChangeEvent, type ReactNode } from 'react';
import { urlOf } from '@/components/api';
import { Button, classes, Notice, Progress } from '@/components/ui';
import { droppedFiles, pickedFrom, topNames } from '@/components/upload/parcel';
import { tarBlob, type PickedFile } from '@/components/upload/tar-blob';
import { usePageDrop } from '@/components/upload/use-page-drop';
import { messageOf } from '@/lib/base/errors';
import { formatList } from '@/lib/base/format';
import styles from './resolution.module.css';

interface SymbolDropProps<Answer> {
  /** Where to POST; the file's name is added. */
  endpoint: string;
  /** What is asked for. */
  what?: 'symbol' | 'source';
  hint: string;
  /** What is going on once the last byte is sent. */
  working: string;
  /** Files that were dropped before this was on the page. */
  dropped?: Promise<PickedFile[]>;
  onDone: (answer: Answer) => Promise<unknown>;
}

/** Through XMLHttpRequest, because fetch tells nothing of an upload's progress. */
function send<Answer>(url: string, body: Blob, onProgress: (fraction: number) => void): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open('POST', url);
    request.setRequestHeader('content-type', 'application/octet-stream');
    request.responseType = 'json';
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(new Error('The upload broke off. Check the connection, and drop the files again.'));
    request.onload = () =>
      request.status < 300
        ? resolve(request.response)
        : reject(new Error(request.response?.detail ?? `The server answered ${request.status}.`));
    request.send(body);
  });
}

/** Takes symbol files that are chosen, or dropped anywhere on the page. */
export function SymbolDrop<Answer>(props: SymbolDropProps<Answer>): ReactNode {
  const { endpoint, what = 'symbol', hint, working, dropped, onDone } = props;
  const label = what === 'symbol' ? 'Symbol' : 'Source';
  const [sending, setSending] = useState<{ name: string; fraction: number } | null>(null);
  const [error, setError] = useState<string | null>(null);
  const queue = useRef(Promise.resolve());
  const fileInput = useRef<HTMLInputElement>(null);
  const folderInput = useRef<HTMLInputElement>(null);

  function take(picked: PickedFile[] | Promise<PickedFile[]>): void {
    setError(null);
    queue.current = queue.current
      .then(async () => {
        const files = await picked;
        if (files.length === 0) return;
        const name = formatList(topNames(files), 3);
        // Files are matched by their names, so even a lone one in a folder must travel with its own.
        const loose = files.length > 1 || files[0].path !== name;
        const body = loose ? tarBlob(files) : files[0].file;
        setSending({ name, fraction: 0 });
        await onDone(
          await send<Answer>(urlOf(endpoint, { name, loose }), body, (fraction) => setSending({ name, fraction })),
        );
      })
      .catch((failure: unknown) => setError(messageOf(failure)))
      .finally(() => setSending(null));
  }
  const taken = useRef<typeof dropped>(undefined);
  const onDropped = useEffectEvent(take);
  useEffect(() => {
    if (dropped && taken.current !== dropped) onDropped(dropped);
    taken.current = dropped;
  }, [dropped]);
  function onChoose({ target }: ChangeEvent<HTMLInputElement>): void {
    take(pickedFrom(target.files ?? []));
    target.value = '';
  }
  const { isDragging } = usePageDrop({
    onDrop: (transfer) => take(droppedFiles(transfer)),
    onPaste: (clipboard) => take(pickedFrom(clipboard.files)),
  });

  return (
    <>
      <div className={classes(styles.drop, isDragging && styles.dragging)}>
        {sending ? (
          <div className={styles.sending} role="status">
            <span className="truncate">{sending.fraction < 1 ? `Sending ${sending.name}` : working}</span>
            <Progress label={`Sending ${what} files`} value={sending.fraction < 1 ? sending.fraction : null} />
          </div>
        ) : (
          <>
            <span>
              <strong>Drop {what} files here</strong>
              <span className="muted">{hint}</span>
            </span>
            <span className="row">
              <Button icon={<FileUp />} onClick={() => fileInput.current?.click()}>
                Choose files
              </Button>
              <Button icon={<FolderUp />} onClick={() => folderInput.current?.click()}>
                Folder
              </Button>
            </span>
          </>
        )}
        <input ref={fileInput} type="file" multiple hidden aria-label={`${label} files`} onChange={onChoose} />
        <input
          ref={folderInput}
          type="file"
          hidden
          aria-label={`${label} folder`}
          onChange={onChoose}
          {...{ webkitdirectory: '' }}
        />
      </div>
      {error && (
        <Notice tone="danger" title="Nothing was added">
          {error}
        </Notice>
      )}
    </>
  );
}
