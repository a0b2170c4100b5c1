// The object of a sample is that of its leaf, as in `perf report --dsos`.
import { baseName } from '@/lib/base/format';
import { NONE } from '@/lib/profile/profile';
import { namesListedIn } from './filter';
import type { FunctionInfo } from './function-index';
import type { IndexedReport } from './indexed-report';
import type { StackIndex } from './stack-index';

/** The path of a function's object. Code in no known file has a few words in brackets, which a filter takes too. */
export function objectNameOf({ object, objectKind, space, unknown }: FunctionInfo): string {
  if (object) return object;
  if (objectKind === 'jit') return '(JIT code)';
  return unknown ? `(unknown ${space} code)` : `(named ${space} code)`;
}

/** The names of the objects that the filter's values stand for: each is a list of whole paths, or of file names. */
export function objectsListedIn(report: IndexedReport, values: string[]): Set<string> {
  const objects = report.remember(objectNames);
  const spellings = new Set(objects.flatMap((object) => [object, baseName(object)]));
  const listed = new Set(values.flatMap((value) => namesListedIn(value, (text) => spellings.has(text))));
  // A value that is a whole path means that object alone, though another may have it as its file name.
  const isListed = (object: string): boolean =>
    listed.has(object) || (listed.has(baseName(object)) && !objects.includes(baseName(object)));
  return new Set(objects.filter(isListed));
}

function objectNames({ functions }: IndexedReport): string[] {
  return [...new Set(functions.infos.map(objectNameOf))];
}

/** A flag for each bin whose leaf is in one of the objects. */
export function markBinsIn({ report, leaves }: StackIndex, values: string[]): Uint8Array {
  const objects = objectsListedIn(report, values);
  const marks = report.functions.mark((info) => objects.has(objectNameOf(info)));
  return new Uint8Array(leaves.length).map((_, bin) => (leaves[bin] === NONE ? 0 : marks[leaves[bin]]));
}
