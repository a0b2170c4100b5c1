import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { Join } from '@/components/team/account/join';

export const metadata: Metadata = { title: 'Welcome' };

export default async function Page({ params }: { params: Promise<{ token: string }> }): Promise<ReactNode> {
  return <Join token={(await params).token} />;
}
