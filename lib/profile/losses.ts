import { group } from 'd3-array';
import { formatCpuList, formatDuration } from '@/lib/base/format';
import { lastAtOrBelow } from '@/lib/base/sorted';
import type { Loss, Recording } from './profile';

/** Spans of time, merged where they touch. */
export class Spans {
  readonly starts: number[] = [];
  readonly ends: number[] = [];

  constructor(spans: Pick<Loss, 'fromNs' | 'toNs'>[]) {
    for (const { fromNs, toNs } of spans.toSorted((a, b) => a.fromNs - b.fromNs)) {
      if (fromNs <= this.ends.at(-1)!) this.ends.push(Math.max(this.ends.pop()!, toNs));
      else {
        this.starts.push(fromNs);
        this.ends.push(toNs);
      }
    }
  }

  get totalNs(): number {
    return this.ends.reduce((sum, endNs, at) => sum + endNs - this.starts[at], 0);
  }

  /** A loss lies between two records, so touching one's edge is no overlap. */
  overlaps(fromNs: number, toNs: number): boolean {
    if (this.starts.length === 0) return false;
    const next = lastAtOrBelow(this.ends, fromNs) + 1;
    return this.starts[next] < toNs;
  }
}

/** Answers whether records may be missing in a span of time. */
export class Losses {
  readonly onAnyCpu: Spans;
  private readonly byCpu = new Map<number, Spans>();

  constructor(losses: Loss[] = []) {
    this.onAnyCpu = new Spans(losses);
    const lists = group(losses, ({ cpu }) => cpu);
    for (const [cpu, list] of lists) this.byCpu.set(cpu, new Spans(list));
  }

  get isEmpty(): boolean {
    return this.byCpu.size === 0;
  }

  /** For how long this CPU's records are missing. */
  missingNsOn(cpu: number): number {
    return this.byCpu.get(cpu)?.totalNs ?? 0;
  }

  overlapsOn(cpu: number, fromNs: number, toNs: number): boolean {
    return this.byCpu.get(cpu)?.overlaps(fromNs, toNs) ?? false;
  }
}

/** "Records of CPU 1-3 are missing for 23.3 s." Null where none are. */
export function describeLosses({ losses = [] }: Recording): string | null {
  const byCpu = new Losses(losses);
  const cpus = [...new Set(losses.map(({ cpu }) => cpu))].filter((cpu) => byCpu.missingNsOn(cpu) > 0);
  if (cpus.length === 0) return null;
  const times = new Set(cpus.map((cpu) => formatDuration(byCpu.missingNsOn(cpu))));
  const longest = formatDuration(cpus.reduce((most, cpu) => Math.max(most, byCpu.missingNsOn(cpu)), 0));
  return `Records of CPU ${formatCpuList(cpus)} are missing for ${times.size > 1 ? 'up to ' : ''}${longest}.`;
}
