// The records of block requests and interrupts.
import { BytesNumbers } from '@/lib/base/bytes-cache';
import { DiskOperation, InterruptKind } from '@/lib/profile/event-kinds';
import { isLinuxAtLeast } from '@/lib/profile/kernel-release';
import { NONE, type HostFacts } from '@/lib/profile/profile';
import { RequestStep } from '../trace/request-builder';
import type { TraceEvents } from '../trace/trace-events';
import { BlockField, InterruptField, RecordKind, signed64 } from './layout';

const SECTOR_BYTES = 512;
const CACHED_NAMES = 2 ** 12;

/** For each kind of block record: its step, and where it has its count of sectors. */
const BLOCK_RECORDS: Record<number, { step: number; sectors: number }> = {
  [RecordKind.BLOCK_INSERT]: { step: RequestStep.INSERT, sectors: 6 },
  [RecordKind.BLOCK_ISSUE]: { step: RequestStep.ISSUE, sectors: 8 },
  [RecordKind.BLOCK_COMPLETE]: { step: RequestStep.COMPLETE, sectors: 10 },
  [RecordKind.BLOCK_REQUEUE]: { step: RequestStep.REQUEUE, sectors: 10 },
};

/** Reads a record's fields from word `body` to `end`. One that is too short is passed over. */
export class DeviceReader {
  private readonly names = new BytesNumbers(CACHED_NAMES);
  private readonly name = new Int32Array(InterruptField.NAME_WORDS);
  private readonly nameView = new DataView(this.name.buffer);

  constructor(private readonly events: TraceEvents) {}

  readRequest(
    kind: number,
    words: Int32Array,
    body: number,
    end: number,
    timeNs: number,
    cpu: number,
    thread: number,
  ): void {
    const { step, sectors } = BLOCK_RECORDS[kind];
    if (body + sectors >= end) return;
    // What these bits mean depends on the kernel's release, which comes after the trace.
    const operationBits = words[body + BlockField.FLAGS] & 255;
    const [sector, bytes] = [signed64(words, body + BlockField.SECTOR), (words[body + sectors] >>> 0) * SECTOR_BYTES];
    this.events.requests.add(step, timeNs, cpu, thread, words[body + BlockField.DEVICE], operationBits, sector, bytes);
  }

  /** `kind` is an InterruptKind. */
  readInterruptEntry(
    kind: number,
    words: Int32Array,
    body: number,
    end: number,
    timeNs: number,
    cpu: number,
    thread: number,
  ): void {
    if (body >= end) return;
    const hasName = kind === InterruptKind.HARD && body + InterruptField.NAME + InterruptField.NAME_WORDS <= end;
    const name = hasName ? this.nameAt(words, body + InterruptField.NAME) : NONE;
    this.events.interrupts.enter(timeNs, cpu, thread, kind, words[body + InterruptField.NUMBER], name);
  }

  settleOperations(host: HostFacts): void {
    this.events.requests.settleOperations(isLinuxAtLeast(host, 4, 10) === false ? oldOperation : operation);
  }

  private nameAt(words: Int32Array, at: number): number {
    const { name, nameView, names } = this;
    for (let word = 0; word < name.length; word++) name[word] = words[at + word];
    return (
      names.get(nameView, 0, name.byteLength) ??
      names.set(this.events.interrupts.nameIndex(Buffer.from(name.buffer).toString().split('\0')[0]))
    );
  }
}

function operation(bits: number): number {
  return Math.min(bits, DiskOperation.OTHER);
}

/** Only the lowest bit is the same in all releases before 4.10, and a flush is then a write of nothing. */
function oldOperation(bits: number, bytes: number): number {
  if (bytes === 0) return DiskOperation.OTHER;
  return bits & 1 ? DiskOperation.WRITE : DiskOperation.READ;
}
