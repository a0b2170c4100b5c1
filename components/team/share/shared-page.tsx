'use client';

import { EyeOff, Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { ComparePage } from '@/components/compare/compare-page';
import { ReportPage } from '@/components/report/report-page';
import { Shell } from '@/components/shell/shell';
import { Badge, Failed, Loading } from '@/components/ui';
import type { SharedState } from '@/lib/server/routes/team/shares';
import { REDACTION_LABELS } from '@/lib/team/redactions';
import { useTeamQuery } from '../queries';

/** What a share link opens. */
export function SharedPage({ token }: { token: string }): ReactNode {
  const apiBase = `/api/v1/shares/${token}`;
  const { data: link, error } = useTeamQuery<SharedState>(apiBase, { refreshMs: () => 0 });
  const source = { apiBase, pageBase: `/s/${token}`, readOnly: true, reportId: null, sharesCode: link?.showsCode };
  const hidden = link?.redactions.map((redaction) => REDACTION_LABELS[redaction].name.toLowerCase()).join(', ');
  const badges = (
    <>
      {hidden && (
        <Badge tone="warning" title={`Hidden: ${hidden}`}>
          <EyeOff /> Redacted
        </Badge>
      )}
      <Badge>
        <Lock /> Read-only
      </Badge>
    </>
  );
  return (
    <Shell guest width={link && !error ? 'full' : 'normal'} account={link && badges}>
      {error ? (
        <Failed title="This link cannot be opened" error={error} />
      ) : !link ? (
        <Loading height={300} />
      ) : link.kind === 'comparison' ? (
        <ComparePage source={{ ...source, apiBase: `${apiBase}/comparison` }} follows={[apiBase]} />
      ) : (
        <ReportPage source={source} />
      )}
    </Shell>
  );
}
