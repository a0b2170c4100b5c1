'use client';

import { Plus, Upload } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { api } from '@/components/api';
import {
  Button,
  Card,
  DataTable,
  Empty,
  Field,
  Input,
  Loaded,
  Select,
  type ButtonLook,
  type Column,
} from '@/components/ui';
import { formatBytes } from '@/lib/base/format';
import { LONGEST } from '@/lib/team/rules';
import type { UploadLinkRow } from '@/lib/team/upload-links';
import { FormDialog, SecretDialog, type FormValues } from '../forms';
import { useTeamQuery, type Json } from '../queries';
import styles from '../team.module.css';
import { Time } from '../time';
import { ACTIONS_HEADER, Expiry, ExpiryField, LinkActions } from './link-parts';

type Row = Json<UploadLinkRow> & { url: string };

const PATH = '/api/v1/upload-links';
const GIB = 2 ** 30;
const QUOTAS = [100 * 2 ** 20, GIB, 5 * GIB, 20 * GIB, 100 * GIB];

export function NewUploadLink(look: ButtonLook): ReactNode {
  const [asking, setAsking] = useState(false);
  const [url, setUrl] = useState<string | null>(null);
  async function create({ label, quotaBytes, expiresInDays }: FormValues): Promise<void> {
    const json = { label, quotaBytes: Number(quotaBytes), expiresInDays: Number(expiresInDays) };
    setUrl((await api<Row>(PATH, { json })).url);
  }
  return (
    <>
      <Button {...look} onClick={() => setAsking(true)}>
        New upload link
      </Button>
      {asking && (
        <FormDialog title="New upload link" action="Create link" onSubmit={create} onClose={() => setAsking(false)}>
          <p>
            Whoever has the link can send traces into the inbox, with a note. They need no account and see nothing else.
          </p>
          <Field label="Who is it for?" hint="Such as a customer or a ticket. Only the team sees this.">
            <Input name="label" required maxLength={LONGEST.name} autoComplete="off" />
          </Field>
          <div className={styles.fields}>
            <ExpiryField defaultValue={7} />
            <Field label="Quota, for all uploads">
              <Select name="quotaBytes" defaultValue={5 * GIB}>
                {QUOTAS.map((bytes) => (
                  <option key={bytes} value={bytes}>
                    {formatBytes(bytes)}
                  </option>
                ))}
              </Select>
            </Field>
          </div>
        </FormDialog>
      )}
      {url && !asking && (
        <SecretDialog
          title="Upload link"
          value={url}
          explanation="Send this to whoever has the trace. Settings lists it, and can revoke it."
          onClose={() => setUrl(null)}
        />
      )}
    </>
  );
}

const COLUMNS: Column<Row>[] = [
  { id: 'label', header: 'For', cell: ({ label }) => label },
  {
    id: 'used',
    minor: 3,
    header: 'Used',
    width: 170,
    cell: (link) => `${formatBytes(link.usedBytes)} of ${formatBytes(link.quotaBytes)}`,
  },
  { id: 'creator', minor: 1, header: 'Made by', width: 120, cell: ({ creator }) => creator.name },
  { id: 'lastUsed', minor: 2, header: 'Last used', width: 110, cell: ({ lastUsedAt }) => <Time at={lastUsedAt} /> },
  { id: 'expires', header: 'Expires', width: 110, cell: (link) => <Expiry link={link} /> },
  {
    id: 'actions',
    header: ACTIONS_HEADER,
    width: 124,
    cell: (link) => <LinkActions link={link} apiPath={`${PATH}/${link.id}`} />,
  },
];

export function UploadLinks(): ReactNode {
  const query = useTeamQuery<{ links: Row[] }>(PATH);
  const empty = <Empty icon={<Upload />} title="No upload links" />;
  return (
    <Card
      flush
      title="Upload links"
      description="For sending a trace without an account"
      actions={<NewUploadLink size="small" icon={<Plus />} />}
    >
      <Loaded query={query}>
        {({ links }) => (
          <DataTable label="Upload links" rows={links} columns={COLUMNS} rowKey={({ id }) => id} empty={empty} />
        )}
      </Loaded>
    </Card>
  );
}
