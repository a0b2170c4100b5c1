'use client';

import { FileUp } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useRefreshReport, useReportSource } from '@/components/api';
import { SymbolDrop } from '@/components/resolution/symbol-drop';
import { Button, Dialog } from '@/components/ui';

const KINDS = {
  source: {
    title: 'Attach source',
    path: 'source',
    hint: 'Files, the project’s folder, an archive of it, or a debug source package',
  },
  symbol: {
    title: 'Attach files',
    path: 'symbols',
    hint: 'The binary, its debug file, .dwo or .dwp files, vmlinux, a module or a jitdump',
  },
};

/** Nothing for those who may not change the report. */
export function AttachButton({ what }: { what: keyof typeof KINDS }): ReactNode {
  const { apiBase, readOnly } = useReportSource();
  const refresh = useRefreshReport();
  const [isOpen, setOpen] = useState(false);
  const { title, path, hint } = KINDS[what];
  if (readOnly) return null;
  return (
    <>
      <Button size="small" icon={<FileUp />} onClick={() => setOpen(true)}>
        {title}
      </Button>
      {isOpen && (
        <Dialog title={title} width={640} onClose={() => setOpen(false)}>
          <div className="stack">
            <SymbolDrop
              {...{ what, hint }}
              endpoint={`${apiBase}/${path}`}
              working="Reading the files"
              onDone={() => refresh().then(() => setOpen(false))}
            />
            <p className="muted">
              They are kept with this report. The resolution page lists them, and can remove them.
            </p>
          </div>
        </Dialog>
      )}
    </>
  );
}
