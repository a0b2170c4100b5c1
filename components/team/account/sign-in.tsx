'use client';

import { useMutation } from '@tanstack/react-query';
import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, useParams } from '@/components/api';
import { Button, CodeBlock, Field, Input, Loading, Notice } from '@/components/ui';
import { ErrorNotice, Form, type FormValues } from '../forms';
import { useSession } from '../queries';
import { GuestCard } from './guest-card';

const PROVIDER_ERRORS = new Map([
  [
    'not_invited',
    'The provider knows you, but you have no account here. Open your invitation’s link, or ask an admin for one.',
  ],
  ['unfit_invitation', 'The invitation is for another address than the provider’s, or has been used or has expired.'],
  ['account_disabled', 'This account is disabled. Ask an admin.'],
  ['account_not_linked', 'Your address has an account here that cannot be joined to the provider’s. Use its password.'],
  ['access_denied', 'The provider did not let you in.'],
]);

/** Where to go after signing in: only ever a page of this server. */
function destination(next: string | null): string {
  const url = URL.canParse(next ?? '/', location.origin) ? new URL(next ?? '/', location.origin) : null;
  return url?.origin === location.origin && !url.pathname.startsWith('//') ? url.pathname + url.search : '/';
}

interface SingleSignOnProps {
  name: string;
  next?: string | null;
  /** The token of the invitation to join through. */
  invitation?: string;
}

export function SingleSignOnButton({ name, next = null, invitation }: SingleSignOnProps): ReactNode {
  const start = useMutation({
    mutationFn: () =>
      api<{ url: string }>('/api/v1/auth/single-sign-on', { json: { next: destination(next), invitation } }),
    onSuccess: ({ url }) => location.assign(url),
  });
  return (
    <>
      <Button icon={<KeyRound />} busy={start.isPending} onClick={() => start.mutate()}>
        Continue with {name}
      </Button>
      <ErrorNotice error={start.error} />
    </>
  );
}

export function SignIn(): ReactNode {
  const params = useParams();
  const session = useSession();
  const providerError = params.get('error');
  const signIn = useMutation({
    mutationFn: (json: FormValues) => api('/api/v1/session', { json, stayOn401: true }),
    onSuccess: () => location.assign(destination(params.get('next'))),
  });

  if (session && !session.isSetUp) {
    return (
      <GuestCard title="Nobody has an account yet">
        <p>Open the one-time link that the server printed when it started. If that is gone, this prints another:</p>
        <CodeBlock code="npx tickscope reset-password" />
      </GuestCard>
    );
  }
  return (
    <GuestCard title="Sign in">
      {providerError && (
        <Notice tone="danger">
          {PROVIDER_ERRORS.get(providerError) ?? 'Single sign-on failed. The server’s log has the cause.'}
        </Notice>
      )}
      {session?.singleSignOn && <SingleSignOnButton name={session.singleSignOn} next={params.get('next')} />}
      {!session ? (
        <Loading height={200} />
      ) : (
        <Form onValues={signIn.mutate}>
          <Field label="Email">
            <Input name="email" type="email" autoComplete="username" required autoFocus />
          </Field>
          <Field label="Password" hint="Forgotten? An admin can give you a link that sets a new one.">
            <Input name="password" type="password" autoComplete="current-password" required />
          </Field>
          <ErrorNotice error={signIn.error} />
          <Button type="submit" variant="primary" busy={signIn.isPending || signIn.isSuccess}>
            Sign in
          </Button>
        </Form>
      )}
    </GuestCard>
  );
}
