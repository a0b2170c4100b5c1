// The format is in Linux's tools/perf/Documentation/jitdump-specification.txt.
import { asBuffer } from '@/lib/base/byte-source';
import { Cursor, readsWhole, TOO_SHORT } from '@/lib/base/cursor';
import { InputError } from '@/lib/base/errors';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { Intervals } from '../intervals';
import type { CodeHolder } from '../machine-code/code-holder';
import type { FoundSymbol, SourcePlace } from '../resolved-frame';
import { readLineEntries, type LineEntry } from './line-entries';
import { isV8Baseline, isV8Optimised } from './v8';
import { UnoptimisedPositions } from './v8-inlining';

const RecordType = { LOAD: 0, MOVE: 1, LINES: 2 } as const;
const FILE_HEADER_BYTES = 40;
const RECORD_HEADER_BYTES = 16;
/** Up to the name. */
const LOAD_BYTES = 56;
const MOVE_BYTES = 64;
const LONGEST_NAME = 2 ** 16;
const LARGEST_LINES = 2 ** 24;
const TIMES_ARE_CYCLES = 1;
/** What V8 puts in the header's padding. */
const V8_PADDING = 0xdeadbeef;

interface Extent {
  at: number;
  bytes: number;
}

/** One function at one address, from a time on. Its name and lines stay in the file until they are needed. */
export interface Placement {
  start: number;
  size: number;
  sinceNs: number;
  name: Extent;
  /** Where the code is in the file: at the end of its record. Absent where that is too short for it. */
  codeAt?: number;
  hasMoved?: boolean;
  /** The entries give addresses from where the function was first loaded. */
  lines?: Extent & { loadedAt: number };
}

/** `JiTD` and a version, in either byte order. */
export function isJitdump(head: Uint8Array): boolean {
  return /^(4454694a0[12]000000|4a6954440000000[12])$/.test(asBuffer(head).toString('hex', 0, 8));
}

/** The functions that a runtime generated, each with its time and source lines. */
export class Jitdump {
  readonly warnings: string[] = [];
  /** As the process knew itself, which in a container is not as the host does. */
  readonly pid: number;
  /** Otherwise its times are a processor's cycles, which cannot be compared with those of samples. */
  readonly isMonotonic: boolean;
  /** Finite where the file ends inside a record, as that of a running V8 does: what came later is not in it. */
  readonly completeUntilNs: number = Infinity;
  private readonly littleEndian: boolean;
  private readonly isFromV8: boolean;
  private readonly machine: number;
  private readonly holders = new Map<Placement, CodeHolder>();
  private readonly placements: Placement[] = [];
  private readonly ranges: Intervals;
  private unoptimised: UnoptimisedPositions | undefined;

  constructor(private readonly file: Pick<SymbolFile, 'name' | 'source'>) {
    const head = file.source.read(0, FILE_HEADER_BYTES);
    if (!isJitdump(head) || head.length < FILE_HEADER_BYTES) throw new InputError('its jitdump header is damaged');
    this.littleEndian = asBuffer(head).toString('latin1', 0, 1) === 'D';
    const header = new Cursor(head, this.littleEndian, 8);
    const headerBytes = header.u32();
    if (headerBytes < FILE_HEADER_BYTES) throw new InputError('its jitdump header is damaged');
    this.machine = header.u32();
    this.isFromV8 = header.u32() === V8_PADDING;
    this.pid = header.u32();
    header.skip(8);
    this.isMonotonic = (header.lowAt(header.at) & TIMES_ARE_CYCLES) === 0;

    const end = this.readRecords(headerBytes);
    this.placements.sort((a, b) => a.sinceNs - b.sinceNs);
    if (end !== file.source.size) {
      this.completeUntilNs = (this.placements.at(-1)?.sinceNs ?? 0) + 1;
      this.warnings.push(
        `${file.name} is cut short or damaged at byte ${end}, and was read up to there. Some runtimes write the rest only when they exit.`,
      );
    }
    this.ranges = new Intervals(
      this.placements.map(({ start }) => start),
      this.placements.map(({ start, size }) => start + size),
    );
  }

  /** Everything that was ever at the address, in order of time. */
  history(address: number): Placement[] {
    const indexes = this.ranges.covering(address).sort((a, b) => a - b);
    return indexes.map((index) => this.placements[index]);
  }

  nameOf({ name }: Placement): string {
    return this.cursorOver(name).text();
  }

  symbolAt(placement: Placement, address: number): FoundSymbol {
    const name = this.nameOf(placement);
    const offset = address - placement.start;
    if (!this.holders.has(placement)) this.holders.set(placement, this.holderOf(placement, name));
    const holder = this.holders.get(placement)!;
    const symbolSource = { file: this.file.name, table: 'jitdump' };
    return { name, offset, place: holder.placeAt(address), symbolSource, inCode: { holder, address } };
  }

  private holderOf(placement: Placement, name: string): CodeHolder {
    const { start, size, sinceNs, codeAt } = placement;
    const { file, machine } = this;
    const lineTable = this.lineTableOf(placement, name);
    return {
      origin: 0n,
      extentAt: (address) => (address >= start && address < start + size ? { start, end: start + size } : undefined),
      bodyOf: () =>
        codeAt === undefined
          ? null
          : { bytes: file.source.read(codeAt, size), machine, file: file.name, unverified: false, relocations: [] },
      placeAt: (address) => this.placeAt(lineTable, name, address - start),
      // What was there when the caller was generated. Calls in code that has moved since lead elsewhere.
      symbolAt: (address) => {
        const callee = placement.hasMoved
          ? undefined
          : this.history(address).findLast((each) => each.sinceNs <= sinceNs);
        return callee ? { name: this.nameOf(callee), offset: address - callee.start, unverified: false } : null;
      },
    };
  }

  private cursorOver({ at, bytes }: Extent): Cursor {
    return new Cursor(this.file.source.read(at, bytes), this.littleEndian);
  }

  /** Returns where the sound records end. */
  private readRecords(from: number): number {
    const { source } = this.file;
    const byCodeIndex = new Map<number, Placement>();
    // A function's lines come before it, but another thread's records may lie in between.
    const linesByAddress = new Map<number, Placement['lines']>();
    let at = from;
    const readRecord = (): void => {
      const record = this.cursorOver({ at, bytes: MOVE_BYTES });
      const [type, bytes, sinceNs] = [record.u32(), record.u32(), record.u64()];
      if (bytes < RECORD_HEADER_BYTES || at + bytes > source.size) throw TOO_SHORT;
      record.end = Math.min(record.end, bytes);
      if (type === RecordType.LINES) {
        const loadedAt = record.u64();
        if (bytes <= LARGEST_LINES)
          linesByAddress.set(loadedAt, { at: at + record.at, bytes: bytes - record.at, loadedAt });
      } else if (type === RecordType.LOAD) {
        record.skip(16);
        const [start, size, index] = [record.u64(), record.u64(), record.u64()];
        const name = { at: at + LOAD_BYTES, bytes: Math.min(bytes - LOAD_BYTES, LONGEST_NAME) };
        const codeAt = size < bytes - LOAD_BYTES ? at + bytes - size : undefined;
        const placement = { start, size, sinceNs, name, codeAt, lines: linesByAddress.get(start) };
        linesByAddress.delete(start);
        byCodeIndex.set(index, placement);
        this.placements.push(placement);
      } else if (type === RecordType.MOVE) {
        record.skip(24);
        const [start, , index] = [record.u64(), record.u64(), record.u64()];
        const moved = byCodeIndex.get(index);
        if (moved) this.placements.push({ ...moved, start, sinceNs, hasMoved: true });
      }
      at += bytes;
    };
    readsWhole(() => {
      while (at < source.size) readRecord();
    });
    return at;
  }

  private entriesOf({ lines }: Placement, name: string): LineEntry[] {
    return lines ? readLineEntries(this.cursorOver(lines), lines.loadedAt, this.isFromV8 ? name : undefined) : [];
  }

  /** The entries that hold for the function's machine code. */
  private lineTableOf(placement: Placement, name: string): LineEntry[] {
    if (this.isFromV8 && isV8Baseline(name)) return [];
    const entries = this.entriesOf(placement, name);
    return entries.every(({ offset }) => offset >= 0 && offset <= placement.size) ? entries : [];
  }

  private placeAt(lineTable: LineEntry[], name: string, offset: number): SourcePlace | undefined {
    let found: LineEntry | undefined;
    for (const entry of lineTable) if (entry.offset <= offset && entry.offset >= (found?.offset ?? 0)) found = entry;
    if (!found) return undefined;
    const file = this.isFromV8 && isV8Optimised(name) ? this.unoptimisedPositions().scriptOf(name, found) : found.file;
    return file === null ? undefined : { file: file || null, line: found.line, inlined: [] };
  }

  private unoptimisedPositions(): UnoptimisedPositions {
    if (this.unoptimised) return this.unoptimised;
    this.unoptimised = new UnoptimisedPositions();
    for (const placement of this.placements) {
      if (!placement.lines || placement.hasMoved) continue;
      const name = this.nameOf(placement);
      if (!isV8Optimised(name)) this.unoptimised.add(name, this.entriesOf(placement, name));
    }
    return this.unoptimised;
  }
}
