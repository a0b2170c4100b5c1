import type { ReactNode } from 'react';
import { ComparePage } from '@/components/compare/compare-page';
import { AppShell } from '@/components/team/app-shell';

export default async function Page({
  params,
}: {
  params: Promise<{ before: string; after: string }>;
}): Promise<ReactNode> {
  const { before, after } = await params;
  return (
    <AppShell width="full">
      <ComparePage
        reports={{ before, after }}
        source={{
          apiBase: `/api/v1/comparisons/${before}/${after}`,
          pageBase: `/compare/${before}/${after}`,
          readOnly: false,
          reportId: null,
        }}
      />
    </AppShell>
  );
}
