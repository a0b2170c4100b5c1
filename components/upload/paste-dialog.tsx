import type { ReactNode } from 'react';
import { Button, Dialog, Field, Input, TextArea, type SetDraft } from '@/components/ui';
import { plural } from '@/lib/base/format';

/** A text area this full makes the browser crawl. */
const MOST_EDITABLE = 500_000;

export interface Pasted {
  text: string;
  name: string;
}

interface PasteDialogProps {
  draft: Pasted | null;
  onDraft: SetDraft<Pasted>;
  onSend: (file: File) => void;
  onClose: () => void;
}

export function PasteDialog({ draft, onDraft, onSend, onClose }: PasteDialogProps): ReactNode {
  const { text = '', name = '' } = draft ?? {};
  const isLong = text.length > MOST_EDITABLE;
  const submit = (): void => {
    onSend(new File([text], name.trim() || 'pasted.log'));
    onClose();
  };
  const cancel = (): void => {
    onDraft(null);
    onClose();
  };
  const footer = (
    <>
      <Button onClick={cancel}>Cancel</Button>
      <Button variant="primary" disabled={!text.trim()} onClick={submit}>
        Make a report
      </Button>
    </>
  );
  const hint = isLong
    ? `Only the start is shown. All ${plural(text.length, 'character')} will be sent.`
    : 'Output of perf script, bcc, bpftrace or nsys stats, folded stacks, or backtraces from a debugger or coredumpctl. The format is detected.';
  return (
    <Dialog title="Paste text" width={720} footer={footer} onClose={onClose}>
      <div className="stack">
        <Field label="Text" hint={hint}>
          <TextArea
            className="mono"
            rows={14}
            wrap="off"
            spellCheck={false}
            readOnly={isLong}
            value={isLong ? text.slice(0, 20_000) : text}
            onChange={(event) => onDraft({ text: event.target.value, name })}
          />
        </Field>
        <Field label="Name">
          <Input
            value={name}
            placeholder="pasted.log"
            onChange={(event) => onDraft({ text, name: event.target.value })}
          />
        </Field>
      </div>
    </Dialog>
  );
}
