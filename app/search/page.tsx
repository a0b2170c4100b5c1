import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { AppShell } from '@/components/team/app-shell';
import { SeenBefore } from '@/components/team/inbox/seen-before';

export const metadata: Metadata = { title: 'Seen before' };

export default function Page(): ReactNode {
  return (
    <AppShell>
      <SeenBefore />
    </AppShell>
  );
}
