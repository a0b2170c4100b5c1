import { limit, limitExceeded } from '@/lib/base/limits';
import type { MemoryHistory } from '@/lib/base/memory-history';
import { FrameFlag, NONE, Space, type Mapping } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import type { Cursor } from '@/lib/base/cursor';
import { CpuMode } from './records';
import { BRANCH_BYTES, type Sample } from './sample';
import type { BpfProgram } from './side-records';
import type { ProcessLife, ProcessHistory } from './process-history';

/** Entries of a call chain from -4095 to -1 are markers that say whose frames follow. Others end the chain. */
const FIRST_MARKER = -4095;
const MODE_OF_MARKER = new Map<number, number>([
  [-32, CpuMode.HYPERVISOR],
  [-128, CpuMode.KERNEL],
  [-512, CpuMode.USER],
  [-2048, CpuMode.GUEST_KERNEL],
  [-2176, CpuMode.GUEST_KERNEL],
  [-2560, CpuMode.GUEST_USER],
]);

/** Code of other machines, which this host's symbols must not name. */
const FOREIGN_OBJECTS: Record<number, string> = {
  [CpuMode.HYPERVISOR]: '[hypervisor]',
  [CpuMode.GUEST_KERNEL]: '[guest.kernel]',
  [CpuMode.GUEST_USER]: '[guest]',
};

/** When and where a sample was taken. */
export interface Moment {
  process: ProcessLife;
  /** As `Clock.orderOf` gives it. */
  order: number;
  /** A CpuMode. */
  mode: number;
}

export function isUserMode(mode: number): boolean {
  return mode === CpuMode.USER || mode === CpuMode.GUEST_USER;
}

/** Turns samples' call chains into stacks. */
export class CallChains {
  readonly builder = new StackBuilder();
  /** Whether the last chain had user frames. */
  hadUserFrames = false;
  private readonly deepest = limit('stackDepth');
  private readonly frames: number[] = [];
  private depth = 0;

  constructor(
    private readonly file: string,
    private readonly tasks: ProcessHistory,
    private readonly bpfPrograms: MemoryHistory<BpfProgram | null>,
    private readonly signsPointers: boolean,
  ) {}

  /** `userIpAt` is where the saved user registers have the instruction pointer, or NONE. */
  stackOf(body: Cursor, sample: Sample, moment: Moment, userIpAt: number): number {
    this.depth = 0;
    let userFrames = 0;
    // A precise event's own address is truer than the first of its chain, which was taken a little later.
    if (sample.ipAt !== NONE) this.push(body, sample.ipAt, moment.mode, false, moment);
    let leafIsPushed = sample.ipAt !== NONE;
    let mode = moment.mode;
    let isCaller = false;
    for (let index = 0, at = sample.chainAt; index < sample.chainLength; index++, at += 8) {
      const marker = body.lowAt(at) | 0;
      if (body.highAt(at) === 0xffffffff && marker < 0 && marker >= FIRST_MARKER) {
        mode = MODE_OF_MARKER.get(marker) ?? NONE;
        if (mode === NONE) break;
        isCaller = false;
      } else if (mode === CpuMode.USER || moment.mode !== CpuMode.USER) {
        if (mode === CpuMode.USER && userFrames++ > 0 && sample.callCount > 0) break;
        if (leafIsPushed && mode === moment.mode) leafIsPushed = false;
        else this.push(body, at, mode, isCaller, moment);
        isCaller = true;
      }
    }
    if (userIpAt !== NONE && userFrames === 0 && moment.mode === CpuMode.KERNEL) {
      this.push(body, userIpAt, CpuMode.USER, false, moment);
    }
    // The branch recorder holds the call instructions themselves, not the addresses after them.
    for (let call = 0; call < sample.callCount; call++) {
      this.push(body, sample.callsAt + call * BRANCH_BYTES, CpuMode.USER, false, moment);
    }
    this.hadUserFrames = userFrames + sample.callCount > 0;

    if (this.depth > this.deepest) throw limitExceeded('stackDepth', this.file);
    let stack = NONE;
    for (let index = this.depth - 1; index >= 0; index--) stack = this.builder.stack(stack, this.frames[index]);
    return stack;
  }

  /** The address space that had code at this user address at that moment, or NONE. */
  spaceOfCode(address: number, { process, order, mode }: Moment): number {
    let owner: ProcessLife | null = process;
    let mapping: Mapping | undefined = process.memory.find(address, order);
    // Until an exec returns, the user stack is still that of the program that called it.
    if (!mapping && mode === CpuMode.KERNEL && (owner = process.replaced)) mapping = owner.memory.find(address, order);
    return mapping && owner ? this.tasks.spaceHolding(owner, mapping) : NONE;
  }

  private push(body: Cursor, at: number, mode: number, isCaller: boolean, moment: Moment): void {
    const { builder } = this;
    const low = body.lowAt(at);
    let high = body.highAt(at);
    const flags = isCaller ? FrameFlag.RETURN_ADDRESS : 0;
    let frame: number;
    if (mode === CpuMode.USER) {
      if (this.signsPointers) high &= 0xffff;
      let space = this.spaceOfCode(high * 2 ** 32 + low - (isCaller ? 1 : 0), moment);
      if (space === NONE) space = this.tasks.spaceHolding(moment.process, undefined);
      frame = builder.frame(low, high, builder.context(Space.USER, flags, space));
    } else if (mode === CpuMode.KERNEL) {
      frame = builder.frame(low, high, builder.context(Space.KERNEL, flags, NONE, this.bpfLabel(low, high, moment)));
    } else {
      const label = { name: null, object: FOREIGN_OBJECTS[mode], reason: 'unresolved-upstream' };
      frame = builder.labelledFrame(isUserMode(mode) ? Space.USER : Space.KERNEL, label);
    }
    this.frames[this.depth++] = frame;
  }

  /** BPF programs come and go, so perf's records of them are better than a kallsyms from another moment. */
  private bpfLabel(low: number, high: number, { order }: Moment): number {
    const program = this.bpfPrograms.find(low, order);
    if (!program || program.high !== high) return NONE;
    return this.builder.label({ name: program.name, object: 'bpf', offset: low - program.startLow });
  }
}
