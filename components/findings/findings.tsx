'use client';

import { ArrowRight, ChevronDown, CircleCheck, Info, OctagonAlert, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { urlOf, useReportSource, useView, ViewLink } from '@/components/api';
import { useFilter } from '@/components/report/filter';
import { Card, classes, Loaded } from '@/components/ui';
import type { Finding } from '@/lib/profile/finding';
import styles from './findings.module.css';

const ICONS = { critical: OctagonAlert, warning: TriangleAlert, info: Info };
/** The rest start folded, so that the first screen also has room for where the time went. */
const OPEN_AT_FIRST = 2;

/** It leads, in larger type, and the others are often only its symptoms. */
const isBottleneck = ({ id }: Finding): boolean => id === 'bottleneck';

function FindingItem({ finding, open }: { finding: Finding; open: boolean }): ReactNode {
  const { pageBase } = useReportSource();
  const { event } = useFilter();
  const { severity, title, evidence, remedy, link } = finding;
  const Icon = ICONS[severity];
  return (
    <details className={classes(styles.finding, isBottleneck(finding) && styles.leading)} open={open}>
      <summary>
        <Icon role="img" aria-hidden={false} aria-label={severity} className={styles[severity]} />
        <strong>{title}</strong>
        <span className={styles.preview} aria-hidden>
          {evidence}
        </span>
        <ChevronDown className={styles.chevron} />
      </summary>
      <div className={styles.text}>
        <p>{evidence}</p>
        <p className={styles.remedy}>
          <strong>What to do.</strong> {remedy}
        </p>
        {link && (
          <ViewLink
            href={urlOf(`${pageBase}/${link.tab}`, { event, ...link.query })}
            aria-label={`Show the evidence: ${title}`}
          >
            Show the evidence <ArrowRight />
          </ViewLink>
        )}
      </div>
    </details>
  );
}

/** `quietIfNone` is for a recording so empty that "nothing wrong" would mislead. */
export function Findings({ quietIfNone }: { quietIfNone: boolean }): ReactNode {
  const query = useView('findings', { event: useFilter().event }, { filtered: false });
  if (quietIfNone && !query.data?.findings.length) return null;
  return (
    <Card flush title="Findings" description="in the whole recording">
      <Loaded query={query} height={120}>
        {({ findings }) =>
          findings.length > 0 ? (
            findings.map((finding, index) => (
              <FindingItem
                key={finding.id + index}
                finding={finding}
                open={index < (isBottleneck(findings[0]) ? 1 : OPEN_AT_FIRST)}
              />
            ))
          ) : (
            <p className={styles.none}>
              <CircleCheck /> No rule found anything wrong. Rules stay silent where there is too little to judge by.
            </p>
          )
        }
      </Loaded>
    </Card>
  );
}
