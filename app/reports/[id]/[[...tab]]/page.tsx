import type { ReactNode } from 'react';
import { ReportPage } from '@/components/report/report-page';
import { Shell } from '@/components/shell/shell';

export default async function Page({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const { id } = await params;
  return (
    <Shell width="full">
      <ReportPage
        source={{ apiBase: `/api/v1/reports/${id}`, pageBase: `/reports/${id}`, readOnly: false, reportId: id }}
      />
    </Shell>
  );
}
