import { CircleAlert, CircleCheck, FileArchive, RotateCw, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, ButtonLink, Progress } from '@/components/ui';
import { formatBytes, formatPercent } from '@/lib/base/format';
import { dismiss, isSending, type Transfer } from './transfers';
import styles from './upload.module.css';

function describe({ phase, progress, bytes, captures = 1, error }: Transfer): string {
  switch (phase) {
    case 'uploading':
      return `Uploading: ${formatBytes(progress * bytes)} of ${formatBytes(bytes)}`;
    case 'reconnecting':
      return `Connection lost at ${formatBytes(progress * bytes)} of ${formatBytes(bytes)}. Reconnecting…`;
    case 'queued':
      return 'Stored. Waiting for a worker…';
    case 'reading':
      return `Reading samples: ${formatPercent(progress, 1, 0)}`;
    case 'resolving':
      return 'Resolving addresses…';
    case 'ready':
      return captures > 1 ? `It holds ${captures} captures, and each has its own report.` : 'Ready.';
    case 'received':
      return 'Received. Thank you.';
    case 'failed':
      return error ?? 'It failed.';
  }
}

export function TransferRow({ transfer }: { transfer: Transfer }): ReactNode {
  const { key, name, phase, progress, reportId, retry, cancel } = transfer;
  const isDone = phase === 'ready' || phase === 'received';
  const hasFailed = phase === 'failed';
  const Icon = hasFailed ? CircleAlert : isDone ? CircleCheck : FileArchive;
  const close = (): void => {
    cancel?.();
    dismiss(key);
  };
  return (
    <li className={styles.transfer} data-phase={phase}>
      <Icon />
      <div className={styles.transferText}>
        <strong className="truncate" title={name}>
          {name}
        </strong>
        <span key={String(hasFailed)} role={hasFailed ? 'alert' : undefined} className="numeric">
          {describe(transfer)}
        </span>
        {!isDone && !hasFailed && <Progress value={phase === 'queued' ? null : progress} label={name} />}
      </div>
      {phase === 'ready' && (
        <ButtonLink href={`/reports/${reportId}`} variant="primary" size="small" onClick={close}>
          Open report
        </ButtonLink>
      )}
      {hasFailed && retry && (
        <Button size="small" icon={<RotateCw />} onClick={retry}>
          Try again
        </Button>
      )}
      <Button
        variant="ghost"
        size="small"
        icon={<X />}
        label={isSending(transfer) ? `Cancel the upload of ${name}` : `Dismiss ${name}`}
        onClick={close}
      />
    </li>
  );
}
