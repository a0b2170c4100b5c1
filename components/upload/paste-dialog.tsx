import { useState, type ReactNode } from 'react';
import { Button, Dialog, Field, Input, TextArea } from '@/components/ui';
import { plural } from '@/lib/base/format';

/** A text area this full makes the browser crawl. */
const MOST_EDITABLE = 500_000;

interface PasteDialogProps {
  initialText: string;
  onSend: (file: File) => void;
  onClose: () => void;
}

export function PasteDialog({ initialText, onSend, onClose }: PasteDialogProps): ReactNode {
  const [text, setText] = useState(initialText);
  const [name, setName] = useState('');
  const isLong = text.length > MOST_EDITABLE;
  const submit = (): void => {
    onSend(new File([text], name.trim() || 'pasted.log'));
    onClose();
  };
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" disabled={!text.trim()} onClick={submit}>
        Make a report
      </Button>
    </>
  );
  const hint = isLong
    ? `Only the start is shown. All ${plural(text.length, 'character')} will be sent.`
    : 'Output of perf script, folded stacks, or a debugger’s backtraces. The format is detected.';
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
            onChange={(event) => setText(event.target.value)}
          />
        </Field>
        <Field label="Name">
          <Input value={name} placeholder="pasted.log" onChange={(event) => setName(event.target.value)} />
        </Field>
      </div>
    </Dialog>
  );
}
