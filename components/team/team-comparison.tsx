'use client';

import type { ReactNode } from 'react';
import { ComparePage } from '@/components/compare/compare-page';
import { ShareButton } from './share/share-dialog';

export function TeamComparison({ before, after }: { before: string; after: string }): ReactNode {
  const pageBase = `/compare/${before}/${after}`;
  return (
    <ComparePage
      source={{ apiBase: `/api/v1/comparisons/${before}/${after}`, pageBase, readOnly: true, reportId: null }}
      follows={[before, after].map((id) => `/api/v1/reports/${id}`)}
      reports={{ before, after }}
      extensions={{ headerControls: <ShareButton reportId={after} baselineId={before} pageBase={pageBase} /> }}
    />
  );
}
