import { DamageError } from '@/lib/archive/byte-reader';
import { zstdDecompressor } from '@/lib/archive/zstd';
import type { ByteSource } from '@/lib/base/byte-source';
import { formatCount, plural } from '@/lib/base/format';
import { limit, limitExceeded } from '@/lib/base/limits';
import { Cursor, TOO_SHORT } from '@/lib/base/cursor';

export const RecordType = {
  MMAP: 1,
  LOST: 2,
  COMM: 3,
  EXIT: 4,
  THROTTLE: 5,
  FORK: 7,
  SAMPLE: 9,
  MMAP2: 10,
  LOST_SAMPLES: 13,
  SWITCH: 14,
  SWITCH_ON_CPU: 15,
  KSYMBOL: 17,
  DEFERRED_CALLCHAIN: 22,
  // Those that perf itself writes.
  ATTRIBUTES: 64,
  TRACING_DATA: 66,
  BUILD_ID: 67,
  AUXTRACE: 71,
  THREAD_MAP: 73,
  EVENT_UPDATE: 78,
  FEATURE: 80,
  COMPRESSED: 81,
  COMPRESSED_WITH_SIZE: 83,
} as const;

/** The low bits of a record's `misc`: whose code it is about. */
export const CpuMode = { MASK: 7, KERNEL: 1, USER: 2, HYPERVISOR: 3, GUEST_KERNEL: 4, GUEST_USER: 5 } as const;

/** Where a recording's records are. */
export interface RecordSection {
  file: string;
  source: ByteSource;
  littleEndian: boolean;
  start: number;
  end: number;
}

/** `body` covers the record after its header, and is valid only during the call. */
type RecordVisitor = (type: number, misc: number, body: Cursor) => void;

const HEADER_BYTES = 8;
/** Small enough to stay in the processor's cache between being read and being parsed. A record has at most 64 KiB. */
const WINDOW_BYTES = 2 ** 18;
const LARGEST_TRACING_DATA = 4 * 2 ** 20;
/** No kernel or perf has a type near this, so a larger one means that the walk has lost its place. */
const LARGEST_TYPE = 255;
/** Below this much output, no compression ratio is held against a file. */
const HARMLESS_INFLATED_BYTES = 256 * 2 ** 20;

/** perf never ends its zstd frame, and the library can hold back the last output until more input comes. */
const EMPTY_ZSTD_BLOCK = Buffer.alloc(3);

/** Visits the records in file order, those inside compressed records too. Returns warnings about damage. */
export function forEachRecord(section: RecordSection, visit: RecordVisitor): Promise<string[]> {
  return new RecordWalk(section, visit).run();
}

class RecordWalk {
  private shortRecords = 0;
  private broken: string | null = null;
  /** All compressed records together are one zstd stream, and an inner record can straddle two of them. */
  private readonly inflater = zstdDecompressor();
  /** The contents of the compressed record at which `walk` stopped. */
  private packed: Buffer | null = null;
  private inflatedBytes = 0;
  /** The start of a record that the next compressed record will complete. */
  private unfinished: Uint8Array = new Uint8Array(0);

  constructor(
    private readonly section: RecordSection,
    private readonly visit: RecordVisitor,
  ) {}

  async run(): Promise<string[]> {
    const { file, source, start, end } = this.section;
    const room = Buffer.allocUnsafeSlow(Math.max(0, Math.min(WINDOW_BYTES, end - start)));
    let offset = start;
    while (offset < end && this.broken === null) {
      const window = source.read(offset, Math.min(WINDOW_BYTES, end - offset), room);
      let used = this.walk(window, offset);
      while (this.packed) {
        await this.inflate(this.packed);
        used += this.walk(window.subarray(used), offset + used);
      }
      if (used === 0) this.broken ??= 'is cut short';
      offset += used;
    }
    if (this.inflatedBytes > 0 && this.broken === null) await this.inflate(EMPTY_ZSTD_BLOCK);
    if (this.unfinished.length > 0) this.broken ??= 'is cut short';
    const warnings: string[] = [];
    if (this.broken !== null) {
      warnings.push(`${file} ${this.broken} at byte ${formatCount(offset)}. The report holds what came before.`);
    }
    if (this.shortRecords > 0) warnings.push(`${file}: ${plural(this.shortRecords, 'damaged record')} left out.`);
    return warnings;
  }

  /**
   * Visits the whole records in `bytes`, up to a compressed one, and returns where the next one starts.
   * `offset` is where they lie in the file, and null for inflated ones.
   */
  private walk(bytes: Uint8Array, offset: number | null): number {
    const cursor = new Cursor(bytes, this.section.littleEndian);
    let at = 0;
    while (at + HEADER_BYTES <= bytes.length && this.broken === null && !this.packed) {
      cursor.at = at;
      cursor.end = bytes.length;
      const type = cursor.u32();
      const misc = cursor.u16();
      const size = cursor.u16();
      if (size < HEADER_BYTES || type === 0 || type > LARGEST_TYPE) this.broken = 'is damaged';
      if (this.broken !== null || at + size > bytes.length) break;
      cursor.end = at += size;
      try {
        if (offset === null || type < RecordType.TRACING_DATA) this.visit(type, misc, cursor);
        // These two are followed by data that their size does not count.
        else if (type === RecordType.TRACING_DATA) {
          const length = Math.ceil(cursor.u32() / 8) * 8;
          const data = this.section.source.read(offset + at, Math.min(length, LARGEST_TRACING_DATA));
          at += length;
          this.visit(type, misc, new Cursor(data, cursor.littleEndian));
        } else if (type === RecordType.AUXTRACE) at += cursor.u64();
        else if (type === RecordType.COMPRESSED) this.packed = cursor.take(size - HEADER_BYTES);
        else if (type === RecordType.COMPRESSED_WITH_SIZE) this.packed = cursor.take(cursor.u64());
        else this.visit(type, misc, cursor);
      } catch (error) {
        if (error !== TOO_SHORT) throw error;
        this.shortRecords++;
      }
    }
    return at;
  }

  private async inflate(packed: Buffer): Promise<void> {
    this.packed = null;
    const mostBytes = Math.max(HARMLESS_INFLATED_BYTES, this.section.source.size * limit('inflationRatio'));
    try {
      for await (const block of this.inflater.push(packed)) {
        this.inflatedBytes += block.length;
        if (this.inflatedBytes > limit('inflatedBytes')) throw limitExceeded('inflatedBytes', this.section.file);
        if (this.inflatedBytes > mostBytes) throw limitExceeded('inflationRatio', this.section.file);
        const bytes = Buffer.concat([this.unfinished, block]);
        this.unfinished = this.broken === null ? bytes.subarray(this.walk(bytes, null)) : new Uint8Array(0);
      }
    } catch (error) {
      if (!(error instanceof DamageError)) throw error;
      this.broken = 'has damaged compressed data';
    }
  }
}
