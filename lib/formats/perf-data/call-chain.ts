import { BytesNumbers } from '@/lib/base/bytes-cache';
import { limit, limitExceeded } from '@/lib/base/limits';
import type { MemoryHistory } from '@/lib/base/memory-history';
import { TripleInterner } from '@/lib/base/triple-interner';
import { FrameFlag, NONE, Space, type Mapping } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import type { Cursor } from '@/lib/base/cursor';
import { RecentFrames } from './recent-frames';
import { CpuMode } from './records';
import { BRANCH_BYTES, type Sample } from './sample';
import type { BpfProgram } from './side-records';
import { Chain, isMarker, LONGEST_CHAIN, modeOfMarker, ROLES, sharedDepth, startsAtLeaf } from './chain';
import type { ProcessLife, ProcessHistory } from './process-history';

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
  private readonly eras = new TripleInterner();

  constructor(
    private readonly file: string,
    private readonly tasks: ProcessHistory,
    private readonly bpfPrograms: MemoryHistory<BpfProgram | null>,
    private readonly signsPointers: boolean,
  ) {}

  /** `userIpAt` is where the saved user registers have the instruction pointer, or NONE. */
  stackOf(body: Cursor, sample: Sample, moment: Moment, userIpAt: number): number {
    const era = this.eraOf(moment);
    const { mode } = moment;
    if (userIpAt !== NONE || !startsAtLeaf(body, sample, mode)) {
      this.readChain(body, sample, moment, userIpAt);
      return this.intern(moment, era);
    }
    // The callers recur far more often than the instruction that ran.
    const [start, end] = [sample.chainAt + 16, sample.chainAt + sample.chainLength * 8];
    const known = this.knownCallers.get(body.view, start, end, era * ROLES + mode);
    if (known === undefined) {
      this.readChain(body, sample, moment, userIpAt);
      const stack = this.intern(moment, era);
      const callers = this.previous.depth > 1 ? this.stacks[this.previous.depth - 2] : NONE;
      this.knownCallers.set((callers - NONE) * 2 + Number(this.hadUserFrames));
      return stack;
    }
    this.hadUserFrames = (known & 1) === 1;
    const leaf = this.frameOf(body.lowAt(sample.ipAt) | 0, body.highAt(sample.ipAt) | 0, mode * 2, moment, era);
    return this.builder.stack((known >> 1) + NONE, leaf);
  }

  private readChain(body: Cursor, sample: Sample, moment: Moment, userIpAt: number): void {
    this.chain.depth = 0;
    let userFrames = 0;
    // A precise event's own address is truer than the first of its chain, which was taken a little later.
    if (sample.ipAt !== NONE) this.push(body, sample.ipAt, moment.mode, false);
    let leafIsPushed = sample.ipAt !== NONE;
    let mode = moment.mode;
    let isCaller = false;
    for (let index = 0, at = sample.chainAt; index < sample.chainLength; index++, at += 8) {
      if (isMarker(body, at)) {
        mode = modeOfMarker(body, at);
        if (mode === NONE) break;
        isCaller = false;
      } else if (mode === CpuMode.USER || moment.mode !== CpuMode.USER) {
        if (mode === CpuMode.USER && userFrames++ > 0 && sample.callCount > 0) break;
        if (leafIsPushed && mode === moment.mode) leafIsPushed = false;
        else this.push(body, at, mode, isCaller);
        isCaller = true;
      }
    }
    if (userIpAt !== NONE && userFrames === 0 && moment.mode === CpuMode.KERNEL) {
      this.push(body, userIpAt, CpuMode.USER, false);
    }
    // The branch recorder holds the call instructions themselves, not the addresses after them.
    for (let call = 0; call < sample.callCount; call++) {
      this.push(body, sample.callsAt + call * BRANCH_BYTES, CpuMode.USER, false);
    }
    this.hadUserFrames = userFrames + sample.callCount > 0;
  }

  /** The address space that had code at this user address at that moment, or NONE. */
  spaceOfCode(address: number, { process, order, mode }: Moment): number {
    let owner: ProcessLife | null = process;
    let mapping: Mapping | undefined = process.memory.find(address, order);
    // Until an exec returns, the user stack is still that of the program that called it.
    if (!mapping && mode === CpuMode.KERNEL && (owner = process.replaced)) mapping = owner.memory.find(address, order);
    return mapping && owner ? this.tasks.spaceHolding(owner, mapping) : NONE;
  }

  private push(body: Cursor, at: number, mode: number, isCaller: boolean): void {
    const { chain } = this;
    const { depth } = chain;
    if (depth === this.deepest) throw limitExceeded('stackDepth', this.file);
    chain.low[depth] = body.lowAt(at);
    chain.high[depth] = body.highAt(at);
    chain.role[depth] = mode * 2 + (isCaller ? 1 : 0);
    chain.depth++;
  }

  /** Shared by the samples for which an address means the same: those of one process, while no code comes or goes. */
  private eraOf({ process, order, mode }: Moment): number {
    const mayBeInExec = mode === CpuMode.KERNEL && process.replaced ? 1 : 0;
    const mappings = process.memory.additionsBy(order);
    return this.eras.intern(process.index, mappings * 2 + mayBeInExec, this.bpfPrograms.additionsBy(order));
  }

  /** A chain starts as the one before it did more often than not, and only the rest is looked up. */
  private intern(moment: Moment, era: number): number {
    const { chain, previous, stacks, builder } = this;
    const { low, high, role, depth } = chain;
    chain.era = era;
    const shared = era === previous.era ? sharedDepth(chain, previous) : 0;
    for (let level = shared; level < depth; level++) {
      const at = depth - 1 - level;
      const frame = this.frameOf(low[at], high[at], role[at], moment, era);
      stacks[level] = builder.stack(level > 0 ? stacks[level - 1] : NONE, frame);
    }
    this.previous = chain;
    this.chain = previous;
    return depth > 0 ? stacks[depth - 1] : NONE;
  }

  private frameOf(low: number, high: number, role: number, moment: Moment, era: number): number {
    const circumstances = era * ROLES + role;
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
