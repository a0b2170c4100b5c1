// The chosen threads' time, split by what it ended in.
import { group } from 'd3-array';
import { NONE } from '@/lib/profile/profile';
import type { Filter } from '@/lib/query/filter';
import { markCpus, markThreads, rangeNs } from '@/lib/query/filter-marks';
import type { FunctionInfo } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { ChainSums } from './chain-sums';
import { CAUSE_KINDS, type CauseKind, type Step, type UnknownWait } from './describe';
import { detailOf, Ending, UNKNOWN_REASONS } from './endings';
import { followChains, type Choice } from './follow';
import { likeThreadsOf } from './like-threads';
import { sumBy, type Sum } from '../sums';

export interface Cause {
  kind: CauseKind;
  /** The disk, the peer, or why it is unknown. Null for a thread's CPU time, whose `functions` say more. */
  detail: string | null;
  reason: UnknownWait | null;
  /** The last thread of `chain`. */
  thread: string;
  seconds: number;
  /** In percent. */
  share: number;
  /** The heaviest way there. */
  chain: Step[];
  /** For CPU time: the hottest, by the samples taken during it. `share` is in percent of those. */
  functions: { info: FunctionInfo; samples: number; share: number }[];
  /** For a run queue: who had the CPU meanwhile. Null is the idle task. */
  heldBy: { thread: string | null; seconds: number }[];
}

/** The time that went through the same steps to the same cause. */
export interface Way {
  steps: number[];
  /** Index into `causes`. */
  cause: number;
  seconds: number;
}

const MOST_FUNCTIONS = 5;
const MOST_HOLDERS = 5;

export function choiceOf({ profile }: IndexedReport, filter: Filter): Choice {
  const wanted = markThreads(profile, filter);
  const threads = profile.threads.flatMap(({ tid }, thread) =>
    tid !== 0 && (!wanted || wanted[thread]) ? thread : [],
  );
  return { threads, ...rangeNs(filter), cpus: markCpus(filter) };
}

export function timeSplitOf(report: IndexedReport, filter: Filter): TimeSplit {
  return report.remember(splitTime, filter);
}

function splitTime(report: IndexedReport, filter: Filter): TimeSplit {
  const { visitor, isEstimate } = followChains(report, choiceOf(report, filter), () => new ChainSums(report));
  return new TimeSplit(report, visitor, isEstimate);
}

export class TimeSplit {
  readonly seconds: number;
  /** The chosen threads. They have a name if they are alike, or of one program. */
  readonly chosen: { name: string | null; count: number };
  /** Both with the largest first. */
  readonly causes: Cause[];
  readonly ways: Way[];
  /** By cause: its ending, and the device, socket, reason or like threads that tell it from others of that kind. */
  readonly keys: { ending: number; source: number }[];
  private readonly samples: Map<number, Sum[]>;
  private readonly holders: Map<number, Sum[]>;

  constructor(
    private readonly report: IndexedReport,
    readonly sums: ChainSums,
    /** Only slices of the time were followed. */
    readonly isEstimate: boolean,
  ) {
    const { ofThread, groups } = likeThreadsOf(report);
    const [first, ...others] = new Set([...sums.chosen].map((thread) => groups[ofThread[thread]]));
    const program = others.every(({ process }) => process === first.process) ? first?.process : null;
    const only = sums.chosen.size === 1 ? report.profile.threads[[...sums.chosen][0]].name : '';
    this.chosen = { name: only || ((others.length === 0 ? first?.name : program) ?? null), count: sums.chosen.size };
    const merged = sums.withoutStacks();
    this.samples = merged.samples.byFirst();
    this.holders = sums.holders.finish().byFirst();
    const ends = merged.ends.list().map(({ first: path, second: ending, third: source, value }) => {
      const steps = merged.paths.stepsOf(path);
      const isOfThread = ending === Ending.CPU || ending === Ending.RUN_QUEUE || ending === Ending.TIMER;
      return { steps, ending, source: isOfThread ? sums.steps.groupOf(steps.at(-1)!) : source, seconds: value / 1e9 };
    });
    this.seconds = sumBy(ends, ({ seconds }) => seconds);
    const byCause = [...group(ends, ({ ending, source }) => `${ending} ${source}`).values()]
      .map((ways) => ({ ways, seconds: sumBy(ways, ({ seconds }) => seconds) }))
      .sort((a, b) => b.seconds - a.seconds);
    this.keys = byCause.map(({ ways: [{ ending, source }] }) => ({ ending, source }));
    this.causes = byCause.map(({ ways: [{ steps, ending, source }], seconds }) => ({
      kind: CAUSE_KINDS[ending],
      detail: detailOf(report, ending, source),
      reason: ending === Ending.UNKNOWN ? UNKNOWN_REASONS[source] : null,
      thread: sums.steps.threadsOf(steps.at(-1)!).name,
      seconds,
      share: (100 * seconds) / this.seconds,
      chain: steps.map((step) => sums.steps.describe(step)),
      functions: this.functionsOf(steps.at(-1)!),
      heldBy: this.holdersOf(steps.at(-1)!),
    }));
    this.ways = byCause
      .flatMap(({ ways }, cause) => ways.map(({ steps, seconds }) => ({ steps, cause, seconds })))
      .sort((a, b) => b.seconds - a.seconds);
  }

  /** The stacks that a step slept or ran in, each with its time or samples. The largest first. */
  stacksOf(step: number): Sum[] {
    const stacks = this.samples.get(step) ?? this.sums.stackedSteps.list().filter(({ first }) => first === step);
    return stacks.filter(({ second: stack }) => stack !== NONE);
  }

  functionsOf(step: number): Cause['functions'] {
    const { profile, names, functions } = this.report;
    const stacks = this.samples.get(step) ?? [];
    const all = sumBy(stacks, ({ value }) => value);
    const leafOf = ({ second: stack }: Sum): FunctionInfo =>
      functions.infos[names.frames.func[profile.stacks.frame[stack]]];
    return [...group(stacks, leafOf)]
      .map(([info, own]) => ({ info, samples: sumBy(own, ({ value }) => value) }))
      .sort((a, b) => b.samples - a.samples)
      .slice(0, MOST_FUNCTIONS)
      .map((row) => ({ ...row, share: (100 * row.samples) / all }));
  }

  holdersOf(step: number): Cause['heldBy'] {
    const { groups } = likeThreadsOf(this.report);
    return (this.holders.get(step) ?? []).slice(0, MOST_HOLDERS).map(({ second: holder, value }) => ({
      thread: this.report.profile.threads[groups[holder].threads[0]].tid === 0 ? null : groups[holder].name,
      seconds: value / 1e9,
    }));
  }
}
