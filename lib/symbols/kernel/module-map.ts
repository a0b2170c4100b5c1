import { firstNotBefore } from '@/lib/base/sorted';
import { isLinuxAtLeast } from '@/lib/profile/kernel-release';
import type { KernelModule, Profile } from '@/lib/profile/profile';
import type { Evidence } from '../evidence';
import type { Kallsyms } from '../text/kallsyms';
import { moduleNameOf } from '../text/modules';

/** The kallsyms that was chosen for the running kernel. */
type ListedSymbols = { symbols: Kallsyms; unverified: boolean };

type PlacedModule = KernelModule & { base: bigint };

/** The modules that were loaded: from the recording, lsmod and /proc/modules together. */
export class ModuleMap {
  /** Before Linux 6.4 a module's code and data are one block. Since then its size adds up parts that lie apart. */
  readonly areContiguous: boolean;
  private readonly byName = new Map<string, KernelModule>();
  /** Modules whose base comes from a later list that nothing ties to the traced boot. */
  private readonly unproved = new Set<string>();
  /** Ascending by base. */
  private readonly placed: PlacedModule[];

  constructor(profile: Profile, evidence: Evidence, table: ListedSymbols | undefined) {
    this.areContiguous = isLinuxAtLeast(profile.host, 6, 4) === false;
    for (const module of profile.kernel.modules) this.byName.set(moduleNameOf(module.name), module);
    for (const { file, content } of evidence.all('modules')) {
      const { agreeing, differing } = this.compare(content.modules, table);
      evidence.markTried(file);
      if (differing > agreeing) {
        evidence.warn(`${file.name} was refused: it is from another boot, in which modules had other addresses.`);
        continue;
      }
      for (const module of content.modules) {
        const name = moduleNameOf(module.name);
        const known = this.byName.get(name);
        const proved = file.origin === 'capture' || (agreeing > 0 && !table?.unverified);
        if (known?.base === undefined && module.base !== undefined && !proved) this.unproved.add(name);
        this.byName.set(name, { ...module, ...known });
      }
    }
    this.placed = this.list.filter((module): module is PlacedModule => module.base !== undefined);
    // Of two at one base, the one that was listed first goes last, where a search finds it.
    this.placed.reverse().sort((a, b) => Number(a.base - b.base));
  }

  get list(): KernelModule[] {
    return [...this.byName.values()];
  }

  named(name: string): KernelModule | undefined {
    return this.byName.get(name);
  }

  isProved(name: string): boolean {
    return !this.unproved.has(name);
  }

  /** The module that starts nearest below the address, if its size reaches that far. */
  holding(address: bigint): PlacedModule | undefined {
    const nearest = this.placed[this.countUpTo(address) - 1] as PlacedModule | undefined;
    return nearest && (nearest.size === undefined || address < nearest.base + BigInt(nearest.size))
      ? nearest
      : undefined;
  }

  /** Whether another module begins after `start` and at or before `address`. */
  startsBetween(start: bigint, address: bigint, own: string): boolean {
    const between = this.placed.slice(this.countUpTo(start), this.countUpTo(address));
    return between.some(({ name }) => moduleNameOf(name) !== own);
  }

  /** How many modules begin at or before the address. */
  private countUpTo(address: bigint): number {
    return firstNotBefore(this.placed.length, (at) => this.placed[at].base <= address);
  }

  /** Counts the listed modules that are, and are not, where the trace has them. */
  private compare(modules: KernelModule[], table: ListedSymbols | undefined): { agreeing: number; differing: number } {
    const counts = { agreeing: 0, differing: 0 };
    for (const { name, base, size = 1 } of modules) {
      if (base === undefined) continue;
      const recorded = this.byName.get(name)?.base;
      if (recorded !== undefined) counts[recorded === base ? 'agreeing' : 'differing']++;
      else if (table?.symbols.moduleNames.includes(name)) {
        const { symbols } = table;
        const first = symbols.positionOf(base - 1n) + 1;
        const within = first < symbols.length && symbols.addressAt(first) < base + BigInt(size);
        counts[within && symbols.moduleAt(first) === name ? 'agreeing' : 'differing']++;
      }
    }
    return counts;
  }
}
