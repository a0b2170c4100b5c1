import { NONE } from '@/lib/profile/profile';
import { Field, type EventAttributes } from './attributes';
import type { Cursor } from '@/lib/base/cursor';

const ReadFormat = { TIME_ENABLED: 1, TIME_RUNNING: 2, ID: 4, GROUP: 8, LOST: 16 } as const;
const BranchType = { CALL_STACK: 1 << 11, HARDWARE_INDEX: 1 << 17, COUNTERS: 1 << 19 } as const;
const REGISTERS_64_BIT = 2;
export const BRANCH_BYTES = 24;
export const LARGEST_CPU = 0xffff;

/** The fields of one sample record. One instance serves all samples. Names ending in `At` are positions, or NONE. */
export class Sample {
  ipAt = NONE;
  pid = -1;
  tid = -1;
  timeAt = NONE;
  cpu = 0;
  period = 0;
  /** Running totals of the events that were read with this sample. */
  counters: { id: number; value: number }[] = [];
  chainAt = NONE;
  chainLength = 0;
  /** A tracepoint's record. */
  rawAt = NONE;
  rawBytes = 0;
  /** The user calls that the CPU's branch recorder held, with `--call-graph lbr`. */
  callsAt = NONE;
  callCount = 0;
  registersAt = NONE;
  is64Bit = false;
  stackAt = NONE;
  stackBytes = 0;

  read(body: Cursor, event: EventAttributes): void {
    const fields = event.sampleType;
    if (fields & Field.IDENTIFIER) body.skip(8);
    this.ipAt = fields & Field.IP ? body.skip(8) : NONE;
    this.pid = fields & Field.TID ? body.i32() : -1;
    this.tid = fields & Field.TID ? body.i32() : -1;
    this.timeAt = fields & Field.TIME ? body.skip(8) : NONE;
    if (fields & Field.ADDR) body.skip(8);
    if (fields & Field.ID) body.skip(8);
    if (fields & Field.STREAM_ID) body.skip(8);
    this.cpu = fields & Field.CPU ? body.u32() : 0;
    if (fields & Field.CPU) body.skip(4);
    this.period = fields & Field.PERIOD ? body.u64() : event.period;
    if (this.counters.length > 0) this.counters = [];
    if (fields & Field.READ) this.readCounters(body, event.readFormat);
    this.chainLength = fields & Field.CALLCHAIN ? body.u64() : 0;
    this.chainAt = body.skip(this.chainLength * 8);
    this.rawBytes = fields & Field.RAW ? body.u32() : 0;
    this.rawAt = body.skip(this.rawBytes);
    this.callCount = 0;
    if (fields & Field.BRANCH_STACK) this.readBranches(body, event.branchType);
    const registerKind = fields & Field.REGS_USER ? body.u64() : 0;
    this.is64Bit = registerKind === REGISTERS_64_BIT;
    this.registersAt = registerKind === 0 ? NONE : body.skip(event.userRegisters.length * 8);
    const reserved = fields & Field.STACK_USER ? body.u64() : 0;
    this.stackAt = body.skip(reserved);
    this.stackBytes = reserved === 0 ? 0 : Math.min(reserved, body.u64());
  }

  private readCounters(body: Cursor, format: number): void {
    const timeBytes = (format & ReadFormat.TIME_ENABLED ? 8 : 0) + (format & ReadFormat.TIME_RUNNING ? 8 : 0);
    const isGroup = (format & ReadFormat.GROUP) !== 0;
    const count = isGroup ? body.u64() : 1;
    if (isGroup) body.skip(timeBytes);
    for (let index = 0; index < count; index++) {
      const value = body.u64();
      if (!isGroup) body.skip(timeBytes);
      if (format & ReadFormat.ID) this.counters.push({ id: body.u64(), value });
      if (format & ReadFormat.LOST) body.skip(8);
    }
  }

  private readBranches(body: Cursor, type: number): void {
    const count = body.u64();
    if (type & BranchType.HARDWARE_INDEX) body.skip(8);
    this.callsAt = body.skip(count * BRANCH_BYTES);
    if (type & BranchType.COUNTERS) body.skip(count * 8);
    if (type & BranchType.CALL_STACK) this.callCount = count;
  }
}
