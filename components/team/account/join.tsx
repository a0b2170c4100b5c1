'use client';

import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/api';
import { Button, ButtonLink, Field, Input, Loading } from '@/components/ui';
import type { AccountLinkInfo } from '@/lib/team/account-links';
import { LONGEST } from '@/lib/team/rules';
import { ErrorNotice, Form, type FormValues } from '../forms';
import { useSession } from '../queries';
import { GuestCard } from './guest-card';
import { NewPassword } from './new-password';
import { SingleSignOnButton } from './sign-in';

function wordsFor({ kind, role }: AccountLinkInfo): { title: string; description: string; action: string } {
  if (kind === 'reset') {
    return {
      title: 'Choose a new password',
      description: 'This signs you out everywhere else, and revokes your API tokens.',
      action: 'Set password',
    };
  }
  if (kind === 'setup') {
    return {
      title: 'Set up Tickscope',
      description: 'This account owns the server, and can invite others.',
      action: 'Create account',
    };
  }
  const description = `You have been invited as ${role === 'admin' ? 'an' : 'a'} ${role}.`;
  return { title: 'Join the team', description, action: 'Create account' };
}

/** Where set-up, invitation and reset links lead. */
export function Join({ token }: { token: string }): ReactNode {
  const url = `/api/v1/join/${token}`;
  const { data: link, error } = useQuery({
    queryKey: [url],
    queryFn: () => api<AccountLinkInfo>(url),
    staleTime: Infinity,
  });
  const provider = useSession()?.singleSignOn;
  const join = useMutation({
    mutationFn: (json: FormValues) => api(url, { json }),
    onSuccess: () => location.replace('/'),
  });

  if (error) {
    return (
      <GuestCard title="This link does not work">
        <p>{error.message}</p>
        <ButtonLink href="/">Go to Tickscope</ButtonLink>
      </GuestCard>
    );
  }
  if (!link) {
    return (
      <GuestCard title="Welcome">
        <Loading height={240} />
      </GuestCard>
    );
  }
  const { action, ...heading } = wordsFor(link);
  return (
    <GuestCard {...heading}>
      {provider && link.kind === 'invitation' && <SingleSignOnButton name={provider} invitation={token} />}
      <Form onValues={join.mutate}>
        {link.kind !== 'reset' && (
          <Field label="Name">
            <Input name="name" autoComplete="name" required maxLength={LONGEST.name} autoFocus />
          </Field>
        )}
        <Field label="Email" hint={!link.email && 'To sign in with. Tickscope sends no mail.'}>
          <Input
            name="email"
            type="email"
            autoComplete="username"
            required
            defaultValue={link.email ?? ''}
            readOnly={!!link.email}
          />
        </Field>
        <NewPassword name="password" label="Password" />
        <ErrorNotice error={join.error} />
        <Button type="submit" variant="primary" busy={join.isPending || join.isSuccess}>
          {action}
        </Button>
      </Form>
    </GuestCard>
  );
}
