import { baseName } from '@/lib/base/format';
import { NONE, type FrameLabel, type Mapping, type Profile } from '@/lib/profile/profile';
import type { Candidate, CodeObject } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { newObject, type ElfCatalog } from '../elf-catalog';
import type { Evidence, Supplied } from '../evidence';
import { injectedFile, injectedSymbol } from '../jit/injected';
import type { Grounds } from '../proof';
import { named, unknown, type FoundSymbol, type ResolvedFrame } from '../resolved-frame';
import { pidOfJitMap } from '../text/jit-map';
import { splitDeleted } from '../text/maps';
import { isAnonymous } from './mapping-index';

type Pid = number | null | undefined;
type Finding = [symbol: FoundSymbol, grounds: Grounds['symbol']];

/** What a map is called as a source of names. */
export const JIT_MAP = 'JIT map';

export const isJitLabel = (label: FrameLabel): boolean => {
  const path = splitDeleted(label.object ?? '').path;
  return (
    !!label.jit ||
    /\/perf-\d+\.map$/.test(path) ||
    (path !== '' && isAnonymous(path) && !/^\[(?!anon|heap|stack|JIT)/.test(path))
  );
};

/**
 * A dump that is named after another process than its header gives was renamed to the id that the host knows, as the
 * collector does.
 */
function pidOfDump({ file, content }: Supplied<'jitdump'>, ownersOfDumps: Map<number, Set<Pid>>): Pid {
  const inName = Number(/jit-(\d+)/.exec(baseName(file.name))?.[1] ?? content.pid);
  const owners = inName === content.pid ? ownersOfDumps.get(inName) : undefined;
  return owners?.size === 1 ? [...owners][0] : inName;
}

/** Names the code that a runtime generated: from its jitdump, its map, or the files of `perf inject`. */
export class JitResolver {
  /** The one supplied last comes first: these files only grow, so it knows most. */
  private readonly maps = new Map<Pid, Supplied<'jit-map'>[]>();
  private readonly dumps = new Map<Pid, Supplied<'jitdump'>>();
  private readonly objects = new Map<number, CodeObject>();
  private readonly listed = new Map<CodeObject, Set<SymbolFile>>();

  constructor(
    private readonly profile: Profile,
    private readonly evidence: Evidence,
    private readonly catalog: ElfCatalog,
  ) {
    for (const supplied of evidence.all('jit-map')) {
      const pid = pidOfJitMap(supplied.file.name);
      this.maps.set(pid, [supplied, ...(this.maps.get(pid) ?? [])]);
    }
    const dumps = evidence.all('jitdump');
    const owners = dumps.length > 0 ? this.ownersOfDumps() : new Map();
    for (const supplied of dumps) {
      const pid = pidOfDump(supplied, owners);
      const earlier = this.dumps.get(pid)?.file;
      if (earlier?.origin === 'attached') {
        evidence.markTried(earlier);
        evidence.warn(`${earlier.name} was left out: ${supplied.file.name} is of the same process, and replaces it.`);
      }
      this.dumps.set(pid, supplied);
    }
  }

  get hasDumps(): boolean {
    return this.dumps.size > 0;
  }

  /** The CLOCK_MONOTONIC times at which code was put at an address, ascending. */
  changesAt(address: number, addressSpace: number): number[] {
    const dump = this.dumps.get(this.pidOf(addressSpace))?.content;
    const times = dump?.isMonotonic ? dump.history(address).map(({ sinceNs }) => sinceNs) : [];
    return dump && times.length > 0 && dump.completeUntilNs < Infinity ? [...times, dump.completeUntilNs] : times;
  }

  resolve(address: number, addressSpace: number, monotonicNs?: number): ResolvedFrame | undefined {
    const pid = this.pidOf(addressSpace);
    const found = this.find(pid, address, monotonicNs);
    if (!found) return undefined;
    const [symbol, grounds] = found;
    return named(this.objectOf(addressSpace), symbol, { file: 'same-build', mapping: 'not-needed', symbol: grounds });
  }

  /** For an address in a mapping that `perf inject` made up. */
  resolveInjected(address: number, mapping: Mapping, addressSpace: number): ResolvedFrame {
    const object = this.objectOf(addressSpace);
    const file = injectedFile(mapping, this.catalog);
    const symbol = file && injectedSymbol(file, address - Number(mapping.start));
    if (!symbol) {
      const summary = 'perf inject moved this generated code into files. Attach the jitted-*.so that it wrote.';
      return { ...(this.resolve(address, addressSpace) ?? unknown(object, 'jit', { summary, commands: [] })), mapping };
    }
    this.list(object, file.supplied.file, file.isProved ? 'process-id' : 'path', '.symtab');
    const grounds = {
      file: file.isProved ? 'same-build' : 'likely-injected-file',
      mapping: 'recorded',
      symbol: 'covers',
    } as const;
    return { ...named(object, symbol, grounds), mapping };
  }

  objectOf(addressSpace: number): CodeObject {
    const process = addressSpace === NONE ? NONE : this.profile.addressSpaces[addressSpace].process;
    let object = this.objects.get(process);
    if (!object) {
      this.objects.set(process, (object = newObject('jit', null)));
      const pid = this.pidOf(addressSpace);
      const dump = this.dumps.get(pid);
      if (dump) this.list(object, dump.file, 'process-id', 'jitdump');
      for (const { file } of this.maps.get(pid) ?? []) this.list(object, file, 'process-id', JIT_MAP);
    }
    return object;
  }

  private find(pid: Pid, address: number, monotonicNs = Infinity): Finding | undefined {
    const dump = this.dumps.get(pid)?.content;
    const history = dump?.history(address) ?? [];
    if (!dump || history.length === 0) return this.inMaps(pid, address);
    const time = dump.isMonotonic ? monotonicNs : Infinity;
    const placement = history.findLast(({ sinceNs }) => sinceNs <= time);
    if (!placement) return undefined;
    const symbol = dump.symbolAt(placement, address);
    if (time === Infinity && history.some((other) => dump.nameOf(other) !== symbol.name)) {
      return [symbol, 'reused-jit-space'];
    }
    if (time < dump.completeUntilNs || dump.completeUntilNs === Infinity) return [symbol, 'covers'];
    // A map is written line by line, so it shows whether anything came after the dump's end.
    const last = this.inMaps(pid, address);
    if (!last) return [symbol, 'cut-jitdump'];
    return last[0].name === symbol.name ? [symbol, 'covers'] : [last[0], 'cut-jitdump'];
  }

  private inMaps(pid: Pid, address: number): Finding | undefined {
    let symbol: FoundSymbol | undefined;
    for (const { file, content } of this.maps.get(pid) ?? []) {
      const line = content.find(address);
      if (!line) continue;
      symbol ??= { name: line.name, offset: line.offset, symbolSource: { file: file.name, table: JIT_MAP } };
      if (line.isReused || line.name !== symbol.name) return [symbol, 'reused-jit-space'];
    }
    return symbol && [symbol, 'covers'];
  }

  private list(object: CodeObject, file: SymbolFile, match: Candidate['match'], detail: string): void {
    const listed = this.listed.get(object) ?? new Set();
    if (listed.has(file)) return;
    this.listed.set(object, listed.add(file));
    this.evidence.markTried(file);
    object.candidates.push({ file: file.name, status: 'used', match, detail });
  }

  /** Null without a process, where undefined is the key of files that name none. */
  private pidOf(addressSpace: number): Pid {
    return addressSpace === NONE ? null : this.profile.processes[this.profile.addressSpaces[addressSpace].process].pid;
  }

  /** By the id in a dump's name. A runtime maps its dump so that the recording shows whose it is. */
  private ownersOfDumps(): Map<number, Set<Pid>> {
    const owners = new Map<number, Set<Pid>>();
    this.profile.addressSpaces.forEach(({ mappings }, addressSpace) => {
      for (const { path } of mappings ?? []) {
        const inName = Number(/\/jit-(\d+)\.dump$/.exec(path)?.[1]);
        if (inName) owners.set(inName, (owners.get(inName) ?? new Set<Pid>()).add(this.pidOf(addressSpace)));
      }
    });
    return owners;
  }
}
