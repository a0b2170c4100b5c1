'use client';

import { LogOut, Settings, Trash2 } from 'lucide-react';
import { usePathname } from 'next/navigation';
import { useEffect, type ComponentProps, type ReactNode } from 'react';
import { api } from '@/components/api';
import { NavLink, Shell } from '@/components/shell/shell';
import { keepDraftsOf, Menu, MenuItem, MenuSeparator } from '@/components/ui';
import { Avatar, Count } from './marks';
import { useSession } from './queries';
import styles from './team.module.css';

const PAGES = { '/': 'Inbox', '/for-me': 'For me', '/search': 'Seen before', '/symbols': 'Symbols' };

async function signOut(): Promise<void> {
  await api('/api/v1/session', { method: 'DELETE' });
  keepDraftsOf('');
  // A whole load, so that nothing of the account stays in memory.
  location.assign('/sign-in');
}

/** The frame of every page behind sign-in. */
export function AppShell({ width, children }: Pick<ComponentProps<typeof Shell>, 'width' | 'children'>): ReactNode {
  const path = usePathname();
  const { user, unread = 0 } = useSession() ?? {};
  const userId = user?.id;
  useEffect(() => {
    if (userId) keepDraftsOf(userId);
  }, [userId]);
  const navigation = Object.entries(PAGES).map(([href, name]) => (
    <NavLink key={href} href={href} current={path === href}>
      {name}
      {href === '/for-me' && unread > 0 && <Count>{unread}</Count>}
    </NavLink>
  ));
  const account = user && (
    <Menu
      variant="ghost"
      label={`Account of ${user.name}`}
      icon={<Avatar name={user.name} />}
      text={<span className={styles.wideOnly}>{user.name}</span>}
    >
      <MenuItem icon={<Settings />} href="/settings">
        Settings
      </MenuItem>
      <MenuItem icon={<Trash2 />} href="/trash">
        Trash
      </MenuItem>
      <MenuSeparator />
      <MenuItem icon={<LogOut />} onSelect={signOut}>
        Sign out
      </MenuItem>
    </Menu>
  );
  return <Shell {...{ width, navigation, account }}>{children}</Shell>;
}
