import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { SharedPage } from '@/components/team/share/shared-page';

export const metadata: Metadata = { title: 'Shared report' };

export default async function Page({ params }: { params: Promise<{ token: string }> }): Promise<ReactNode> {
  return <SharedPage token={(await params).token} />;
}
