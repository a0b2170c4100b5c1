'use client';

import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { setParams, useParams, useTabHref, useView, ViewLink } from '@/components/api';
import { formatSeconds } from '@/components/charts/format';
import { StackList } from '@/components/events/stack-list';
import { isUnavailable, useAbout } from '@/components/report/about';
import { Button, FunctionName, Loaded, MarkBadges, Segmented } from '@/components/ui';
import { formatPercent } from '@/lib/base/format';
import { stepLabel } from '@/lib/views/waiting/describe';
import type { Moment, StepEvidence } from '@/lib/views/waiting/why';
import styles from './chains.module.css';

function Part({ title, actions, children }: { title: string; actions?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className={styles.part} aria-label={title}>
      <div className="row">
        <h4>{title}</h4>
        {actions}
      </div>
      {children}
    </section>
  );
}

function Stacks({ evidence: { stacks, step } }: { evidence: StepEvidence }): ReactNode {
  const [chosen, setChosen] = useState('0');
  if (step.doing !== 'waiting' && stacks.length === 0) return null;
  const options = stacks.map(({ share }, at) => ({ value: String(at), label: formatPercent(share, 100, 0) }));
  const choice = <Segmented label="Stack, by its share" value={chosen} options={options} onChange={setChosen} />;
  return (
    <Part title={step.doing === 'waiting' ? 'Where it slept' : 'Where it ran'} actions={stacks.length > 1 && choice}>
      {stacks.length > 0 ? (
        <StackList stack={(stacks[Number(chosen)] ?? stacks[0]).frames} />
      ) : (
        <p className="muted">The trace has no stacks for these sleeps.</p>
      )}
    </Part>
  );
}

function MomentRow({ moment, syscall }: { moment: Moment; syscall: string | null }): ReactNode {
  const tabHref = useTabHref();
  const { task, startSeconds, seconds, result } = moment;
  const at = Number((startSeconds + seconds / 2).toFixed(9));
  // The thread may be a waker, which the filter would hide.
  const href = tabHref('tracks', { at, track: task.tid, pid: null, tid: null, comm: null, container: null, cpu: null });
  return (
    <li>
      <strong>{formatSeconds(seconds)}</strong>
      <span>
        <ViewLink href={href} title="Show this moment on the timeline">
          {task.name} ({task.tid}) at {startSeconds.toFixed(6)} s
        </ViewLink>
        {moment.arguments !== null && (
          <span className="mono muted">
            {syscall}({moment.arguments}){result !== null && ` = ${result}`}
          </span>
        )}
      </span>
    </li>
  );
}

function Evidence({ evidence }: { evidence: StepEvidence }): ReactNode {
  const tabHref = useTabHref();
  const { has } = useAbout();
  const { step, seconds, share, functions, heldBy, moments, filter } = evidence;
  const ofTheseThreads = { pid: null, tid: null, comm: null, container: null, ...filter };
  return (
    <>
      <div className={styles.evidenceHead}>
        <h3>
          {step.thread}: <span className="mono">{stepLabel({ ...step, on: step.on && { name: step.on.name } })}</span>
        </h3>
        {step.on && <MarkBadges marks={step.on} />}
        <span className="muted">
          {formatSeconds(seconds)}, or {formatPercent(share, 100)} of the chosen time, goes through this step
        </span>
        <span className="spacer" />
        {has.syscalls && step.syscall && (
          <ViewLink href={tabHref('syscalls', { ...ofTheseThreads, part: 'slowest', syscall: step.syscall })}>
            All such calls
          </ViewLink>
        )}
        {functions.length > 0 && <ViewLink href={tabHref('flame', ofTheseThreads)}>Its CPU flame graph</ViewLink>}
        <ViewLink href={tabHref('waiting', ofTheseThreads)}>All of its time</ViewLink>
        <Button size="small" variant="ghost" icon={<X />} label="Close" onClick={() => setParams({ step: null })} />
      </div>
      <div className={styles.parts}>
        <div className="stack">
          {functions.length > 0 && (
            <Part title="Hottest functions meanwhile">
              <ul className={styles.figures}>
                {functions.map(({ info, share: part }, at) => (
                  <li key={at}>
                    <strong>{formatPercent(part, 100)}</strong>
                    <ViewLink className="quiet" href={tabHref('function', { ...ofTheseThreads, function: info.key })}>
                      <FunctionName of={info} />
                    </ViewLink>
                  </li>
                ))}
              </ul>
            </Part>
          )}
          {heldBy.length > 0 && (
            <Part title="Who had the CPU meanwhile">
              <ul className={styles.figures}>
                {heldBy.map(({ thread, seconds: held }, at) => (
                  <li key={at}>
                    <strong>{formatSeconds(held)}</strong>
                    {thread ?? <span className="muted">nobody: the CPU was on its way out of idle</span>}
                  </li>
                ))}
              </ul>
            </Part>
          )}
          {step.doing === 'further' ? (
            <p className="muted">
              This stands for the middle of a long chain. “All of its time” shows how it goes on from here.
            </p>
          ) : (
            <Part title="Longest moments">
              <ul className={styles.figures}>
                {moments.map((moment, at) => (
                  <MomentRow key={at} moment={moment} syscall={step.syscall} />
                ))}
              </ul>
            </Part>
          )}
        </div>
        <Stacks evidence={evidence} />
      </div>
    </>
  );
}

export function StepEvidencePanel({ step }: { step: string }): ReactNode {
  const query = useView('whyStep', { step, all: useParams().get('all') });
  // The filter has changed, and no time goes through the step any more.
  if (query.data && (isUnavailable(query.data) || !query.data.evidence)) return null;
  return (
    <section className={styles.evidence} aria-label="Evidence">
      <Loaded query={query} height={180}>
        {(result) => !isUnavailable(result) && <Evidence key={step} evidence={result.evidence!} />}
      </Loaded>
    </section>
  );
}
