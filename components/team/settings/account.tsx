'use client';

import { KeyRound, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { api } from '@/components/api';
import { Button, Card, DataTable, Empty, Facts, Field, Input, Loaded, Loading, type Column } from '@/components/ui';
import type { ApiTokenRow } from '@/lib/team/api-tokens';
import { LONGEST } from '@/lib/team/rules';
import { NewPassword } from '../account/new-password';
import { ErrorNotice, FormDialog, SecretDialog } from '../forms';
import { useAction, useSession, useTeamQuery, type Json } from '../queries';
import { ACTIONS_HEADER } from '../share/link-parts';
import styles from '../team.module.css';
import { Time } from '../time';
import { SaveForm } from './save-form';

const TOKENS = '/api/v1/account/tokens';

function Tokens(): ReactNode {
  const query = useTeamQuery<{ tokens: ApiTokenRow[] }>(TOKENS);
  const [asking, setAsking] = useState(false);
  const [token, setToken] = useState<string | null>(null);
  const revoke = useAction((id: string) => api(`${TOKENS}/${id}`, { method: 'DELETE' }));
  const columns: Column<Json<ApiTokenRow>>[] = [
    { id: 'name', header: 'Name', cell: ({ name }) => name },
    { id: 'hint', minor: 2, header: 'Ends in', width: 100, cell: ({ hint }) => <code>…{hint}</code> },
    { id: 'created', minor: 1, header: 'Made', width: 120, cell: ({ createdAt }) => <Time at={createdAt} /> },
    { id: 'used', header: 'Last used', width: 120, cell: ({ lastUsedAt }) => <Time at={lastUsedAt} /> },
    {
      id: 'actions',
      header: ACTIONS_HEADER,
      width: 92,
      cell: ({ id }) => (
        <Button size="small" onClick={() => revoke.mutate(id)}>
          Revoke
        </Button>
      ),
    },
  ];
  const add = (
    <Button size="small" icon={<Plus />} onClick={() => setAsking(true)}>
      New token
    </Button>
  );
  return (
    <Card
      flush
      title="API tokens"
      description="For scripts and tickscope upload. A token can do all that you can."
      actions={add}
    >
      <ErrorNotice error={revoke.error} />
      <Loaded query={query}>
        {({ tokens }) => (
          <DataTable
            label="API tokens"
            rows={tokens}
            columns={columns}
            rowKey={({ id }) => id}
            empty={<Empty icon={<KeyRound />} title="No tokens" />}
          />
        )}
      </Loaded>
      {asking && (
        <FormDialog
          title="New API token"
          action="Create token"
          onSubmit={async (json) => setToken((await api<{ token: string }>(TOKENS, { json })).token)}
          onClose={() => setAsking(false)}
        >
          <Field label="What is it for?">
            <Input name="name" required maxLength={LONGEST.name} autoComplete="off" />
          </Field>
        </FormDialog>
      )}
      {token && !asking && (
        <SecretDialog
          title="API token"
          value={token}
          explanation="Copy it now: only its hash is kept. tickscope upload reads it from TICKSCOPE_TOKEN."
          onClose={() => setToken(null)}
        />
      )}
    </Card>
  );
}

export function AccountSettings(): ReactNode {
  const user = useSession()?.user;
  if (!user) return <Loading />;
  return (
    <>
      <div className={styles.halves}>
        <Card title="Profile">
          <SaveForm action="Save name" onSave={(json) => api('/api/v1/account', { method: 'PATCH', json })}>
            <Facts
              facts={[
                ['Email', user.email],
                ['Mention', `@${user.handle}`],
                ['Role', user.role],
              ]}
            />
            <Field label="Name">
              <Input name="name" defaultValue={user.name} required maxLength={LONGEST.name} autoComplete="name" />
            </Field>
          </SaveForm>
        </Card>
        <Card title="Password" description="Changing it ends your other sessions and your API tokens">
          <SaveForm clears action="Change password" onSave={(json) => api('/api/v1/account/password', { json })}>
            <Field label="Current password">
              <Input name="currentPassword" type="password" autoComplete="current-password" required />
            </Field>
            <NewPassword name="newPassword" label="New password" />
          </SaveForm>
        </Card>
      </div>
      <Tokens />
    </>
  );
}
