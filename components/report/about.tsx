'use client';

import { CircleSlash } from 'lucide-react';
import { createContext, useContext, type ReactNode } from 'react';
import { Empty } from '@/components/ui';
import type { About, Capabilities, Unavailable } from '@/lib/analysis/results';

export const AboutContext = createContext<About | null>(null);

/** What the report on screen is of, and which views it can feed. */
export function useAbout(): About {
  const about = useContext(AboutContext);
  if (!about) throw new Error('This view belongs inside a ReportPage.');
  return about;
}

/** A debugger's backtraces are stacks too, but they say nothing of where time went. */
export function isProfile(has: Capabilities): boolean {
  return has.samples && !has.debugger;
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
