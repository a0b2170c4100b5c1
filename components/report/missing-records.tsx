'use client';

import type { ReactNode } from 'react';
import { Notice } from '@/components/ui';
import { describeLosses } from '@/lib/profile/losses';
import { useAbout } from './about';

/** The overview has the warnings, and the Waiting tab says what follows for it. */
const TABS_THAT_SAY_SO = ['overview', 'waiting'];

/** Above any figures that missing records leave too low. */
export function MissingRecords({ tab }: { tab: string }): ReactNode {
  const losses = describeLosses(useAbout().recording);
  if (!losses || TABS_THAT_SAY_SO.includes(tab)) return null;
  return <Notice tone="warning">{losses} Counts and totals are too low, and a gap there is no idleness.</Notice>;
}
