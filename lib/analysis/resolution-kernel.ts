import { formatAddress } from '@/lib/base/format';
import { frameAddress, FrameFlag, NONE, type KernelModule } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import type { StackValues } from './resolution-coverage';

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

export function kernelRanges({ profile, names }: Report, values: StackValues): KernelRange[] {
  const { stacks, frames } = profile;
  const frameValues = new Map<number, number>();
  for (let stack = 0; stack < stacks.length; stack++) {
    if (values.through[stack] === 0) continue;
    const { space, unknown } = values.functionAt(stack);
    const frame = stacks.frame[stack];
    if (!unknown || space !== 'kernel' || frames.flags[frame] & FrameFlag.NO_ADDRESS) continue;
    frameValues.set(frame, (frameValues.get(frame) ?? 0) + values.through[stack]);
  }

  const sorted = [...frameValues.keys()]
    .map((frame) => ({ frame, address: frameAddress(frames, frame) }))
    .sort((a, b) => (a.address < b.address ? -1 : +(a.address > b.address)));
  const groups: (typeof sorted)[] = [];
  const rangeOfFrame = new Int32Array(frames.length).fill(NONE);
  sorted.forEach((entry, at) => {
    if (at === 0 || entry.address - sorted[at - 1].address > WIDEST_GAP) groups.push([]);
    groups.at(-1)!.push(entry);
    rangeOfFrame[entry.frame] = groups.length - 1;
  });

  const rangeOfStack = stacks.frame.map((frame) => rangeOfFrame[frame]);
  const anywhere = values.anywhereBy(groups.length, rangeOfStack);
  const self = new Float64Array(groups.length);
  const callers = groups.map(() => new Map<string, number>());
  rangeOfStack.forEach((range, stack) => {
    if (range === NONE || values.through[stack] === 0) return;
    self[range] += values.self[stack];
    let above = stacks.parent[stack];
    while (above !== NONE && rangeOfStack[above] !== range && values.functionAt(above).unknown)
      above = stacks.parent[above];
    if (above === NONE || rangeOfStack[above] === range) return;
    const { name } = names.functions[names.frames.func[stacks.frame[above]]];
    callers[range].set(name, (callers[range].get(name) ?? 0) + values.through[stack]);
  });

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
        frame: group.reduce((best, entry) =>
          frameValues.get(entry.frame)! > frameValues.get(best.frame)! ? entry : best,
        ).frame,
      };
    });
}
