import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { AppShell } from '@/components/team/app-shell';
import { Inbox } from '@/components/team/inbox/inbox';

export const metadata: Metadata = { title: 'Inbox · Tickscope' };

export default function Page(): ReactNode {
  return (
    <AppShell>
      <Inbox />
    </AppShell>
  );
}
