// What the chosen threads waited for in the end, and the evidence for each step on the way.
import { allRows } from '@/lib/base/columns';
import { firstNotBefore } from '@/lib/base/sorted';
import { NONE } from '@/lib/profile/profile';
import type { Filter, Query } from '@/lib/query/filter';
import type { FunctionInfo } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { functionsOfStack } from '@/lib/query/named-stack';
import { SWITCH, textParameter } from '@/lib/query/parameters';
import { threadTask, type Task } from '@/lib/query/tasks';
import { argumentsText, resultText } from '../syscalls/call-text';
import { declareView } from '../view';
import { blindSpotsOf } from './blind-spots';
import { bottleneckOf } from './bottleneck';
import { chainGraphOf, type ChainGraph } from './chain-graph';
import type { Span } from './chain-sums';
import { stepKey, type Step } from './describe';
import { endingsOf } from './endings';
import { filterOfThreads } from './like-threads';
import { storyOf, type Story } from './story';
import { stretchesOf } from './stretches';
import { subjectOf, type Subject } from './subject';
import { sumBy } from '../sums';
import { timeSplitOf, type Cause, type TimeSplit } from './time-split';

export interface Why
  extends Pick<TimeSplit, 'seconds' | 'isEstimate' | 'chosen' | 'causes'>, Pick<Subject, 'chosenBy'> {
  story: Pick<Story, 'headline' | 'detail'> | null;
  /** What the trace lacks. */
  blindSpots: string[];
}

export const WHY_PARAMETERS = {
  /** Where the filter names no thread: all threads, and not only those that matter. */
  all: SWITCH,
};

export function whyOf(report: IndexedReport, asked: Filter, wantsAll: boolean | null): Why {
  const { filter, chosenBy } = subjectOf(report, asked, wantsAll);
  const { seconds, isEstimate, chosen, causes } = timeSplitOf(report, filter);
  const ofBottleneck = chosenBy === 'bottleneck' && asked.from === null && asked.to === null && !asked.cpus;
  const story = storyOf(report, filter, ofBottleneck ? bottleneckOf(report)! : undefined);
  return {
    ...{ seconds, isEstimate, chosen, chosenBy, causes },
    story: story && { headline: story.headline, detail: story.detail },
    blindSpots: blindSpotsOf(report.profile),
  };
}

function splitFor(report: IndexedReport, { filter, all }: Query<typeof WHY_PARAMETERS>): TimeSplit {
  return timeSplitOf(report, subjectOf(report, filter, all).filter);
}

const MOST_CAUSES = 100;

export const whyView = declareView(
  { parameters: WHY_PARAMETERS, needs: ['scheduler'] },
  (report, query): Why & { graph: ChainGraph } => {
    const why = whyOf(report, query.filter, query.all);
    return { ...why, causes: why.causes.slice(0, MOST_CAUSES), graph: chainGraphOf(splitFor(report, query)) };
  },
);

export interface Moment {
  task: Task;
  startSeconds: number;
  seconds: number;
  /** The system call's, where it slept in one and the trace has them. */
  arguments: string | null;
  result: string | null;
}

export interface StepEvidence extends Pick<Cause, 'functions' | 'heldBy'> {
  step: Step;
  /** Selects its threads. */
  filter: Record<string, string>;
  /** The chosen threads' time that goes through it. */
  seconds: number;
  share: number;
  /** Leaf first. `share` is in percent of the step's time asleep, or of its samples. */
  stacks: { frames: FunctionInfo[]; share: number }[];
  /** The longest. */
  moments: Moment[];
}

const MOST_STACKS = 3;

/** Null where the chosen threads' time goes through no such step. */
export const whyStepView = declareView(
  { parameters: { ...WHY_PARAMETERS, step: textParameter('hashes') }, needs: ['scheduler'] },
  (report, query): { evidence: StepEvidence | null } => {
    const split = splitFor(report, query);
    const { steps, longest } = split.sums;
    const step = allRows(steps.count).findIndex((each) => stepKey(steps.describe(each)) === query.step);
    if (step < 0) return { evidence: null };
    const seconds = sumBy(split.ways, (way) => (way.steps.includes(step) ? way.seconds : 0));
    const stacks = split.stacksOf(step);
    const inStacks = sumBy(stacks, ({ value }) => value);
    const evidence = {
      step: steps.describe(step),
      filter: filterOfThreads(report.profile, steps.threadsOf(step).threads),
      seconds,
      share: (100 * seconds) / split.seconds,
      functions: split.functionsOf(step),
      heldBy: split.holdersOf(step),
      stacks: stacks.slice(0, MOST_STACKS).map(({ second: stack, value }) => {
        return { frames: functionsOfStack(report, stack), share: (100 * value) / inStacks };
      }),
      moments: (longest.at(step) ?? []).map((span) => momentOf(report, span)),
    };
    return { evidence };
  },
);

function momentOf(report: IndexedReport, span: Span): Moment {
  const call = callAround(report, span);
  return {
    task: threadTask(report.profile, span.thread),
    startSeconds: span.fromNs / 1e9,
    seconds: (span.toNs - span.fromNs) / 1e9,
    arguments: call === NONE ? null : argumentsText(report, call),
    result: call === NONE ? null : resultText(report, call),
  };
}

/** The row of the system call in which the thread slept, or NONE. */
function callAround(report: IndexedReport, { thread, row }: Span): number {
  const calls = report.profile.tables.syscalls?.columns;
  const { startNs, wait } = stretchesOf(report);
  if (!calls || wait[row] === NONE) return NONE;
  const begun = firstNotBefore(calls.timeNs.length, (call) => calls.timeNs[call] <= startNs[row]);
  const call = calls.thread.subarray(0, begun).lastIndexOf(thread);
  return call !== NONE && calls.number[call] === endingsOf(report).syscall[wait[row]] ? call : NONE;
}
