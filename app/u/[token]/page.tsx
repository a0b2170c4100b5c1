import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { CustomerUpload } from '@/components/team/share/customer-upload';

export const metadata: Metadata = { title: 'Send a trace' };

export default async function Page({ params }: { params: Promise<{ token: string }> }): Promise<ReactNode> {
  return <CustomerUpload token={(await params).token} />;
}
