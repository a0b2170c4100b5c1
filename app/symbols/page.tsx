import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { SymbolStore } from '@/components/resolution/symbol-store';
import { AppShell } from '@/components/team/app-shell';

export const metadata: Metadata = { title: 'Symbol store' };

export default function Page(): ReactNode {
  return (
    <AppShell>
      <SymbolStore />
    </AppShell>
  );
}
