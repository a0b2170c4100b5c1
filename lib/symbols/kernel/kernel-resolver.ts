import type { KernelModule, Profile } from '@/lib/profile/profile';
import type { Reason } from '@/lib/profile/reasons';
import type { CodeObject } from '@/lib/profile/report';
import { groundsOf } from '../code-symbols';
import { newObject, type ElfCatalog } from '../elf-catalog';
import type { Evidence } from '../evidence';
import { doubtAbout } from '../proof';
import { named, unknown, type Named, type ResolvedFrame } from '../resolved-frame';
import { moduleNameOf } from '../text/modules';
import { chooseTables, type KernelTables } from './choose-tables';
import { KernelFiles, type PlacedCode } from './kernel-files';
import type { KernelSymbol, KernelTable } from './kernel-table';
import { ModuleMap } from './module-map';

/** Names kernel addresses, from kallsyms and from the files of the kernel and its modules. */
export class KernelResolver {
  readonly kernel = newObject('kernel', 'vmlinux');
  private readonly running: KernelTables;
  private readonly modules: ModuleMap;
  private readonly files: KernelFiles;
  private readonly image: PlacedCode | undefined;
  private readonly moduleObjects = new Map<string, CodeObject>();
  private readonly moduleCode = new Map<CodeObject, PlacedCode | undefined>();

  constructor(profile: Profile, evidence: Evidence, catalog: ElfCatalog) {
    this.running = chooseTables(profile, evidence);
    this.modules = new ModuleMap(profile, evidence, this.running.tables.at(0));
    this.files = new KernelFiles(profile, evidence, catalog, this.running, this.modules);
    if (profile.kernel.buildId) this.kernel.buildId = profile.kernel.buildId;
    this.kernel.candidates.push(...this.running.candidates);
    this.image = this.files.placeImage(this.kernel);
  }

  get loadedModules(): KernelModule[] {
    const listed = new Set(this.running.tables.flatMap(({ symbols }) => symbols.moduleNames));
    return this.modules.list.map((module) => {
      const name = moduleNameOf(module.name);
      const covered = listed.has(name) || (this.files.hasModule(name) && this.codeOf(this.objectNamed(name)));
      return covered ? module : { ...module, lacksSymbols: true };
    });
  }

  /** Those modules that a file was tried for, which have to be listed even where they name nothing. */
  get modulesWithCandidates(): CodeObject[] {
    return [...this.moduleObjects.values()].filter(({ candidates }) => candidates.length > 0);
  }

  objectNamed(text: string): CodeObject {
    if (text === '' || text === 'vmlinux') return this.kernel;
    const name = moduleNameOf(text);
    let object = this.moduleObjects.get(name);
    if (!object) {
      this.moduleObjects.set(name, (object = newObject('module', name)));
      const buildId = this.modules.named(name)?.buildId;
      if (buildId) object.buildId = buildId;
      this.files.markSampled(name);
    }
    return object;
  }

  resolve(address: bigint): ResolvedFrame {
    const listed = this.inTables(address);
    if (!listed) {
      const module = this.modules.holding(address);
      const object = module && this.objectNamed(module.name);
      const found =
        this.inFiles(this.kernel, this.image, address) ??
        (object && this.inFiles(object, this.codeOf(object), address));
      return found ?? unknown(null, this.reason);
    }

    const { table, symbol } = listed;
    const { name, offset, module } = symbol;
    const object = this.objectNamed(module);
    const code = module ? this.codeOf(object, { name, address: address - BigInt(offset) }) : this.image;
    const inFiles = this.inFiles(object, code, address);
    if (inFiles && ((table.unverified && !doubtAbout(inFiles.grounds)) || inFiles.offset! < offset)) return inFiles;
    if (module && !object.candidates.some(({ file }) => file === table.file.name)) {
      object.candidates.push(this.running.candidates.find(({ file }) => file === table.file.name)!);
    }
    const symbolSource = { file: table.file.name, table: 'kallsyms' };
    const resolved = named(
      object,
      { name, offset, symbolSource },
      { file: table.unverified ? 'likely-file' : 'same-build', mapping: 'recorded', symbol: 'covers' },
    );
    return inFiles?.offset === offset
      ? { ...resolved, place: inFiles.place, elfAddress: inFiles.elfAddress, inCode: inFiles.inCode }
      : resolved;
  }

  private get reason(): Reason {
    if (this.running.tables.length > 0 || this.image) return 'not-in-kallsyms';
    return this.running.hidden ? 'kallsyms-hidden' : 'no-kallsyms';
  }

  /** A later table adds to an earlier one, and corrects it only where that had to guess a symbol's end. */
  private inTables(address: bigint): { table: KernelTable; symbol: KernelSymbol } | undefined {
    let best: { table: KernelTable; symbol: KernelSymbol } | undefined;
    for (const table of this.running.tables) {
      const symbol = table.find(address, this.modules);
      if (symbol && (!best || symbol.offset < best.symbol.offset)) best = { table, symbol };
      if (best && !best.symbol.openEnded) break;
    }
    return best;
  }

  private codeOf(module: CodeObject, known?: { name: string; address: bigint }): PlacedCode | undefined {
    if (!this.moduleCode.has(module)) this.moduleCode.set(module, this.files.placeModule(module, known));
    return this.moduleCode.get(module);
  }

  private inFiles(object: CodeObject, code: PlacedCode | undefined, address: bigint): Named | undefined {
    if (!code) return undefined;
    const inCode = { holder: code.symbols, address: Number(address - code.base) };
    const found = code.symbols.lookup(inCode.address);
    if (!found) return undefined;
    return {
      ...named(object, found, groundsOf(found, 'recorded')),
      elfAddress: address - code.base + code.origin,
      inCode,
    };
  }
}
