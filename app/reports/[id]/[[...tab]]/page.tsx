import type { ReactNode } from 'react';
import { AppShell } from '@/components/team/app-shell';
import { TeamReport } from '@/components/team/team-report';

export default async function Page({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const { id } = await params;
  return (
    <AppShell width="full">
      <TeamReport key={id} id={id} />
    </AppShell>
  );
}
