import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { ShareLinks } from '@/components/team/share/share-links';
import { UploadLinks } from '@/components/team/share/upload-links';

export const metadata: Metadata = { title: 'Links' };

export default function Page(): ReactNode {
  return (
    <>
      <ShareLinks />
      <UploadLinks />
    </>
  );
}
