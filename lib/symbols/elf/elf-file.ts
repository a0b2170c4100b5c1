import { asBuffer, memorySource, sliceSource, type ByteSource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import { Cursor } from '@/lib/base/cursor';
import { decompress } from './decompress';
import { stringAt } from './strings';

export const ElfType = { REL: 1, EXEC: 2, DYN: 3, CORE: 4 } as const;
export const Machine = { I386: 3, PPC64: 21, S390: 22, ARM: 40, X86_64: 62, AARCH64: 183, RISCV: 243 } as const;
export const SectionType = { SYMTAB: 2, RELA: 4, DYNAMIC: 6, NOTE: 7, NOBITS: 8, REL: 9, DYNSYM: 11 } as const;
const SectionFlag = { ALLOC: 2, EXECUTABLE: 4, COMPRESSED: 0x800 } as const;
export const SegmentType = { LOAD: 1, NOTE: 4, GNU_RELRO: 0x6474e552 } as const;
export const SegmentFlag = { EXECUTABLE: 1, WRITABLE: 2 } as const;

export interface Segment {
  type: number;
  flags: number;
  offset: number;
  address: number;
  fileSize: number;
  memorySize: number;
  alignment: number;
}

export interface Section {
  index: number;
  name: string;
  type: number;
  flags: number;
  /** In a relocatable file, code sections have the offsets at which the kernel's module loader puts them. */
  address: number;
  offset: number;
  size: number;
  link: number;
  info: number;
  alignment: number;
  entrySize: number;
}

/** Where the init code of a relocatable file is put: the kernel frees it, so no sampled address is in it. */
export const INIT_CODE = 2 ** 31;

const EXTENDED_NUMBER = 0xffff;
const NoteType = { GNU_BUILD_ID: 3, GO_BUILD_ID: 4 } as const;
/** Hashes between slashes. Build systems put words such as `redacted` there, which every build shares. */
const GO_BUILD_ID = /^[\w-]{20,}(\/[\w-]{20,})+$/;
const LARGEST_NOTES = 2 ** 16;
const NO_BYTES = memorySource(new Uint8Array(0));

export function isElf(head: Uint8Array): boolean {
  return head[0] === 0x7f && head[1] === 0x45 && head[2] === 0x4c && head[3] === 0x46;
}

export function isCode(section: Section): boolean {
  return (section.flags & SectionFlag.ALLOC) !== 0 && (section.flags & SectionFlag.EXECUTABLE) !== 0;
}

/** The headers of an ELF32 or ELF64 file in either byte order. Contents are read when asked for. */
export class ElfFile {
  /** 4 or 8. */
  readonly wordSize: number;
  readonly littleEndian: boolean;
  readonly type: number;
  readonly machine: number;
  readonly flags: number;
  /** Every address of this file is relative to this. It is 0, except for a kernel, whose addresses do not fit a double. */
  readonly addressOrigin: bigint = 0n;
  readonly segments: Segment[];
  readonly sections: Section[];
  /** Lower-case hex: the GNU build id, or without one, Go's. */
  readonly buildId: string | undefined;
  /** The hex of Go's own id, by which some profilers know a file even where it has both. */
  readonly goBuildId: string | undefined;
  /** What was found damaged and left out, as clauses. It grows as more of the file is read. */
  readonly problems = new Set<string>();
  private readonly originHigh: number = 0;
  private readonly contents = new Map<Section, ByteSource>();

  /** Throws InputError, whose message is a clause such as "it is not an ELF file". */
  constructor(readonly source: ByteSource) {
    const head = source.read(0, 64);
    if (!isElf(head)) throw new InputError('it is not an ELF file');
    this.wordSize = head[4] * 4;
    this.littleEndian = head[5] === 1;
    if (![1, 2].includes(head[4]) || ![1, 2].includes(head[5]) || head.length < 40 + 3 * this.wordSize) {
      throw new InputError('its ELF header is damaged');
    }
    const header = this.cursor(head, 16);
    this.type = header.u16();
    this.machine = header.u16();
    header.skip(4 + this.wordSize);
    const [segmentsAt, sectionsAt] = [header.unsigned(this.wordSize), header.unsigned(this.wordSize)];
    this.flags = header.u32();
    header.skip(4);
    const segmentCount = header.u16();
    header.skip(2);
    const [sectionCount, namesIndex] = [header.u16(), header.u16()];

    const code = this.readSegments(segmentsAt, segmentCount).find((segment) => segment.flags & SegmentFlag.EXECUTABLE);
    if (code && code.address >= 2 ** 53) {
      this.originHigh = Math.floor(code.address / 2 ** 32);
      this.addressOrigin = BigInt(this.originHigh) << 32n;
    }
    this.segments = this.readSegments(segmentsAt, segmentCount);
    this.sections = this.readSections(sectionsAt, sectionCount, namesIndex);
    if (this.type === ElfType.REL) layOutAsModule(this.sections);
    const goId = this.readNote('Go', NoteType.GO_BUILD_ID)?.toString('latin1') ?? '';
    this.goBuildId = GO_BUILD_ID.test(goId) ? Buffer.from(goId).toString('hex') : undefined;
    this.buildId = this.readNote('GNU', NoteType.GNU_BUILD_ID)?.toString('hex') ?? this.goBuildId;
  }

  cursor(bytes: Uint8Array, at = 0): Cursor {
    return new Cursor(bytes, this.littleEndian, at, this.originHigh);
  }

  section(name: string): Section | undefined {
    return this.sections.find((section) => section.name === name);
  }

  get loadSegments(): Segment[] {
    return this.segments.filter((segment) => segment.type === SegmentType.LOAD);
  }

  /** A separate debug file: it lists the code's sections, but does not hold them. */
  get isDebugFile(): boolean {
    const code = this.sections.filter((section) => isCode(section) && section.size > 0);
    return code.length > 0 && code.every((section) => section.type === SectionType.NOBITS);
  }

  /** dwz moves what several debug files share, names among it, to a file that each refers to by this build id. */
  get supplementBuildId(): string | undefined {
    const link = this.sectionBytes(this.section('.gnu_debugaltlink'));
    return link[0] ? link.toString('hex', link.indexOf(0) + 1) : undefined;
  }

  /** A section's bytes by offset, inflated if need be. Empty where it is absent, or damaged: see `problems`. */
  sectionSource(section: Section | undefined): ByteSource {
    if (!section || section.type === SectionType.NOBITS) return NO_BYTES;
    let content = this.contents.get(section);
    if (!content) {
      content = this.tolerate(`section ${section.name}`, () => this.readSection(section)) ?? NO_BYTES;
      this.contents.set(section, content);
    }
    return content;
  }

  sectionBytes(section: Section | undefined): Buffer {
    const content = this.sectionSource(section);
    return asBuffer(content.read(0, content.size));
  }

  /** Runs `read`. If that finds damage in `part`, the damage is noted in `problems` and the result is undefined. */
  tolerate<T>(part: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.problems.add(`${part}: ${error.message}`);
      return undefined;
    }
  }

  private readSection(section: Section): ByteSource {
    const stored = sliceSource(this.source, section.offset, section.size);
    if (stored.size < section.size) throw new InputError('it runs past the end of the file');
    if (section.flags & SectionFlag.COMPRESSED) {
      const header = this.cursor(stored.read(0, 3 * this.wordSize));
      const method = header.u32();
      header.at = this.wordSize;
      const size = header.unsigned(this.wordSize);
      // A skeleton keeps the flag, with zeros for content.
      if (method === 0 && size === 0) return NO_BYTES;
      if (method !== 1 && method !== 2) throw new InputError(`its compression (type ${method}) is unknown`);
      return memorySource(
        decompress(method === 1 ? 'zlib' : 'zstd', stored.read(3 * this.wordSize, stored.size), size),
      );
    }
    if (section.name.startsWith('.zdebug_') && asBuffer(stored.read(0, 4)).toString() === 'ZLIB') {
      const size = new Cursor(stored.read(4, 8), false).u64();
      return memorySource(decompress('zlib', stored.read(12, stored.size), size));
    }
    return stored;
  }

  private readTable<T>(part: string, at: number, count: number, size: number, read: (entry: Cursor) => T): T[] {
    if (at === 0 || count === 0) return [];
    if (at + count * size > this.source.size) {
      this.problems.add(`${part}: they lie past the end of the file, which may be cut short`);
      return [];
    }
    const table = this.cursor(this.source.read(at, count * size));
    return Array.from({ length: count }, () => read(table));
  }

  private readSegments(at: number, count: number): Segment[] {
    const { wordSize } = this;
    return this.readTable('program headers', at, count, wordSize === 8 ? 56 : 32, (entry) => {
      const type = entry.u32();
      let flags = wordSize === 8 ? entry.u32() : 0;
      const [offset, address] = [entry.unsigned(wordSize), entry.address(wordSize)];
      entry.skip(wordSize);
      const [fileSize, memorySize] = [entry.unsigned(wordSize), entry.unsigned(wordSize)];
      if (wordSize === 4) flags = entry.u32();
      return { type, flags, offset, address, fileSize, memorySize, alignment: entry.unsigned(wordSize) };
    });
  }

  private readSections(at: number, count: number, namesIndex: number): Section[] {
    const { wordSize } = this;
    const nameOffsets: number[] = [];
    const read = (entries: number): Section[] =>
      this.readTable('section headers', at, entries, 16 + 6 * wordSize, (entry) => ({
        index: nameOffsets.push(entry.u32()) - 1,
        name: '',
        type: entry.u32(),
        flags: entry.unsigned(wordSize),
        address: entry.address(wordSize),
        offset: entry.unsigned(wordSize),
        size: entry.unsigned(wordSize),
        link: entry.u32(),
        info: entry.u32(),
        alignment: entry.unsigned(wordSize),
        entrySize: entry.unsigned(wordSize),
      }));
    // Numbers too large for the file header are kept in the first section header.
    const first = read(1).at(0);
    nameOffsets.length = 0;
    const sections = first ? read(count || first.size) : [];
    const namesSection = sections.at(namesIndex === EXTENDED_NUMBER ? (first?.link ?? 0) : namesIndex);
    const names = memorySource(this.sectionBytes(namesSection));
    for (const section of sections) section.name = stringAt(names, nameOffsets[section.index]);
    return sections;
  }

  /** A value of zeros, as in a skeleton, is none. */
  private readNote(owner: string, wanted: number): Buffer | undefined {
    const sections = this.sections.filter((section) => section.type === SectionType.NOTE);
    const segments = this.segments.filter((segment) => segment.type === SegmentType.NOTE);
    const extents =
      sections.length > 0 ? sections : segments.map(({ offset, fileSize }) => ({ offset, size: fileSize }));
    for (const { offset, size } of extents.slice(0, 64)) {
      const notes = this.cursor(this.source.read(offset, Math.min(size, LARGEST_NOTES)));
      while (notes.at + 12 <= notes.bytes.length) {
        const [nameSize, valueSize, type] = [notes.u32(), notes.u32(), notes.u32()];
        const valueAt = notes.at + alignUp(nameSize, 4);
        if (nameSize === 0 || valueAt + valueSize > notes.bytes.length) break;
        const [name] = notes.bytes.toString('latin1', notes.at, notes.at + nameSize).split('\0');
        const value = notes.bytes.subarray(valueAt, valueAt + valueSize);
        if (name === owner && type === wanted && value.some(Boolean)) return value;
        notes.at = valueAt + alignUp(valueSize, 4);
      }
    }
    return undefined;
  }
}

export function alignUp(value: number, alignment: number): number {
  return alignment > 1 ? Math.ceil(value / alignment) * alignment : value;
}

/** The module loader packs the code that stays, in file order. */
function layOutAsModule(sections: Section[]): void {
  let resident = 0;
  let init = INIT_CODE;
  for (const section of sections.filter(isCode)) {
    if (section.name.startsWith('.init')) {
      section.address = init;
      init += section.size;
    } else {
      section.address = alignUp(resident, section.alignment);
      resident = section.address + section.size;
    }
  }
}
