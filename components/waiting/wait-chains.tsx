'use client';

import { CircleSlash } from 'lucide-react';
import type { ReactNode } from 'react';
import { setParams, useParam, useView } from '@/components/api';
import { formatSeconds } from '@/components/charts/format';
import { isUnavailable, NotRecorded } from '@/components/report/about';
import { Card, Empty, Loaded, Notice, Switch } from '@/components/ui';
import { plural } from '@/lib/base/format';
import type { ChainGraph } from '@/lib/views/waiting/chain-graph';
import { CHOICE_MEANINGS } from '@/lib/views/waiting/describe';
import type { Why } from '@/lib/views/waiting/why';
import { ChainDiagram } from './chain-diagram';
import styles from './chains.module.css';
import { StepEvidencePanel } from './step-evidence';

function Chains({ why }: { why: Why & { graph: ChainGraph } }): ReactNode {
  const [step, setStep] = useParam('step');
  const { story, graph, seconds, chosenBy, blindSpots } = why;
  if (!story) {
    return (
      <Empty title="No thread’s time passes the filter" icon={<CircleSlash />}>
        The scheduler’s records say nothing of these threads at this time.
      </Empty>
    );
  }
  return (
    <div className="stack">
      <p className={styles.story}>
        <strong>{story.headline}.</strong> {story.detail}
      </p>
      {blindSpots.length > 0 && (
        <Notice tone="neutral" title="What this trace lacks">
          {blindSpots.join(' ')}
        </Notice>
      )}
      <ChainDiagram {...{ graph, seconds }} selected={step} onSelect={(key) => setStep(key === step ? null : key)} />
      <p className="muted">Click a step for its stacks, calls and moments. {CHOICE_MEANINGS[chosenBy]}</p>
      {step && <StepEvidencePanel step={step} />}
    </div>
  );
}

export function WaitChains(): ReactNode {
  const [all] = useParam('all');
  const query = useView('why', { all });
  const why = query.data && !isUnavailable(query.data) ? query.data : null;
  const description =
    why?.story &&
    `${plural(why.chosen.count, 'thread')}, ${formatSeconds(why.seconds)} in all` +
      (why.isEstimate ? '; estimated from slices of that time' : '');
  const allThreads = (
    <Switch checked={all === '1'} onChange={(on) => setParams({ all: on, step: null })}>
      All threads
    </Switch>
  );
  return (
    <Card title="What the time ends in" description={description} actions={why?.chosenBy !== 'filter' && allThreads}>
      <Loaded query={query} height={360}>
        {(result) => (isUnavailable(result) ? <NotRecorded {...result} /> : <Chains why={result} />)}
      </Loaded>
    </Card>
  );
}
