import { UsageError } from '@/lib/base/errors';
import { baseName, formatList } from '@/lib/base/format';
import { placeOfCode } from '@/lib/profile/report';
import { displayName, type FunctionInfo } from '@/lib/query/function-index';
import type { Selection } from '@/lib/query/selection';
import { sumStates } from '@/lib/query/state-sums';
import { totalSums } from '../cpu/function-sums';

/** "ns::Table::find" for "bool ns::Table<int>::find(int) const". */
function bareName(name: string): string {
  const INNERMOST_BRACKETS = /<[^<>]*>|(?<!operator)\([^()]*\)/g;
  let bare = name;
  for (let before = ''; before !== bare; bare = bare.replace(INNERMOST_BRACKETS, '')) before = bare;
  return bare.replace(/( const| volatile| &&?){1,3}$/, '').replace(/^.*(?<!operator) /, '');
}

/** The functions that someone may mean by a name, the hottest first. Throws UsageError if there is none. */
export function functionsNamed(selection: Selection, wanted: string, object?: string): FunctionInfo[] {
  const { functions, names } = selection.report;
  const totals = totalSums(selection, true);
  const totalOf = (func: number): number => sumStates(totals, func);
  const candidates = [...functions.first.keys()].filter((func) => {
    const info = functions.infos[func];
    const isInObject = object === undefined || info.object === object || baseName(info.object ?? '') === object;
    return functions.first[func] === func && isInObject && (!info.unknown || info.code);
  });
  const hottestThat = (fits: (info: FunctionInfo, func: number) => boolean): FunctionInfo[] =>
    candidates
      .filter((func) => fits(functions.infos[func], func))
      .sort((a, b) => totalOf(b) - totalOf(a))
      .map((func) => functions.infos[func]);

  const tests: ((info: FunctionInfo, func: number) => boolean)[] = [
    (info, func) =>
      [displayName(info), info.code && placeOfCode(info.object, info.code), names.functions[func].mangledName].includes(
        wanted,
      ),
    ({ name }) => name.includes(wanted) && bareName(name) === wanted,
    ({ name }) => `::${bareName(name)}`.endsWith(`::${wanted}`),
    ({ otherNames = [] }) => otherNames.some((name) => name === wanted || bareName(name) === wanted),
  ];
  for (const test of tests) {
    const found = hottestThat(test);
    if (found.length > 0) return found;
  }

  const similar = hottestThat((info) => displayName(info).toLowerCase().includes(wanted.toLowerCase()));
  const hint =
    similar.length > 0
      ? ` There ${similar.length === 1 ? 'is' : 'are'} ${formatList(similar.map(displayName))}.`
      : functions.infos.some(({ unknown }) => unknown)
        ? ' Some frames have no name: --symbols may give them one.'
        : '';
  throw new UsageError(`No sample is in a function named ${wanted}${object ? ` of ${object}` : ''}.${hint}`);
}
