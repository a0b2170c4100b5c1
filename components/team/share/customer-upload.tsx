'use client';

import type { ReactNode } from 'react';
import { PageHeader, Shell } from '@/components/shell/shell';
import { Field, Loaded, TextArea, useDraft } from '@/components/ui';
import { DropZone } from '@/components/upload/drop-zone';
import { FirstTraceGuide } from '@/components/upload/first-trace-guide';
import { formatBytes } from '@/lib/base/format';
import type { UploadLinkInfo } from '@/lib/server/routes/team/upload-links';
import { useTeamQuery } from '../queries';
import { Time } from '../time';

/** The note travels in a header of the upload's first request, and headers are small. */
const LONGEST_NOTE = 2000;

/** All that the holder of an upload link sees. */
export function CustomerUpload({ token }: { token: string }): ReactNode {
  const [typed, setNote] = useDraft<string>(`note.${token}`);
  const note = typed ?? '';
  const quota = useTeamQuery<UploadLinkInfo>(`/api/v1/upload-links/${token}/quota`);
  return (
    <Shell guest width="narrow">
      <PageHeader
        title="Send a trace"
        description="It goes straight to the team that gave you this link. You need no account."
      />
      <Loaded query={quota} height={280}>
        {({ remainingBytes, expiresAt }) => (
          <div className="stack">
            <Field label="Note" hint="What was slow, and when? Write it first: it is sent with the file.">
              <TextArea value={note} maxLength={LONGEST_NOTE} onChange={({ target }) => setNote(target.value)} />
            </Field>
            <DropZone token={token} note={note} onUploaded={() => void quota.refetch()} />
            <p className="muted">
              This link takes {formatBytes(remainingBytes)} more. It expires <Time at={expiresAt} />.
            </p>
            <FirstTraceGuide sample={false} />
          </div>
        )}
      </Loaded>
    </Shell>
  );
}
