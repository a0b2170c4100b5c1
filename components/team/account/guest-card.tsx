import type { ReactNode } from 'react';
import { PageHeader, Shell } from '@/components/shell/shell';
import { Card, classes } from '@/components/ui';
import styles from '../team.module.css';

/** One short form, for someone who is not signed in. */
export function GuestCard(props: { title: string; description?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <Shell guest width="narrow">
      <div className={classes('stack', styles.guest)}>
        <PageHeader title={props.title} description={props.description} />
        <Card>
          <div className="stack">{props.children}</div>
        </Card>
      </div>
    </Shell>
  );
}
