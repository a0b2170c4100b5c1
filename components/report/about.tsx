'use client';

import { CircleSlash } from 'lucide-react';
import { createContext, useContext, type ReactNode } from 'react';
import { Empty } from '@/components/ui';
import type { About } from '@/lib/views/overview/about';
import type { Unavailable } from '@/lib/views/view';

export const AboutContext = createContext<About | null>(null);

/** What the report on screen is of, and which views it can feed. */
export function useAbout(): About {
  const about = useContext(AboutContext);
  if (!about) throw new Error('This view belongs inside a ReportPage.');
  return about;
}

export function isUnavailable(result: object): result is Unavailable {
  return 'unavailable' in result;
}

/** In place of a view that the input cannot feed. */
export function NotRecorded({ unavailable }: Unavailable): ReactNode {
  return (
    <Empty title="Not in this recording" icon={<CircleSlash />}>
      {unavailable}
    </Empty>
  );
}
