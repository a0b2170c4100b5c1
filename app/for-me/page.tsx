import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { AppShell } from '@/components/team/app-shell';
import { ForMe } from '@/components/team/inbox/for-me';

export const metadata: Metadata = { title: 'For me' };

export default function Page(): ReactNode {
  return (
    <AppShell>
      <ForMe />
    </AppShell>
  );
}
