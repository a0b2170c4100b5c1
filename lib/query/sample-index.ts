import { allRows } from '@/lib/base/columns';
import { defaultEvent, type SampledEvent, type SampleTable } from '@/lib/profile/profile';
import { CPU_NUMBERS } from './filter-marks';
import { IndexedReport } from './indexed-report';
import { INDEX_VERSION, StackIndex, type StoredIndex } from './stack-index';
import { findTracks, type Track } from './tracks';

export interface Cpu {
  cpu: number;
  node: number | null;
}

/** All that is worked out once for the samples of one event. */
export class SampleIndex extends StackIndex<SampleTable> {
  get tracks(): Track[] {
    return this.remember(findTracks);
  }

  /** The CPUs that have samples or that the host is known to have, ascending. An idle CPU often logs nothing. */
  get cpus(): Cpu[] {
    return this.remember(findCpus);
  }
}

export function samplesOf(report: IndexedReport, event: SampledEvent): SampleIndex {
  const stored = report.queryIndex as StoredIndex | undefined;
  const isStored = stored?.version === INDEX_VERSION && event === defaultEvent(report.profile);
  return report.rememberFor(event, '', () => new SampleIndex(report, event.samples, isStored ? stored : undefined));
}

function findCpus({ report, table, tracks }: SampleIndex): Cpu[] {
  const { numaNodes = [], cpuCount = 0 } = report.profile.host;
  const nodeOf = new Map(numaNodes.flatMap(({ node, cpus }) => cpus.map((cpu) => [cpu, node] as const)));
  const known = nodeOf.size > 0 ? nodeOf.keys() : allRows(Math.min(cpuCount, CPU_NUMBERS));
  const sampled = table.cpu ? tracks.map(({ cpu }) => cpu) : [];
  const cpus = [...new Set([...known, ...sampled])].filter((cpu) => cpu < CPU_NUMBERS).sort((a, b) => a - b);
  return cpus.map((cpu) => ({ cpu, node: nodeOf.get(cpu) ?? null }));
}
