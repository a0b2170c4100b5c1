'use client';

import Link from 'next/link';
import { useEffect, useRef, type ReactNode } from 'react';
import { ViewLink } from '@/components/api/url-state';
import styles from './tabs.module.css';

interface TabsProps {
  label: string;
  tabs: readonly { id: string; label: ReactNode; href: string; badge?: ReactNode }[];
  current: string;
  /** The tabs are views of one page, so changing them asks nothing of the server. */
  samePage?: boolean;
}

/** Tabs are links, so that each has an address. For a choice without one, use Segmented. */
export function Tabs({ label, tabs, current, samePage }: TabsProps): ReactNode {
  const row = useRef<HTMLElement>(null);
  useEffect(() => {
    const tab = row.current?.querySelector<HTMLElement>('[aria-current]');
    if (row.current && tab) row.current.scrollLeft = tab.offsetLeft - (row.current.clientWidth - tab.offsetWidth) / 2;
  }, [current]);
  return (
    <nav ref={row} aria-label={label} className={styles.tabs}>
      {tabs.map((tab) => {
        const link = {
          href: tab.href,
          'aria-current': tab.id === current ? ('page' as const) : undefined,
          children: (
            <>
              {tab.label}
              {tab.badge}
            </>
          ),
        };
        return samePage ? <ViewLink key={tab.id} {...link} /> : <Link key={tab.id} prefetch={false} {...link} />;
      })}
    </nav>
  );
}
