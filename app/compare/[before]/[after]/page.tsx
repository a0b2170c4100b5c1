import type { ReactNode } from 'react';
import { AppShell } from '@/components/team/app-shell';
import { TeamComparison } from '@/components/team/team-comparison';

export default async function Page({
  params,
}: {
  params: Promise<{ before: string; after: string }>;
}): Promise<ReactNode> {
  return (
    <AppShell width="full">
      <TeamComparison {...await params} />
    </AppShell>
  );
}
