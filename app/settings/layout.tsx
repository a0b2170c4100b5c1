import type { ReactNode } from 'react';
import { SettingsFrame } from '@/components/team/settings/settings-frame';

export default function Layout({ children }: { children: ReactNode }): ReactNode {
  return <SettingsFrame>{children}</SettingsFrame>;
}
