'use client';

import { Ellipsis, KeyRound, UserRoundCheck, UserRoundPlus, UserRoundX } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { api } from '@/components/api';
import {
  Badge,
  Button,
  Card,
  DataTable,
  Field,
  Input,
  Loaded,
  Menu,
  MenuItem,
  Select,
  type Column,
} from '@/components/ui';
import { ROLES, type Role } from '@/lib/team/access';
import type { Invitation } from '@/lib/team/account-links';
import type { TeamMember } from '@/lib/team/users';
import { ErrorNotice, FormDialog, SecretDialog, type FormValues, type Revealed } from '../forms';
import { PersonName } from '../marks';
import { useAction, useSession, useTeamQuery, type Json } from '../queries';
import { ACTIONS_HEADER } from '../share/link-parts';
import styles from '../team.module.css';
import { Time } from '../time';

const ROLE_POWERS: Record<Role, string> = {
  viewer: 'reads reports and comments',
  member: 'also uploads, triages, comments and shares',
  admin: 'also manages people, and purges',
};

function InviteDialog({ onInvited, onClose }: { onInvited: (link: Revealed) => void; onClose: () => void }): ReactNode {
  async function invite({ role, email }: FormValues): Promise<void> {
    const { url } = await api<{ url: string }>('/api/v1/invitations', { json: { role, email: email || undefined } });
    const explanation = 'Send this to them yourself; it is not shown again. It works once, within 7 days.';
    onInvited({ title: 'Invitation link', value: url, explanation });
  }
  return (
    <FormDialog title="Invite someone" action="Create invitation" onSubmit={invite} onClose={onClose}>
      <Field label="Email (optional)" hint="The link then works only for this address. Single sign-on needs it.">
        <Input name="email" type="email" autoComplete="off" />
      </Field>
      <Field label="Role">
        <Select name="role" defaultValue="member">
          {ROLES.map((role) => (
            <option key={role} value={role}>
              {role}: {ROLE_POWERS[role]}
            </option>
          ))}
        </Select>
      </Field>
    </FormDialog>
  );
}

function Invitations(): ReactNode {
  const invitations = useTeamQuery<{ invitations: Invitation[] }>('/api/v1/invitations').data?.invitations ?? [];
  const revoke = useAction((id: string) => api(`/api/v1/invitations/${id}`, { method: 'DELETE' }));
  const columns: Column<Json<Invitation>>[] = [
    { id: 'email', header: 'For', cell: ({ email }) => email ?? <span className="muted">Whoever has the link</span> },
    { id: 'role', header: 'Role', width: 130, cell: ({ role }) => role },
    { id: 'expires', header: 'Expires', width: 120, cell: ({ expiresAt }) => <Time at={expiresAt} /> },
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
  return (
    invitations.length > 0 && (
      <Card flush title="Open invitations">
        <ErrorNotice error={revoke.error} />
        <DataTable label="Open invitations" rows={invitations} columns={columns} rowKey={({ id }) => id} />
      </Card>
    )
  );
}

export function PeopleSettings(): ReactNode {
  const query = useTeamQuery<{ users: TeamMember[] }>('/api/v1/users');
  const myId = useSession()?.user?.id;
  const [inviting, setInviting] = useState(false);
  const [disabling, setDisabling] = useState<TeamMember | null>(null);
  const [revealed, setRevealed] = useState<Revealed | null>(null);
  const change = useAction(({ id, ...json }: { id: string; role?: string; disabled?: boolean }) =>
    api(`/api/v1/users/${id}`, { method: 'PATCH', json }),
  );
  const reset = useAction(async ({ id, name }: TeamMember) => {
    const { url } = await api<{ url: string }>(`/api/v1/users/${id}/reset-link`, { method: 'POST' });
    const explanation = `With this link ${name} can choose a new password. It works once, within a day.`;
    setRevealed({ title: 'Reset link', value: url, explanation });
  });
  const isFixed = (user: TeamMember): boolean => user.isOwner || user.id === myId;

  const roleOf = (user: TeamMember): ReactNode => {
    if (user.disabled) return <Badge>Disabled</Badge>;
    if (isFixed(user)) return user.isOwner ? 'admin (owner)' : user.role;
    return (
      <Select
        aria-label={`Role of ${user.name}`}
        className={styles.compact}
        value={user.role}
        onChange={({ target }) => change.mutate({ id: user.id, role: target.value })}
      >
        {ROLES.map((role) => (
          <option key={role}>{role}</option>
        ))}
      </Select>
    );
  };
  const actionsFor = (user: TeamMember): ReactNode => (
    <Menu variant="ghost" size="small" icon={<Ellipsis />} label={`Actions for ${user.name}`}>
      {user.disabled ? (
        <MenuItem icon={<UserRoundCheck />} onSelect={() => change.mutate({ id: user.id, disabled: false })}>
          Enable
        </MenuItem>
      ) : (
        <>
          <MenuItem icon={<KeyRound />} disabled={user.isOwner && user.id !== myId} onSelect={() => reset.mutate(user)}>
            Reset the password
          </MenuItem>
          <MenuItem icon={<UserRoundX />} danger disabled={isFixed(user)} onSelect={() => setDisabling(user)}>
            Disable
          </MenuItem>
        </>
      )}
    </Menu>
  );
  const columns: Column<TeamMember>[] = [
    { id: 'name', header: 'Name', sortValue: ({ name }) => name, cell: ({ name }) => <PersonName name={name} /> },
    { id: 'email', header: 'Email', sortValue: ({ email }) => email, cell: ({ email }) => email },
    { id: 'handle', minor: 1, header: 'Mention', cell: ({ handle }) => `@${handle}` },
    { id: 'role', header: 'Role', width: 130, sortValue: ({ role }) => role, cell: roleOf },
    { id: 'actions', header: ACTIONS_HEADER, width: 52, cell: actionsFor },
  ];
  const invite = (
    <Button size="small" variant="primary" icon={<UserRoundPlus />} onClick={() => setInviting(true)}>
      Invite
    </Button>
  );

  return (
    <>
      <ErrorNotice error={change.error ?? reset.error} />
      <Card flush title="People" actions={invite}>
        <Loaded query={query}>
          {({ users }) => <DataTable label="People" rows={users} columns={columns} rowKey={({ id }) => id} />}
        </Loaded>
      </Card>
      <Invitations />
      {inviting && <InviteDialog onInvited={setRevealed} onClose={() => setInviting(false)} />}
      {revealed && !inviting && <SecretDialog {...revealed} onClose={() => setRevealed(null)} />}
      {disabling && (
        <FormDialog
          title={`Disable ${disabling.name}?`}
          action="Disable"
          danger
          onSubmit={() => change.mutateAsync({ id: disabling.id, disabled: true })}
          onClose={() => setDisabling(null)}
        >
          <p>
            They are signed out, their API tokens are revoked, and their share links do not open while they are
            disabled. Their comments and upload links stay.
          </p>
        </FormDialog>
      )}
    </>
  );
}
