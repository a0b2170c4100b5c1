import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { PeopleSettings } from '@/components/team/settings/people';

export const metadata: Metadata = { title: 'People' };

export default function Page(): ReactNode {
  return <PeopleSettings />;
}
