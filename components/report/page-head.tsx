'use client';

import { useEffect, type ReactNode } from 'react';
import styles from './report.module.css';

interface PageHeadProps {
  title: string;
  /** Next to the title. */
  beside?: ReactNode;
  /** Short facts below it. Empty ones are left out. */
  facts: ReactNode[];
  controls: ReactNode;
  tabs?: ReactNode;
  /** At the far end of the tabs. */
  tools?: ReactNode;
}

/** The band at the top of a report or a comparison. It also names the browser's tab. */
export function PageHead({ title, beside, facts, controls, tabs, tools }: PageHeadProps): ReactNode {
  useEffect(() => {
    document.title = `${title} · Tickscope`;
  });
  return (
    <div className={styles.head}>
      <div className={styles.headRow}>
        <div className={styles.identity}>
          <div className={styles.title}>
            <h1 className="truncate" title={title}>
              {title}
            </h1>
            {beside}
          </div>
          <div className={styles.facts}>{facts.map((fact, index) => fact && <span key={index}>{fact}</span>)}</div>
        </div>
        <div className="row">{controls}</div>
      </div>
      {tabs && (
        <div className={styles.tabRow}>
          {tabs}
          <div className={styles.tools}>{tools}</div>
        </div>
      )}
    </div>
  );
}

export function PageBody({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.body}>{children}</div>;
}
