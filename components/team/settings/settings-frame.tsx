'use client';

import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { PageHeader } from '@/components/shell/shell';
import { Tabs } from '@/components/ui';
import { hasRole, type Role } from '@/lib/team/access';
import { AppShell } from '../app-shell';
import { useSession } from '../queries';

const SECTIONS: { href: string; label: string; role: Role }[] = [
  { href: '/settings', label: 'Account', role: 'viewer' },
  { href: '/settings/links', label: 'Links', role: 'member' },
  { href: '/settings/people', label: 'People', role: 'admin' },
  { href: '/settings/retention', label: 'Retention', role: 'admin' },
];

export function SettingsFrame({ children }: { children: ReactNode }): ReactNode {
  const user = useSession()?.user ?? { role: 'viewer' as const };
  const tabs = SECTIONS.filter(({ role }) => hasRole(user, role)).map(({ href, label }) => ({ id: href, href, label }));
  return (
    <AppShell>
      <PageHeader title="Settings" />
      <Tabs label="Settings" tabs={tabs} current={usePathname()} />
      {children}
    </AppShell>
  );
}
