import { Cursor, TOO_SHORT } from '@/lib/base/cursor';
import { NONE } from '@/lib/profile/profile';

/** Bits of `sampleType`: which fields a sample has. See perf_event_open(2). */
export const Field = {
  IP: 1 << 0,
  TID: 1 << 1,
  TIME: 1 << 2,
  ADDR: 1 << 3,
  READ: 1 << 4,
  CALLCHAIN: 1 << 5,
  ID: 1 << 6,
  CPU: 1 << 7,
  PERIOD: 1 << 8,
  STREAM_ID: 1 << 9,
  RAW: 1 << 10,
  BRANCH_STACK: 1 << 11,
  REGS_USER: 1 << 12,
  STACK_USER: 1 << 13,
  IDENTIFIER: 1 << 16,
} as const;

/** The fields of a fixed size with which a sample starts: where each is, or NONE, and the bytes of all. */
interface SampleHead {
  ip: number;
  /** The process's id, and then the thread's. */
  ids: number;
  time: number;
  cpu: number;
  period: number;
  bytes: number;
}

/** How one event was recorded: the parts of `perf_event_attr` that reading needs. */
export interface EventAttributes {
  name: string;
  ids: number[];
  /** For a generic hardware event of a hybrid CPU: the number of the kind of core that counts it. Else 0. */
  corePmu: number;
  /** perf's own event for collecting mmap and comm records. It has no samples. */
  isDummy: boolean;
  /** The id of a tracepoint's format. */
  tracepointId: number | null;
  sampleType: number;
  head: SampleHead;
  readFormat: number;
  /** One of the two is 0. */
  period: number;
  frequencyHz: number;
  /** Records other than samples end in the sample's identifying fields. */
  hasTrailer: boolean;
  /** Comm records say whether an exec caused them (Linux 3.16 and later). */
  marksExec: boolean;
  excludesKernel: boolean;
  /** Times are of CLOCK_MONOTONIC (`perf record -k mono`), not of perf's own clock. */
  isMonotonic: boolean;
  /** Each new thread gets a counter of its own, under the same id. */
  isInherited: boolean;
  branchType: number;
  /** The numbers of the user registers in a sample, in order. */
  userRegisters: number[];
}

const SMALLEST_BYTES = 64;
const KNOWN_BYTES = 96;
const CLOCK_MONOTONIC = 1;
const HARDWARE = 0;
const TRACEPOINT = 2;
const HARDWARE_CACHE = 3;
const FlagBit = {
  INHERIT: 1,
  EXCLUDE_KERNEL: 5,
  FREQUENCY: 10,
  SAMPLE_ID_ALL: 18,
  COMM_EXEC: 24,
  USE_CLOCK: 25,
} as const;

/** Names by type and config, for recordings that do not name their events. */
const GENERIC_NAMES: Record<number, string[] | undefined> = {
  0: ['cycles', 'instructions', 'cache-references', 'cache-misses', 'branches', 'branch-misses', 'bus-cycles'],
  1: ['cpu-clock', 'task-clock', 'page-faults', 'context-switches', 'cpu-migrations', 'minor-faults', 'major-faults'],
};

/** Reads one `perf_event_attr`, which has grown over the years and states its own size. */
export function readAttributes(cursor: Cursor): EventAttributes {
  const start = cursor.at;
  const type = cursor.u32();
  const size = cursor.u32() || SMALLEST_BYTES;
  if (size < SMALLEST_BYTES) throw TOO_SHORT;
  cursor.at = start;
  const padded = Buffer.alloc(KNOWN_BYTES);
  cursor.take(size).copy(padded);
  const fields = new Cursor(padded, cursor.littleEndian);
  // Big-endian compilers fill bit fields from the top of each byte.
  const flag = (bit: number): boolean =>
    ((padded[40 + (bit >> 3)] >> (cursor.littleEndian ? bit & 7 : 7 - (bit & 7))) & 1) === 1;
  const sampleType = fields.lowAt(24);
  const config = fields.lowAt(8);
  const rate = fields.u64At(16);
  fields.at = 80;
  const registerMask = fields.big();
  fields.skip(4);
  const clock = fields.i32();
  return {
    name: GENERIC_NAMES[type]?.[config] ?? `event ${type}:0x${config.toString(16)}`,
    ids: [],
    corePmu: type === HARDWARE || type === HARDWARE_CACHE ? fields.highAt(8) : 0,
    isDummy: type === 1 && config === 9,
    tracepointId: type === TRACEPOINT ? config : null,
    sampleType,
    head: headOf(sampleType),
    readFormat: fields.lowAt(32),
    period: flag(FlagBit.FREQUENCY) ? 0 : rate,
    frequencyHz: flag(FlagBit.FREQUENCY) ? rate : 0,
    hasTrailer: flag(FlagBit.SAMPLE_ID_ALL),
    marksExec: flag(FlagBit.COMM_EXEC),
    excludesKernel: flag(FlagBit.EXCLUDE_KERNEL),
    isMonotonic: flag(FlagBit.USE_CLOCK) && clock === CLOCK_MONOTONIC,
    isInherited: flag(FlagBit.INHERIT),
    branchType: fields.lowAt(72),
    userRegisters: Array.from({ length: 64 }, (_, bit) => bit).filter((bit) => (registerMask >> BigInt(bit)) & 1n),
  };
}

function headOf(sampleType: number): SampleHead {
  let bytes = 0;
  const next = (field: number): number => {
    if (!(sampleType & field)) return NONE;
    bytes += 8;
    return bytes - 8;
  };
  const { IDENTIFIER, IP, TID, TIME, ADDR, ID, STREAM_ID, CPU, PERIOD } = Field;
  const [, ip, ids, time, , , , cpu, period] = [IDENTIFIER, IP, TID, TIME, ADDR, ID, STREAM_ID, CPU, PERIOD].map(next);
  return { ip, ids, time, cpu, period, bytes };
}

export function readIds(cursor: Cursor): number[] {
  return Array.from({ length: (cursor.end - cursor.at) >> 3 }, () => cursor.u64());
}

/** The bytes that the 64-bit `fields` take in a sample of this type. */
function bytesOf(sampleType: number, fields: number): number {
  let bytes = 0;
  for (let bits = sampleType & fields; bits !== 0; bits &= bits - 1) bytes += 8;
  return bytes;
}

/** Whose a record other than a sample is. `timeAt` is a position; a field that was not recorded is NONE. */
export interface Trailer {
  pid: number;
  tid: number;
  timeAt: number;
  cpu: number;
}

/** A recording's events, and which of them a record belongs to. */
export class EventList {
  readonly all: EventAttributes[] = [];
  /** Those that can have samples. */
  readonly sampling: EventAttributes[] = [];
  private readonly byId = new Map<number, EventAttributes>();

  add(event: EventAttributes): void {
    this.all.push(event);
    if (!event.isDummy) this.sampling.push(event);
    for (const id of event.ids) this.byId.set(id, event);
  }

  withId(id: number): EventAttributes | undefined {
    return this.byId.get(id);
  }

  /** Leaves the cursor where it is. All events keep their id at the same place. */
  ofSample(sample: Cursor): EventAttributes | undefined {
    const first = this.all[0];
    if (this.all.length <= 1 || !(first.sampleType & (Field.IDENTIFIER | Field.ID))) return first;
    const { sampleType } = first;
    const before =
      sampleType & Field.IDENTIFIER ? 0 : bytesOf(sampleType, Field.IP | Field.TID | Field.TIME | Field.ADDR);
    if (sample.at + before + 8 > sample.end) throw TOO_SHORT;
    const id = sample.u64At(sample.at + before);
    return id === 0 ? first : this.byId.get(id);
  }

  /** Of a record other than a sample. Null where it has no time. Leaves the cursor where it is. */
  trailerOf(record: Cursor): Trailer | null {
    let event = this.all[0];
    if (!event?.hasTrailer) return null;
    if (record.end - record.at < 8) throw TOO_SHORT;
    if (event.sampleType & Field.IDENTIFIER) event = this.byId.get(record.u64At(record.end - 8)) ?? event;
    if (!(event.sampleType & Field.TIME)) return null;
    const { sampleType } = event;
    const start = record.at;
    const between = Field.ID | Field.STREAM_ID;
    record.skip(
      record.end - start - bytesOf(sampleType, Field.TID | Field.TIME | between | Field.CPU | Field.IDENTIFIER),
    );
    const [pid, tid] = sampleType & Field.TID ? [record.i32(), record.i32()] : [NONE, NONE];
    const timeAt = record.skip(8 + bytesOf(sampleType, between));
    const cpu = sampleType & Field.CPU ? record.u32() : NONE;
    record.at = start;
    return { pid, tid, timeAt, cpu };
  }
}
