import { append } from '@/lib/base/lists';
import type { Profile } from '@/lib/profile/profile';
import type { CodeObject } from '@/lib/profile/report';
import { CodeSymbols, type AcceptedFile } from '../code-symbols';
import { isKernelImage, otherBuildId, refusal, sameBuildId, type ElfCatalog, type SuppliedElf } from '../elf-catalog';
import { ElfType, INIT_CODE, isCode, SectionType, type ElfFile } from '../elf/elf-file';
import { symbolDataOf } from '../elf/symbol-data';
import { SymbolTable } from '../elf/symbol-table';
import type { Evidence } from '../evidence';
import { moduleNameOf } from '../text/modules';
import { NO_ANCHOR, OTHER_KERNEL, slideFrom, verdictOf, type KernelTables } from './choose-tables';
import type { ModuleMap } from './module-map';

/** A vmlinux or a module's files, with the address in the traced boot of their address 0. */
export interface PlacedCode {
  symbols: CodeSymbols;
  base: bigint;
  /** What to add to their addresses to get those that the file itself lists. */
  origin: bigint;
}

const FUNCTIONS_TO_COMPARE = 200;

function moduleInfo(elf: ElfFile, key: string): string | undefined {
  const fields = elf.sectionBytes(elf.section('.modinfo')).toString('latin1').split('\0');
  return fields.find((field) => field.startsWith(`${key}=`))?.slice(key.length + 1);
}

/** Matches vmlinux and .ko files to the traced kernel, and finds where each was loaded. */
export class KernelFiles {
  private readonly moduleFiles = new Map<string, SuppliedElf[]>();

  constructor(
    private readonly profile: Profile,
    private readonly evidence: Evidence,
    private readonly catalog: ElfCatalog,
    private readonly running: KernelTables,
    private readonly modules: ModuleMap,
  ) {
    for (const supplied of catalog.all) {
      const { file, content } = supplied;
      if (content.type !== ElfType.REL || file.origin === 'store' || file.origin === 'debuginfod') continue;
      const name = moduleNameOf(moduleInfo(content, 'name') ?? file.name);
      append(this.moduleFiles, name, supplied);
    }
  }

  hasModule(name: string): boolean {
    return this.moduleFiles.has(name) || this.catalog.withBuildId(this.modules.named(name)?.buildId).length > 0;
  }

  /** For a module that was sampled: its files fit, even where the input's own names leave nothing to ask of them. */
  markSampled(name: string): void {
    for (const { file } of this.moduleFiles.get(name) ?? []) this.evidence.markTried(file);
  }

  placeImage(object: CodeObject): PlacedCode | undefined {
    const images = this.catalog.all.filter(({ file, content }) => {
      return isKernelImage(content) && (file.origin === 'capture' || file.origin === 'attached');
    });
    return this.place(object, images, (elf) => {
      const table = new SymbolTable(
        elf,
        elf.sections.find(({ type }) => type === SectionType.SYMTAB),
      );
      const slide = slideFrom(this.profile, this.running.anchors, (symbol) => {
        const address = table.find(symbol)?.address;
        return address === undefined ? undefined : elf.addressOrigin + BigInt(address);
      });
      if (slide === undefined) return table.length > 0 ? NO_ANCHOR : 'it has no symbol table';
      return { base: elf.addressOrigin + slide, proved: !this.running.tables[0]?.unverified };
    });
  }

  /** `known` is a symbol of the module from kallsyms, which places it where no list gives its base. */
  placeModule(object: CodeObject, known?: { name: string; address: bigint }): PlacedCode | undefined {
    const name = moduleNameOf(object.path ?? '');
    const listed = this.modules.named(name);
    return this.place(object, this.moduleFiles.get(name) ?? [], (elf) => {
      const release = moduleInfo(elf, 'vermagic')?.split(' ')[0];
      const { kernelRelease } = this.profile.host;
      if (release && kernelRelease && release !== kernelRelease) {
        return `it was built for kernel ${release}, and the host ran ${kernelRelease}`;
      }
      const code = elf.sections.filter((section) => isCode(section) && section.address < INIT_CODE);
      if (code.some(({ address, size }) => address + size > (listed?.size ?? Infinity))) {
        return 'it is from another build: its code is larger than the module that was loaded';
      }
      if (listed?.base !== undefined) return { base: listed.base, proved: this.modules.isProved(name) };
      const all = symbolDataOf(elf).functions('.symtab')?.sample(Infinity);
      const start = all?.find((symbol) => symbol.name === known?.name)?.start;
      if (known && start !== undefined) return { base: known.address - BigInt(start), proved: true };
      return 'nothing says where the module was loaded. Attach /proc/modules from the traced boot, read as root';
    });
  }

  private place(
    object: CodeObject,
    named: SuppliedElf[],
    locate: (elf: ElfFile) => { base: bigint; proved: boolean } | string,
  ): PlacedCode | undefined {
    const accepted: AcceptedFile[] = [];
    let base: bigint | undefined;
    for (const supplied of new Set([...this.catalog.withBuildId(object.buildId), ...named])) {
      const { file, content } = supplied;
      this.evidence.markTried(file);
      const wanted = object.buildId ?? accepted.at(0)?.content.buildId;
      const identified = sameBuildId(content.buildId, object.buildId);
      const otherBuild = wanted && content.buildId && !sameBuildId(content.buildId, wanted);
      const place = otherBuild ? otherBuildId(content, wanted) : locate(content);
      const agreement = typeof place === 'string' || identified ? undefined : this.agreement(content, place.base);
      if (typeof place === 'string' || agreement === false) {
        object.candidates.push(refusal(typeof place === 'string' ? place : OTHER_KERNEL, file));
        continue;
      }
      base ??= place.base;
      const match = identified ? 'build-id' : agreement ? 'same-boot' : 'path';
      accepted.push({ ...supplied, match, unverified: match === 'path' || !place.proved });
    }
    if (base === undefined) return undefined;
    const symbols = new CodeSymbols(accepted, this.catalog);
    object.candidates.push(...symbols.candidates());
    return { symbols, base, origin: accepted[0].content.addressOrigin };
  }

  /** Whether the file's functions are where kallsyms has them. Undefined where kallsyms cannot tell. */
  private agreement(elf: ElfFile, base: bigint): boolean | undefined {
    const functions = symbolDataOf(elf).functions('.symtab')?.sample(FUNCTIONS_TO_COMPARE) ?? [];
    const resident = functions.filter(({ start }) => elf.type !== ElfType.REL || start < INIT_CODE);
    const tables = this.running.tables.filter(({ unverified }) => !unverified);
    const counts = { same: 0, different: 0 };
    for (const { name, start } of resident) {
      const address = base + BigInt(Math.round(start));
      if (tables.some((table) => table.namesAt(address).includes(name))) counts.same++;
      else if (tables.some((table) => table.find(address, this.modules)?.openEnded === false)) counts.different++;
    }
    return counts.same > 0 && counts.same === resident.length ? true : verdictOf(counts);
  }
}
