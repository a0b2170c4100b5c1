import { Intervals } from '../intervals';
import { Machine, type ElfFile, type Section } from './elf-file';
import { isRelocationSection, relocationsOf, type Relocation } from './relocations';
import { SymbolTable } from './symbol-table';

/** A stub jumps to an imported name, or to whatever the indirect function at an address chooses. */
export type StubTarget = { name: string } | { resolver: number };

interface Stub {
  start: number;
  size: number;
  /** The address of the GOT slot that it jumps through. */
  slot: number;
}

const PLT_SECTIONS = ['.plt', '.plt.sec', '.plt.got', '.plt.bnd', '.iplt'];

const IRELATIVE: Record<number, number | undefined> = {
  [Machine.X86_64]: 37,
  [Machine.I386]: 42,
  [Machine.AARCH64]: 1032,
  [Machine.ARM]: 160,
  [Machine.RISCV]: 58,
  [Machine.S390]: 61,
};

/** Sizes of the header and of a stub, where stubs are not decoded but counted off in the order of their relocations. */
const PLAIN_LAYOUTS: Record<number, [header: number, stub: number][] | undefined> = {
  [Machine.X86_64]: [[16, 16]],
  [Machine.ARM]: [
    [20, 12],
    [20, 16],
    [32, 16],
  ],
  [Machine.RISCV]: [[32, 16]],
  [Machine.S390]: [[32, 32]],
};

export function isPltSection(section: Section): boolean {
  return PLT_SECTIONS.includes(section.name);
}

/** The stubs through which a binary calls into libraries. They have no symbols, so their relocations name them. */
export class PltStubs {
  private readonly slots = new Map<number, { relocation: Relocation; table: Section }>();
  /** The slots of `.rela.plt`, in its order. */
  private readonly lazySlots: number[] = [];
  private readonly stubs: Stub[];
  private readonly ranges: Intervals;
  private readonly symbolTables = new Map<number, SymbolTable>();

  constructor(private readonly elf: ElfFile) {
    for (const table of elf.sections.filter(isRelocationSection)) {
      if (!/^\.rela?\.(dyn|i?plt)$/.test(table.name)) continue;
      for (const relocation of relocationsOf(elf, table)) {
        if (relocation.symbol === 0 && relocation.type !== IRELATIVE[elf.machine]) continue;
        this.slots.set(relocation.at, { relocation, table });
        if (table.name.endsWith('.plt')) this.lazySlots.push(relocation.at);
      }
    }
    const decoded = elf.sections.filter(isPltSection).flatMap((section) => this.decode(section));
    this.stubs = decoded.length > 0 ? decoded : this.countOff();
    this.ranges = new Intervals(
      this.stubs.map(({ start }) => start),
      this.stubs.map(({ start, size }) => start + size),
    );
  }

  find(address: number): { start: number; size: number; target: StubTarget } | null {
    const stub = this.stubs[this.ranges.covering(address)[0]];
    const target = stub && this.targetAt(stub.slot);
    return target ? { start: stub.start, size: stub.size, target } : null;
  }

  /** What the loader puts in a slot of the GOT. */
  targetAt(slot: number): StubTarget | null {
    if (!this.slots.has(slot)) return null;
    const { relocation, table } = this.slots.get(slot)!;
    if (relocation.symbol === 0) return { resolver: relocation.addend ?? this.wordAt(slot) };
    const symbols = this.symbolTables.get(table.link) ?? new SymbolTable(this.elf, this.elf.sections[table.link]);
    this.symbolTables.set(table.link, symbols);
    const name = symbols.name(symbols.at(relocation.symbol));
    return name ? { name } : null;
  }

  private wordAt(address: number): number {
    const { elf } = this;
    const segment = elf.loadSegments.find((held) => address >= held.address && address < held.address + held.fileSize);
    if (!segment) return NaN;
    return elf.cursor(elf.source.read(address - segment.address + segment.offset, 8)).unsigned(elf.wordSize);
  }

  private decode(section: Section): Stub[] {
    const { machine } = this.elf;
    if (machine === Machine.AARCH64) return this.decodeArm64(section);
    return machine === Machine.X86_64 || machine === Machine.I386 ? this.decodeX86(section) : [];
  }

  private decodeX86(section: Section): Stub[] {
    const { elf } = this;
    const code = elf.sectionBytes(section);
    const got = (elf.section('.got.plt') ?? elf.section('.got'))?.address ?? NaN;
    // Stubs that are never bound lazily are a jump and two bytes of padding.
    const size = code[0] === 0xff && code[1] !== 0x35 && code[6] === 0x66 ? 8 : 16;
    const stubs: Stub[] = [];
    for (let start = 0; start + size <= code.length; start += size) {
      let slot = NaN;
      for (let at = start; at + 6 <= start + size && !this.slots.has(slot); at++) {
        if (code[at] !== 0xff) continue;
        const operand = code.readInt32LE(at + 2);
        if (code[at + 1] === 0xa3) slot = got + operand;
        if (code[at + 1] === 0x25)
          slot = elf.machine === Machine.I386 ? operand >>> 0 : section.address + at + 6 + operand;
      }
      // With branch tracking, the lazy half of a stub is `endbr64; push INDEX; jmp`.
      if (code[start] === 0xf3 && code[start + 3] === 0xfa && code[start + 4] === 0x68) {
        slot = this.lazySlots[code.readUInt32LE(start + 5)];
      }
      if (this.slots.has(slot)) stubs.push({ start: section.address + start, size, slot });
    }
    return stubs;
  }

  /** A stub is `adrp x16; ldr x17, [x16, …]; add; br`, perhaps after `bti c` and with an `autia1716`. */
  private decodeArm64(section: Section): Stub[] {
    const [BTI_C, AUTIA1716] = [0xd503245f, 0xd503219f];
    const code = this.elf.sectionBytes(section);
    const stubs: Stub[] = [];
    for (let at = 0; at + 16 <= code.length; at += 4) {
      const [adrp, load] = [code.readUInt32LE(at), code.readUInt32LE(at + 4)];
      if ((adrp & 0x9f00001f) >>> 0 !== 0x90000010 || (load & 0xffc003ff) >>> 0 !== 0xf9400211) continue;
      const pages = (((adrp << 8) >> 13) << 2) | ((adrp >>> 29) & 3);
      const slot = (Math.floor((section.address + at) / 4096) + pages) * 4096 + ((load >>> 10) & 0xfff) * 8;
      const before = at >= 4 && code.readUInt32LE(at - 4) === BTI_C ? 4 : 0;
      const size = before + (code.readUInt32LE(at + 12) === AUTIA1716 ? 20 : 16);
      if (this.slots.has(slot)) stubs.push({ start: section.address + at - before, size, slot });
    }
    return stubs;
  }

  private countOff(): Stub[] {
    const plt = this.elf.section('.plt');
    const layout = PLAIN_LAYOUTS[this.elf.machine]?.find(([header, size]) => {
      return header + size * this.lazySlots.length === plt?.size;
    });
    if (!plt || !layout) return [];
    const [header, size] = layout;
    const slots = this.lazySlots.toSorted((a, b) => a - b);
    return slots.map((slot, index) => ({ start: plt.address + header + index * size, size, slot }));
  }
}
