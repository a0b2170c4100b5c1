import type { ReactNode } from 'react';
import { Badge, MiddleText, type Tone } from '@/components/ui';
import { formatCount, plural } from '@/lib/base/format';
import type { AttachedFileInfo, AttachmentInfo } from '@/lib/symbol-store/status';
import type { FileOutcome } from '@/lib/symbols/file-outcomes';
import styles from './resolution.module.css';

const TONES: Record<FileOutcome['status'], Tone> = { used: 'success', refused: 'danger', unused: 'neutral' };

function FileLine({ file: { name, outcome }, isAlone }: { file: AttachedFileInfo; isAlone: boolean }): ReactNode {
  if (!outcome) return null;
  return (
    <p className={styles.outcome}>
      <Badge tone={TONES[outcome.status]}>{outcome.status}</Badge> {!isAlone && <code>{name}</code>}{' '}
      <span className="muted">{outcome.detail}</span>
    </p>
  );
}

/** One drop of files, and what became of each. */
export function AttachmentItem({ attachment, remove }: { attachment: AttachmentInfo; remove: ReactNode }): ReactNode {
  const { name, files, fileCount, namedBefore, namedAfter, warnings } = attachment;
  // What it once gave is gone if a later file has replaced it.
  const isInUse = files.some(({ outcome }) => (outcome?.status ?? 'used') === 'used');
  const gained = isInUse ? (namedAfter ?? namedBefore) - namedBefore : 0;
  return (
    <li>
      <div className={styles.line}>
        <MiddleText text={name} />
        {fileCount > 1 && <span className="muted">{plural(fileCount, 'file')}</span>}
        <span className="spacer" />
        {namedAfter === null && <Badge>waiting</Badge>}
        {gained !== 0 && (
          <Badge tone={gained > 0 ? 'success' : 'neutral'} title="Samples whose leaf got a name when it was attached">
            {`${gained < 0 ? '−' : '+'}${formatCount(Math.abs(gained))} named`}
          </Badge>
        )}
        {remove}
      </div>
      {files.map((file, at) => (
        <FileLine key={at} file={file} isAlone={fileCount === 1 && file.name === name} />
      ))}
      {fileCount > files.length && <p className="muted">And {plural(fileCount - files.length, 'more file')}.</p>}
      {warnings.map((warning, at) => (
        <p key={at} className="muted">
          {warning}
        </p>
      ))}
    </li>
  );
}
