import { NONE } from '@/lib/profile/profile';
import { Field, type EventAttributes } from './attributes';
import type { Cursor } from '@/lib/base/cursor';
import { CpuMode } from './records';

const ReadFormat = { TIME_ENABLED: 1, TIME_RUNNING: 2, ID: 4, GROUP: 8, LOST: 16 } as const;
const BranchType = { CALL_STACK: 1 << 11, HARDWARE_INDEX: 1 << 17, COUNTERS: 1 << 19 } as const;
const AFTER_CHAIN = Field.RAW | Field.BRANCH_STACK | Field.REGS_USER | Field.STACK_USER;
const REGISTERS_64_BIT = 2;
export const BRANCH_BYTES = 24;
export const LARGEST_CPU = 0xffff;

/** The fields of one sample record. One instance serves all samples. Names ending in `At` are positions, or NONE. */
export class Sample {
  /** A CpuMode. */
  mode = 0;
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

  read(body: Cursor, misc: number, event: EventAttributes): void {
    const { sampleType: fields, head } = event;
    const { view, littleEndian } = body;
    const start = body.skip(head.bytes);
    this.ipAt = head.ip === NONE ? NONE : start + head.ip;
    this.pid = head.ids === NONE ? -1 : view.getInt32(start + head.ids, littleEndian);
    this.tid = head.ids === NONE ? -1 : view.getInt32(start + head.ids + 4, littleEndian);
    this.timeAt = head.time === NONE ? NONE : start + head.time;
    this.cpu = head.cpu === NONE ? 0 : view.getUint32(start + head.cpu, littleEndian);
    this.period = head.period === NONE ? event.period : body.u64At(start + head.period);
    this.mode = modeOf(misc, body, this.ipAt);
    if (this.counters.length > 0) this.counters = [];
    if (fields & Field.READ) this.readCounters(body, event.readFormat);
    this.chainLength = fields & Field.CALLCHAIN ? body.u64() : 0;
    this.chainAt = body.skip(this.chainLength * 8);
    this.rawBytes = this.callCount = this.stackBytes = 0;
    this.registersAt = NONE;
    if (fields & AFTER_CHAIN) this.readAfterChain(body, event);
  }

  private readAfterChain(body: Cursor, event: EventAttributes): void {
    const fields = event.sampleType;
    this.rawBytes = fields & Field.RAW ? body.u32() : 0;
    this.rawAt = body.skip(this.rawBytes);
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

/** Where the record does not say whose code ran, the address does. */
function modeOf(misc: number, body: Cursor, ipAt: number): number {
  const mode = misc & CpuMode.MASK;
  if (mode >= CpuMode.KERNEL && mode <= CpuMode.GUEST_USER) return mode;
  return ipAt !== NONE && body.highAt(ipAt) >>> 31 ? CpuMode.KERNEL : CpuMode.USER;
}
