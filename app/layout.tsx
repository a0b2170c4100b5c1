import type { Metadata } from 'next';
import { cookies } from 'next/headers';
import type { ReactNode } from 'react';
import { ApiProvider } from '@/components/api/provider';
import { THEME_COOKIE } from '@/components/shell/theme';
import './globals.css';

export const metadata: Metadata = { title: { default: 'Tickscope', template: '%s · Tickscope' } };

// Each response carries its own content-security nonce, so no page can be rendered ahead of time.
export const dynamic = 'force-dynamic';

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const theme = (await cookies()).get(THEME_COOKIE)?.value;
  return (
    <html lang="en" data-theme={theme === 'light' || theme === 'dark' ? theme : undefined}>
      <body>
        <ApiProvider>{children}</ApiProvider>
      </body>
    </html>
  );
}
