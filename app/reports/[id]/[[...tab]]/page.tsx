import type { ReactNode } from 'react';
import { ReportPage } from '@/components/report/report-page';
import { AppShell } from '@/components/team/app-shell';

export default async function Page({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const { id } = await params;
  return (
    <AppShell width="full">
      <ReportPage
        source={{ apiBase: `/api/v1/reports/${id}`, pageBase: `/reports/${id}`, readOnly: false, reportId: id }}
      />
    </AppShell>
  );
}
