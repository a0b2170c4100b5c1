import { BytesNumbers } from '@/lib/base/bytes-cache';
import { limit, limitExceeded } from '@/lib/base/limits';
import type { MemoryHistory } from '@/lib/base/memory-history';
import { FrameFlag, NONE, Space, type Mapping } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import type { Cursor } from '@/lib/base/cursor';
import { RecentFrames } from './recent-frames';
import { CpuMode } from './records';
import type { Sample } from './sample';
import type { BpfProgram } from './side-records';
import { Chain, LONGEST_CHAIN, ROLES, sharedDepth, startsAtLeaf } from './chain';
import type { Moment } from './moments';
import type { ProcessLife, ProcessHistory } from './process-history';

/** Code of other machines, which this host's symbols must not name. */
const FOREIGN_OBJECTS: Record<number, string> = {
  [CpuMode.HYPERVISOR]: '[hypervisor]',
  [CpuMode.GUEST_KERNEL]: '[guest.kernel]',
  [CpuMode.GUEST_USER]: '[guest]',
};

export function isUserMode(mode: number): boolean {
  return mode === CpuMode.USER || mode === CpuMode.GUEST_USER;
}

const CACHED_CHAINS = 2 ** 20;

/** Turns samples' call chains into stacks. */
export class CallChains {
  readonly builder = new StackBuilder();
  /** Whether the last chain had user frames. */
  hadUserFrames = false;
  private readonly deepest = limit('stackDepth');
  private chain = new Chain();
  private previous = new Chain();
  /** Of `previous`, from its root: the stack that ends at each level. */
  private readonly stacks = new Int32Array(LONGEST_CHAIN);
  private readonly recent = new RecentFrames();
  /** By the bytes of a chain after its leaf: twice their stack counted from NONE, plus `hadUserFrames`. */
  private readonly knownCallers = new BytesNumbers(CACHED_CHAINS);

  constructor(
    private readonly file: string,
    private readonly tasks: ProcessHistory,
    private readonly bpfPrograms: MemoryHistory<BpfProgram | null>,
    private readonly signsPointers: boolean,
  ) {}

  /** `userIpAt` is where the saved user registers have the instruction pointer, or NONE. */
  stackOf(body: Cursor, sample: Sample, moment: Moment, userIpAt: number): number {
    const { mode } = sample;
    if (userIpAt !== NONE || !startsAtLeaf(body, sample)) return this.intern(body, sample, moment, userIpAt);
    // The callers recur far more often than the instruction that ran.
    const end = sample.chainAt + sample.chainLength * 8;
    const known = this.knownCallers.get(body.view, sample.chainAt + 16, end, moment.era * ROLES + mode);
    if (known === undefined) {
      const stack = this.intern(body, sample, moment, userIpAt);
      const callers = this.previous.depth > 1 ? this.stacks[this.previous.depth - 2] : NONE;
      this.knownCallers.set((callers - NONE) * 2 + Number(this.hadUserFrames));
      return stack;
    }
    this.hadUserFrames = (known & 1) === 1;
    const leaf = this.frameOf(body.lowAt(sample.ipAt) | 0, body.highAt(sample.ipAt) | 0, mode * 2, moment);
    return this.builder.stack((known >> 1) + NONE, leaf);
  }

  /** The address space that had code at this user address at that moment, or NONE. */
  spaceOfCode(address: number, { process, order, mode }: Moment): number {
    let owner: ProcessLife | null = process;
    let mapping: Mapping | undefined = process.memory.find(address, order);
    // Until an exec returns, the user stack is still that of the program that called it.
    if (!mapping && mode === CpuMode.KERNEL && (owner = process.replaced)) mapping = owner.memory.find(address, order);
    return mapping && owner ? this.tasks.spaceHolding(owner, mapping) : NONE;
  }

  /** A chain starts as the one before it did more often than not, and only the rest is looked up. */
  private intern(body: Cursor, sample: Sample, moment: Moment, userIpAt: number): number {
    const { chain, previous, stacks, builder } = this;
    chain.read(body, sample, userIpAt);
    const { low, high, role, depth } = chain;
    if (depth > this.deepest) throw limitExceeded('stackDepth', this.file);
    this.hadUserFrames = chain.hasUserFrames;
    chain.era = moment.era;
    const shared = chain.era === previous.era ? sharedDepth(chain, previous) : 0;
    for (let level = shared; level < depth; level++) {
      const at = depth - 1 - level;
      const frame = this.frameOf(low[at], high[at], role[at], moment);
      stacks[level] = builder.stack(level > 0 ? stacks[level - 1] : NONE, frame);
    }
    this.previous = chain;
    this.chain = previous;
    return depth > 0 ? stacks[depth - 1] : NONE;
  }

  private frameOf(low: number, high: number, role: number, moment: Moment): number {
    const circumstances = moment.era * ROLES + role;
    let frame = this.recent.get(low, high, circumstances);
    if (frame === NONE) {
      frame = this.newFrame(low >>> 0, high >>> 0, role >> 1, (role & 1) === 1, moment);
      this.recent.set(low, high, circumstances, frame);
    }
    return frame;
  }

  private newFrame(low: number, high: number, mode: number, isCaller: boolean, moment: Moment): number {
    const { builder } = this;
    const flags = isCaller ? FrameFlag.RETURN_ADDRESS : 0;
    if (mode === CpuMode.USER) {
      if (this.signsPointers) high &= 0xffff;
      let space = this.spaceOfCode(high * 2 ** 32 + low - (isCaller ? 1 : 0), moment);
      if (space === NONE) space = this.tasks.spaceHolding(moment.process, undefined);
      return builder.frame(low, high, builder.context(Space.USER, flags, space));
    }
    if (mode === CpuMode.KERNEL) {
      return builder.frame(low, high, builder.context(Space.KERNEL, flags, NONE, this.bpfLabel(low, high, moment)));
    }
    const label = { name: null, object: FOREIGN_OBJECTS[mode], reason: 'unresolved-upstream' };
    return builder.labelledFrame(isUserMode(mode) ? Space.USER : Space.KERNEL, label);
  }

  /** BPF programs come and go, so perf's records of them are better than a kallsyms from another moment. */
  private bpfLabel(low: number, high: number, { order }: Moment): number {
    const program = this.bpfPrograms.find(low, order);
    if (!program || program.high !== high) return NONE;
    return this.builder.label({ name: program.name, object: 'bpf', offset: low - program.startLow });
  }
}
