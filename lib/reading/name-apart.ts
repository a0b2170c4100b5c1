import { group } from 'd3-array';
import type { Capture } from '@/lib/formats/importer';

/** Each list without the items that all of them start with. */
function withoutSharedStart(lists: string[][]): string[][] {
  const firstOwn = lists[0].findIndex((item, at) => lists.some((list) => list[at] !== item));
  return lists.map((list) => list.slice(firstOwn < 0 ? lists[0].length : firstOwn));
}

/** Captures of one name take the folders in which their paths differ, as in `db1/cpu.folded`, or else a number. */
export function nameApart(captures: Capture[]): void {
  const byName = group(captures, ({ profile }) => profile.name);
  for (const [name, namesakes] of byName) {
    const folders = withoutSharedStart(namesakes.map(({ path }) => path.split('/').slice(0, -1)));
    const innermostFirst = withoutSharedStart(folders.map((list) => list.toReversed()));
    namesakes.forEach(({ profile }, at) => (profile.name = [name, ...innermostFirst[at]].reverse().join('/')));
  }

  const copies = new Map<string, number>();
  for (const { profile } of captures) {
    for (let copy = copies.get(profile.name); copy !== undefined; copy = copies.get(profile.name)) {
      copies.set(profile.name, copy + 1);
      profile.name += `~${copy + 1}`;
    }
    copies.set(profile.name, 1);
  }
}
