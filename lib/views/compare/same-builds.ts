import type { IndexedReport } from '@/lib/query/indexed-report';

/** By path: what tells the build of each file whose functions are known only by their bounds. */
function strippedBuilds({ functions }: IndexedReport): Map<string | null, string> {
  return new Map(functions.infos.flatMap(({ object, code }) => (code ? [[object, code.build]] : [])));
}

/**
 * An address means the same function only in the same build. Gives the stripped files that both sides have bounds for,
 * from one build, and says whether those are all.
 */
export function comparableCode(
  before: IndexedReport,
  after: IndexedReport,
): { objects: Set<string | null>; all: boolean } {
  const [earlier, later] = [strippedBuilds(before), strippedBuilds(after)];
  const paths = [...new Set([...earlier.keys(), ...later.keys()])];
  const same = paths.filter((path) => earlier.get(path) === later.get(path));
  return { objects: new Set(same), all: same.length === paths.length };
}
