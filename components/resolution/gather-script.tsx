'use client';

import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { useView } from '@/components/api';
import { ButtonLink, CodeBlock, Dialog, Loaded } from '@/components/ui';

const FILE_NAME = 'gather-symbols.sh';

export function GatherScript({ onClose }: { onClose: () => void }): ReactNode {
  const query = useView('gather-script', {}, { filtered: false });
  const download = query.data && (
    <ButtonLink
      variant="primary"
      icon={<Download />}
      download={FILE_NAME}
      href={`data:text/x-shellscript;charset=utf-8,${encodeURIComponent(query.data.script)}`}
    >
      Download {FILE_NAME}
    </ButtonLink>
  );
  return (
    <Dialog title="Gather the missing symbols" width={820} onClose={onClose} footer={download}>
      <div className="stack">
        <p>
          Run it as root on the traced host, while the processes still run: <code>sudo sh {FILE_NAME}</code>. It only
          reads, and packs one archive to drop on this page. Its manifest of build ids proves each match.
        </p>
        <Loaded query={query}>{({ script }) => <CodeBlock code={script} maxHeight={400} />}</Loaded>
      </div>
    </Dialog>
  );
}
