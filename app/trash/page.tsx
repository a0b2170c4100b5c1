import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { AppShell } from '@/components/team/app-shell';
import { Trash } from '@/components/team/inbox/trash';

export const metadata: Metadata = { title: 'Trash' };

export default function Page(): ReactNode {
  return (
    <AppShell>
      <Trash />
    </AppShell>
  );
}
