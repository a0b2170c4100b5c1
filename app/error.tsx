'use client';

import type { ReactNode } from 'react';
import { Shell } from '@/components/shell/shell';
import { Failed } from '@/components/ui';

export default function PageError({ error, reset }: { error: Error; reset: () => void }): ReactNode {
  return (
    <Shell>
      <Failed title="This page could not be shown" error={error} onRetry={reset} />
    </Shell>
  );
}
