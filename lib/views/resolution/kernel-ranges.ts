import { formatAddress } from '@/lib/base/format';
import { frameAddress, FrameFlag, NONE, type KernelModule } from '@/lib/profile/profile';
import type { NamedFunction, Report } from '@/lib/profile/report';
import type { UnknownStacks } from './unknown-stacks';

/** Kernel addresses without a name that lie close together, and so are likely one piece of code. */
export interface KernelRange {
  first: string;
  last: string;
  addresses: number;
  /** The samples whose leaf is in it, and those that have it anywhere. */
  self: number;
  anywhere: number;
  /** The nearest named callers, most frequent first. */
  callers: { name: string; value: number }[];
  /** `holds` where the module's load address is known; otherwise it is one that was loaded and has no symbols. */
  modules: { name: string; holds: boolean }[];
  /** Its hottest frame, for the address inspector. */
  frame: number;
}

/** Modules are parted by guard pages, and code that was hit is seldom further apart than this within one. */
const WIDEST_GAP = 0x8000n;
const MOST_RANGES = 100;
const MOST_CALLERS = 5;

function possibleOwners(modules: KernelModule[], first: bigint, last: bigint): KernelRange['modules'] {
  const holders = modules.filter(({ base, size }) => base && size && first < base + BigInt(size) && last >= base);
  if (holders.length > 0) return holders.map(({ name }) => ({ name, holds: true }));
  return modules
    .filter(({ lacksSymbols, base, size }) => lacksSymbols && !(base && size) && (!size || last - first < size))
    .map(({ name }) => ({ name, holds: false }));
}

export function kernelRanges({ profile, names }: Report, values: UnknownStacks): KernelRange[] {
  const { stacks, frames } = profile;
  const { byFrame, rows } = values;
  const functionOf = (frame: number): NamedFunction => names.functions[names.frames.func[frame]];
  const sampled: number[] = [];
  for (let frame = 0; frame < byFrame.length; frame++) {
    if (byFrame[frame] === 0 || frames.flags[frame] & FrameFlag.NO_ADDRESS) continue;
    if (functionOf(frame).space === 'kernel') sampled.push(frame);
  }
  if (sampled.length === 0) return [];

  const sorted = sampled
    .map((frame) => ({ frame, address: frameAddress(frames, frame) }))
    .sort((a, b) => (a.address < b.address ? -1 : +(a.address > b.address)));
  const groups: (typeof sorted)[] = [];
  const rangeOfFrame = new Int32Array(frames.length).fill(NONE);
  sorted.forEach((entry, at) => {
    if (at === 0 || entry.address - sorted[at - 1].address > WIDEST_GAP) groups.push([]);
    groups.at(-1)!.push(entry);
    rangeOfFrame[entry.frame] = groups.length - 1;
  });

  const anywhere = values.anywhereBy(groups.length, rangeOfFrame, rows.frame);
  const self = new Float64Array(groups.length);
  const callers = groups.map(() => new Map<string, number>());
  for (let row = 0; row < rows.frame.length; row++) {
    const range = rangeOfFrame[rows.frame[row]];
    if (range === NONE || values.through[row] === 0) continue;
    self[range] += values.self[row];
    for (let above = stacks.parent[rows.stack[row]]; above !== NONE; above = stacks.parent[above]) {
      if (rangeOfFrame[stacks.frame[above]] === range) break;
      const { name, unknown } = functionOf(stacks.frame[above]);
      if (unknown) continue;
      callers[range].set(name, (callers[range].get(name) ?? 0) + values.through[row]);
      break;
    }
  }

  return [...groups.keys()]
    .sort((a, b) => self[b] - self[a] || anywhere[b] - anywhere[a])
    .slice(0, MOST_RANGES)
    .map((range) => {
      const group = groups[range];
      const [first, last] = [group[0].address, group.at(-1)!.address];
      return {
        first: formatAddress(first),
        last: formatAddress(last),
        addresses: new Set(group.map(({ address }) => address)).size,
        self: self[range],
        anywhere: anywhere[range],
        callers: [...callers[range]]
          .sort((a, b) => b[1] - a[1])
          .slice(0, MOST_CALLERS)
          .map(([name, value]) => ({ name, value })),
        modules: possibleOwners(profile.kernel.modules, first, last),
        frame: group.reduce((best, entry) => (byFrame[entry.frame] > byFrame[best.frame] ? entry : best)).frame,
      };
    });
}
