import type { Profile, SampleTable } from '@/lib/profile/profile';
import { createCache } from './cache';
import { lanesOf } from './lanes';

const cpuLists = createCache<{ cpu: number; node: number | null }[]>();

/** The CPUs that have samples or that the host is known to have, ascending. An idle CPU often logs nothing. */
export function cpusOf({ host }: Profile, samples: SampleTable): { cpu: number; node: number | null }[] {
  return cpuLists(samples, '', () => {
    const nodeOf = new Map(host.numaNodes?.flatMap(({ node, cpus }) => cpus.map((cpu) => [cpu, node] as const)));
    const present = new Uint8Array(0x10000).fill(1, 0, nodeOf.size > 0 ? 0 : (host.cpuCount ?? 0));
    for (const cpu of nodeOf.keys()) present[cpu] = 1;
    if (samples.cpu) for (const { cpu } of lanesOf(samples)) present[cpu] = 1;
    const cpus = [];
    for (let cpu = 0; cpu < present.length; cpu++) if (present[cpu]) cpus.push({ cpu, node: nodeOf.get(cpu) ?? null });
    return cpus;
  });
}
