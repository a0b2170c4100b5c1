import type { Report } from '@/lib/profile/report';
import { NO_FILTER } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { counted, select } from '@/lib/query/selection';
import { leafCoverage } from '@/lib/views/resolution/coverage';
import { buildKey, hostKey, stemKey, storable } from './keys';

/** Something that a report could use from the team store. */
export interface SymbolNeed {
  key: string;
  path: string;
  isLacking: boolean;
}

/** What naming a report found out that bears on which symbol files it could use. */
export interface NamingFacts {
  needs: SymbolNeed[];
  coverage: { busySamples: number; namedSamples: number; unverifiedSamples: number };
}

export function symbolNeeds({ profile, names }: Report): SymbolNeed[] {
  const lacking = new Set(names.functions.flatMap((func) => (func.unknown || func.unverified ? func.object : [])));
  const needs = new Map<string, SymbolNeed>();
  const add = (key: string, path: string, isLacking: boolean): void => {
    needs.set(key, { key, path: storable(path), isLacking: isLacking || (needs.get(key)?.isLacking ?? false) });
  };
  names.objects.forEach(({ path, buildId }, object) => {
    if (path !== null) add(buildId ? buildKey(buildId) : stemKey(path), path, lacking.has(object));
  });
  // Without kernel symbols, unknown kernel frames belong to no object, and only the recording tells which files to seek.
  const isKernelLacking = names.functions.some((func) => func.unknown && func.space === 'kernel');
  for (const { name, buildId } of [{ name: 'vmlinux', buildId: profile.kernel.buildId }, ...profile.kernel.modules]) {
    if (buildId) add(buildKey(buildId), name, isKernelLacking);
  }
  if (profile.host.hostname) add(hostKey(profile.host.hostname), '', false);
  return [...needs.values()];
}

export function namingFacts(report: IndexedReport): NamingFacts {
  const { total, named, unverified } = leafCoverage(counted(select(report, NO_FILTER)));
  return {
    needs: symbolNeeds(report),
    coverage: { busySamples: total, namedSamples: named, unverifiedSamples: unverified },
  };
}
