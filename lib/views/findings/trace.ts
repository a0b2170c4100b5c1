import { formatPercent, plural } from '@/lib/base/format';
import { isApartFromCpu } from '@/lib/profile/event-names';
import type { Finding } from '@/lib/profile/finding';
import { markWords } from '@/lib/profile/marks';
import { functionOfLabel } from '@/lib/query/call-tree';
import { NO_FILTER } from '@/lib/query/filter';
import { displayName, type FunctionInfo } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { largest } from '@/lib/query/paging';
import { counted, select, type Selection } from '@/lib/query/selection';
import { PLAIN_SHAPE } from '@/lib/query/shape';
import { ROOT } from '@/lib/query/tree-builder';
import { markLabels, weighTree, type WeighedTree } from '@/lib/query/weighed-tree';

/** Null when the rule sees nothing wrong. */
export type Verdict = Omit<Finding, 'id'> | null;

export type Rule = (trace: Trace) => Verdict;

/** A share of fewer busy samples than this, or one that rests on fewer hits, is too likely to be chance. */
export const LEAST_SAMPLES = 100;
export const LEAST_HITS = 20;

interface Ranked {
  info: FunctionInfo;
  value: number;
}

/** The busy stacks that hold one of a set of functions. */
export interface Hits {
  value: number;
  /** The outermost of the set in each stack, and what called it; the largest first. */
  functions: Ranked[];
  callers: Ranked[];
}

/** The whole report, and the questions that rules ask of it. */
export class Trace {
  readonly selection: Selection;
  readonly counts: Selection;
  /** The samples say nothing of busy time, as those of a tracepoint do, so no rule may rest on them. */
  readonly isApartFromCpu: boolean;

  constructor(readonly report: IndexedReport) {
    this.selection = select(report, NO_FILTER);
    this.counts = counted(this.selection);
    this.isApartFromCpu = isApartFromCpu(this.selection.event.name);
  }

  get weighed(): WeighedTree {
    return weighTree(this.selection, PLAIN_SHAPE);
  }

  shareOf(value: number): number {
    return value / this.selection.total;
  }

  /** Whether a value is at least this share of busy time, on enough samples to say so. */
  reaches(value: number, share: number): boolean {
    const samples = this.counts.total;
    if (this.isApartFromCpu) return false;
    return samples >= LEAST_SAMPLES && this.shareOf(value) >= share && this.shareOf(value) * samples >= LEAST_HITS;
  }

  percent(value: number): string {
    return formatPercent(value, this.selection.total);
  }

  /** "12.5% of busy time (400 samples)". */
  amount(value: number): string {
    return `${this.percent(value)} of busy time${this.selection.samples.weight ? '' : ` (${plural(value, 'sample')})`}`;
  }

  /** "f (3.1%)". */
  describe({ info, value }: Ranked): string {
    return `${displayName(info)} (${[...markWords(info), this.percent(value)].join(', ')})`;
  }

  through(test: (info: FunctionInfo) => boolean): Hits {
    const { report } = this;
    const marks = report.functions.mark(test);
    const [functions, callers] = [new Map<number, number>(), new Map<number, number>()];
    let value = 0;
    if (marks.includes(1)) {
      const { weighed } = this;
      const { label, parent } = weighed.tree;
      weighed.outermost(markLabels(weighed.tree, marks), ROOT, (node) => {
        value += weighed.total(node);
        add(functions, functionOfLabel(label[node]), weighed.total(node));
        if (parent[node] !== ROOT) add(callers, functionOfLabel(label[parent[node]]), weighed.total(node));
      });
    }
    const { infos } = report.functions;
    const ranked = (sums: Map<number, number>): Ranked[] =>
      largest(sums, 3, ([, sum]) => sum).map(([func, sum]) => ({ info: infos[func], value: sum }));
    return { value, functions: ranked(functions), callers: ranked(callers) };
  }
}

export function add<Key>(sums: Map<Key, number>, key: Key, value: number): void {
  sums.set(key, (sums.get(key) ?? 0) + value);
}

/** A function that the pattern matches whole, apart from a compiler's suffix such as `.isra.0`. */
export function named(pattern: RegExp): (info: FunctionInfo) => boolean {
  const whole = new RegExp(`^(?:${pattern.source})(?:\\.|$)`);
  return ({ name }) => whole.test(name);
}

/** Stacks without `_[k]` marks put kernel functions in user space, but never in a file. */
export function inKernel(pattern: RegExp): (info: FunctionInfo) => boolean {
  const test = named(pattern);
  return (info) => (info.space === 'kernel' || info.object === null) && test(info);
}

export function functionLink({ info }: Ranked): NonNullable<Finding['link']> {
  return { tab: 'function', query: { function: info.key } };
}
