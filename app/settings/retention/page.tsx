import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { RetentionSettings } from '@/components/team/settings/retention';

export const metadata: Metadata = { title: 'Retention' };

export default function Page(): ReactNode {
  return <RetentionSettings />;
}
