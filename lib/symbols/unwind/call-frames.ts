import { firstNotBefore } from '@/lib/base/sorted';
import { InputError } from '@/lib/base/errors';
import type { Cursor } from '@/lib/base/cursor';
import type { ElfFile } from '../elf/elf-file';
import { rulesAt, type CommonEntry, type FrameEntry, type FrameRules } from './frame-rules';

const SEGMENT_EH_FRAME_HEADER = 0x6474e550;
const LONG_LENGTH = 0xffffffff;
/** The high bits of a pointer's encoding say what it is relative to, and the low bits how it is stored. */
const Encoding = { ABSOLUTE: 0, STORAGE: 0x0f, BASE: 0x70, FROM_FIELD: 0x10 } as const;

/** A large program has tens of thousands of entries, so a program is cut out of its table only when it is asked for. */
interface ListedEntry extends Omit<FrameEntry, 'program'> {
  table: Uint8Array;
  programAt: number;
  programEnd: number;
}

/** A file's call frame information: for each instruction, how to find the caller's registers. */
export class CallFrames {
  private readonly entries: ListedEntry[] = [];
  private readonly rules = new Map<number, FrameRules | null>();

  constructor(private readonly elf: ElfFile) {
    const section = elf.section('.eh_frame');
    if (section) this.readTable('.eh_frame', elf.sectionBytes(section), section.address);
    else elf.tolerate('.eh_frame_hdr', () => this.readWithoutSections());
    // Go, and code built without unwind tables, have only this.
    this.readTable('.debug_frame', elf.sectionBytes(elf.section('.debug_frame') ?? elf.section('.zdebug_frame')), 0);
    this.entries.sort((a, b) => a.start - b.start);
  }

  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  /** Null where no entry covers this ELF address, or it is damaged. */
  rulesAt(address: number): FrameRules | null {
    let rules = this.rules.get(address);
    if (rules === undefined) {
      const entry = this.entryAt(address);
      rules = (entry && this.elf.tolerate('call frame information', () => rulesAt(entry, address))) ?? null;
      this.rules.set(address, rules);
    }
    return rules;
  }

  entryAt(address: number): FrameEntry | undefined {
    const { entries } = this;
    const after = firstNotBefore(entries.length, (at) => entries[at].start <= address);
    if (after === 0 || address >= entries[after - 1].end) return undefined;
    const { start, end, common, table, programAt, programEnd } = entries[after - 1];
    return { start, end, common, program: table.subarray(programAt, programEnd) };
  }

  private readWithoutSections(): void {
    const { elf } = this;
    const header = elf.segments.find((segment) => segment.type === SEGMENT_EH_FRAME_HEADER);
    if (!header) return;
    const cursor = elf.cursor(elf.source.read(header.offset, 12), 1);
    const encoding = cursor.u8();
    cursor.skip(2);
    const address = readPointer(cursor, encoding, header.address);
    const load = elf.loadSegments.find(
      (segment) => address >= segment.address && address < segment.address + segment.fileSize,
    );
    if (!load) return;
    const within = address - load.address;
    this.readTable('.eh_frame', elf.source.read(load.offset + within, load.fileSize - within), address);
  }

  private readTable(name: '.eh_frame' | '.debug_frame', bytes: Uint8Array, address: number): void {
    const { elf } = this;
    const isDebug = name === '.debug_frame';
    const commons = new Map<number, CommonEntry | undefined>();
    const [table, entry] = [elf.cursor(bytes), elf.cursor(bytes)];
    elf.tolerate(name, () => {
      while (!table.done) {
        const start = table.at;
        const shortLength = table.u32();
        if (shortLength === 0) return;
        const length = shortLength === LONG_LENGTH ? table.u64() : shortLength;
        const idAt = table.skip(length);
        entry.at = idAt;
        entry.end = table.at;
        const id = entry.unsigned(isDebug && shortLength === LONG_LENGTH ? 8 : 4);
        if (isDebug ? id >= LONG_LENGTH : id === 0) {
          commons.set(
            start,
            elf.tolerate(name, () => readCommon(entry)),
          );
          continue;
        }
        const common = commons.get(isDebug ? id : idAt - id);
        if (!common) continue;
        const first = readPointer(entry, common.pointerEncoding, address);
        const size = readPointer(entry, common.pointerEncoding & Encoding.STORAGE, address);
        if (common.hasAugmentation) entry.skip(entry.uleb());
        // The linker leaves entries of discarded functions at address 0.
        if (first <= 0 || size <= 0) continue;
        const { at: programAt, end: programEnd } = entry;
        this.entries.push({ start: first, end: first + size, common, table: bytes, programAt, programEnd });
      }
    });
  }
}

function readCommon(entry: Cursor): CommonEntry {
  const version = entry.u8();
  const augmentation = entry.string();
  if (version >= 4) entry.skip(2);
  const [codeFactor, dataFactor, returnRegister] = [
    entry.uleb(),
    entry.sleb(),
    version === 1 ? entry.u8() : entry.uleb(),
  ];
  const hasAugmentation = augmentation.startsWith('z');
  if (!hasAugmentation && augmentation !== '') throw new InputError('an entry has an unknown layout');
  const programAt = hasAugmentation ? entry.uleb() + entry.at : entry.at;
  let pointerEncoding: number = Encoding.ABSOLUTE;
  for (const letter of augmentation) {
    if (letter === 'R') pointerEncoding = entry.u8();
    else if (letter === 'L') entry.skip(1);
    else if (letter === 'P') readPointer(entry, entry.u8() & Encoding.STORAGE, 0);
  }
  const program = entry.bytes.subarray(programAt, entry.end);
  return {
    codeFactor,
    dataFactor,
    returnRegister,
    hasAugmentation,
    pointerEncoding,
    isSignal: augmentation.includes('S'),
    program,
  };
}

/** `address` is that of the cursor's first byte. */
function readPointer(cursor: Cursor, encoding: number, address: number): number {
  const base = encoding & Encoding.BASE;
  if (base !== Encoding.ABSOLUTE && base !== Encoding.FROM_FIELD) throw new InputError('a pointer has an unknown base');
  const origin = base === Encoding.FROM_FIELD ? address + cursor.at : 0;
  switch (encoding & Encoding.STORAGE) {
    case 0x0:
    case 0x4:
      return origin + cursor.u64();
    case 0x1:
      return origin + cursor.uleb();
    case 0x2:
      return origin + cursor.u16();
    case 0x3:
      return origin + cursor.u32();
    case 0x9:
      return origin + cursor.sleb();
    case 0xa:
      return origin + ((cursor.u16() << 16) >> 16);
    case 0xb:
      return origin + cursor.i32();
    case 0xc:
      return origin + cursor.i64();
    default:
      throw new InputError('a pointer has an unknown encoding');
  }
}
