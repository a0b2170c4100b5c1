'use client';

import type { UseQueryResult } from '@tanstack/react-query';
import { Share2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { urlOf } from '@/components/api';
import { Card, DataTable, Empty, Loaded, type Column } from '@/components/ui';
import { REDACTION_LABELS, REDACTIONS } from '@/lib/team/redactions';
import type { ShareLinkRow } from '@/lib/team/share-links';
import { ReportLink } from '../marks';
import { useTeamQuery, type Json } from '../queries';
import { Time } from '../time';
import { ACTIONS_HEADER, Expiry, LinkActions } from './link-parts';

export type ShareLink = Json<ShareLinkRow> & { url: string };

export const SHARE_LINKS = '/api/v1/share-links';

function hiddenBy({ redactions, showsCode }: ShareLink): ReactNode {
  if (showsCode) return 'Nothing, and shows code';
  const names = redactions.map((redaction) => REDACTION_LABELS[redaction].name).join(', ');
  return <span title={names}>{redactions.length === REDACTIONS.length ? 'All five' : names || 'Nothing'}</span>;
}

const SUBJECT: Column<ShareLink> = {
  id: 'subject',
  header: 'Opens',
  cell: ({ report, baseline }) => (
    <>
      {baseline && <ReportLink report={baseline} />}
      {baseline && ' against '}
      <ReportLink report={report} />
    </>
  ),
};

const COLUMNS: Column<ShareLink>[] = [
  {
    id: 'label',
    header: 'For',
    cell: ({ label, baseline }) =>
      label || <span className="muted">{baseline ? 'A comparison' : 'Anyone with the link'}</span>,
  },
  { id: 'hides', minor: 2, header: 'Hides', cell: hiddenBy },
  { id: 'creator', minor: 1, header: 'Made by', width: 120, cell: ({ creator }) => creator.name },
  { id: 'opened', minor: 3, header: 'Last opened', width: 110, cell: ({ lastOpenedAt }) => <Time at={lastOpenedAt} /> },
  { id: 'expires', header: 'Expires', width: 110, cell: (link) => <Expiry link={link} /> },
  {
    id: 'actions',
    header: ACTIONS_HEADER,
    width: 124,
    cell: (link) => <LinkActions link={link} apiPath={`${SHARE_LINKS}/${link.id}`} />,
  },
];

export function useShareLinks(reportId?: string): UseQueryResult<{ links: ShareLink[] }> {
  return useTeamQuery<{ links: ShareLink[] }>(urlOf(SHARE_LINKS, { report: reportId }));
}

/** The links to one report, if it has any; or, without `reportId`, all links. */
export function ShareLinks({ reportId }: { reportId?: string }): ReactNode {
  const query = useShareLinks(reportId);
  if (reportId && !query.data?.links.length) return null;
  const empty = (
    <Empty icon={<Share2 />} title="No share links">
      Make one with Share on a report or a comparison.
    </Empty>
  );
  return (
    <Card flush title={reportId ? 'Links to this report' : 'Share links'}>
      <Loaded query={query}>
        {({ links }) => (
          <DataTable
            label="Share links"
            rows={links}
            columns={reportId ? COLUMNS : [SUBJECT, ...COLUMNS]}
            rowKey={({ id }) => id}
            empty={empty}
          />
        )}
      </Loaded>
    </Card>
  );
}
