'use client';

import { useState, type ReactNode } from 'react';
import { Button, Dialog } from '@/components/ui';
import { droppedFiles } from '@/components/upload/parcel';
import type { PickedFile } from '@/components/upload/tar-blob';
import { usePageDrop } from '@/components/upload/use-page-drop';
import { Attachments } from './attach';
import styles from './resolution.module.css';

/** Attaches what is dropped on any tab of a report, and says what became of it. */
export function DropToAttach(): ReactNode {
  const [dropped, setDropped] = useState<Promise<PickedFile[]> | null>(null);
  const { isDragging } = usePageDrop({ isFallback: true, onDrop: (transfer) => setDropped(droppedFiles(transfer)) });
  const close = (): void => setDropped(null);
  if (!dropped) return isDragging && <div className={styles.dropHint}>Drop to attach as symbols</div>;
  return (
    <Dialog title="Attach symbols" width={620} onClose={close} footer={<Button onClick={close}>Done</Button>}>
      <Attachments dropped={dropped} />
    </Dialog>
  );
}
