import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { AccountSettings } from '@/components/team/settings/account';

export const metadata: Metadata = { title: 'Account' };

export default function Page(): ReactNode {
  return <AccountSettings />;
}
