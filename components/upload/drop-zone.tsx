'use client';

import { useQueryClient } from '@tanstack/react-query';
import { ClipboardPaste, FolderOpen, Upload } from 'lucide-react';
import { useRouter } from 'next/navigation';
import { useEffect, useEffectEvent, useRef, useState, type ChangeEvent, type ReactNode } from 'react';
import { Button, classes, useDraft } from '@/components/ui';
import { messageOf } from '@/lib/base/errors';
import { droppedFiles, parcelOf, pickedFrom } from './parcel';
import { PasteDialog, type Pasted } from './paste-dialog';
import type { PickedFile } from './tar-blob';
import { TransferRow } from './transfer-row';
import { dismiss, send, showFailure, useTransfers, type SendOptions, type Transfer } from './transfers';
import styles from './upload.module.css';
import { usePageDrop } from './use-page-drop';

interface DropZoneProps extends Omit<SendOptions, 'onStored'> {
  /** One line, for above a list. */
  compact?: boolean;
  /** Called when a file has been stored. An upload link is not told the report's id. */
  onUploaded?: (reportId: string | undefined) => void;
}

/** Refreshes the list of reports as uploads move on, and opens a lone upload's report when it is ready. */
function useTransferChanges(transfers: Transfer[], onUploaded: DropZoneProps['onUploaded']): void {
  const client = useQueryClient();
  const router = useRouter();
  const seen = useRef(transfers);
  const onChange = useEffectEvent((now: Transfer, before: Transfer | undefined) => {
    if (now.phase === 'received' || (now.reportId && !before?.reportId)) onUploaded?.(now.reportId);
    if (!now.reportId) return;
    void client.invalidateQueries({ predicate: ({ queryKey }) => String(queryKey[0]).startsWith('/api/v1/reports') });
    const isAlone = transfers.every((other) => other === now || other.phase === 'failed');
    const isBusy = document.activeElement?.closest('input:not([type=file]), textarea, dialog');
    if (now.phase !== 'ready' || now.captures !== 1 || !isAlone || isBusy) return;
    router.push(`/reports/${now.reportId}`);
    dismiss(now.key);
  });
  useEffect(() => {
    const earlier = seen.current;
    seen.current = transfers;
    for (const now of transfers) {
      const before = earlier.find(({ key }) => key === now.key);
      if (before?.phase !== now.phase || before.reportId !== now.reportId) onChange(now, before);
    }
  }, [transfers]);
}

export function DropZone({ compact, onUploaded, ...options }: DropZoneProps): ReactNode {
  const transfers = useTransfers();
  const fileInput = useRef<HTMLInputElement>(null);
  const folderInput = useRef<HTMLInputElement>(null);
  const [isPasting, setPasting] = useState(false);
  const [pasted, setPasted] = useDraft<Pasted>('paste');
  useTransferChanges(transfers, onUploaded);

  const sendFiles = (files: PickedFile[]): void => {
    if (files.length > 0) void send(parcelOf(files), options);
    else showFailure('Nothing to upload', 'The folder holds no files.');
  };
  // The text is kept until the server has it.
  const sendText = (file: File): void =>
    void send(parcelOf(pickedFrom([file])), {
      ...options,
      onStored: () => setPasted((now) => (now === pasted ? null : now)),
    });
  const onChoose = ({ target }: ChangeEvent<HTMLInputElement>): void => {
    sendFiles(pickedFrom(target.files ?? []));
    target.value = '';
  };
  const { isDragging } = usePageDrop({
    onDrop(transfer) {
      droppedFiles(transfer).then(sendFiles, (error) => showFailure('The folder could not be read', messageOf(error)));
    },
    onPaste(clipboard) {
      const text = clipboard.getData('text/plain');
      if (clipboard.files.length > 0) return sendFiles(pickedFrom(clipboard.files));
      if (!text.trim()) return;
      setPasted({ text, name: '' });
      setPasting(true);
    },
  });

  return (
    <section aria-label="Upload a trace" className="stack">
      <div className={classes(styles.zone, compact ? styles.compact : styles.large, isDragging && styles.dragging)}>
        <span className={styles.mark}>
          <Upload />
        </span>
        <div className={styles.invitation}>
          <strong>{isDragging ? 'Drop to upload' : 'Drop a trace here'}</strong>
          <span className="muted">
            A LinuxKI archive, perf.data, another profiler’s output or a debugger’s log: files or a folder, packed or
            not.
          </span>
        </div>
        <div className={classes('row', styles.choices)}>
          <Button variant="primary" onClick={() => fileInput.current?.click()}>
            Choose files
          </Button>
          <Button icon={<FolderOpen />} onClick={() => folderInput.current?.click()}>
            Choose a folder
          </Button>
          <Button icon={<ClipboardPaste />} onClick={() => setPasting(true)}>
            Paste text
          </Button>
        </div>
        <input ref={fileInput} type="file" multiple hidden aria-label="Trace files" onChange={onChoose} />
        <input
          ref={folderInput}
          type="file"
          hidden
          aria-label="Trace folder"
          onChange={onChoose}
          {...{ webkitdirectory: '' }}
        />
      </div>
      {transfers.length > 0 && (
        <ul aria-label="Uploads" className={styles.transfers}>
          {transfers.map((transfer) => (
            <TransferRow key={transfer.key} transfer={transfer} />
          ))}
        </ul>
      )}
      {isPasting && (
        <PasteDialog draft={pasted} onDraft={setPasted} onSend={sendText} onClose={() => setPasting(false)} />
      )}
    </section>
  );
}
