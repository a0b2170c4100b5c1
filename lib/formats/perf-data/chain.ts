// The addresses of a sample's call chain, before they are frames.
import type { Cursor } from '@/lib/base/cursor';
import { NONE } from '@/lib/profile/profile';
import { CpuMode } from './records';
import { BRANCH_BYTES, type Sample } from './sample';

/** Entries of a call chain from -4095 to -1 are markers that say whose frames follow. Others end the chain. */
const FIRST_MARKER = -4095;

/** Of an entry's halves, as signed numbers. */
function isMarker(low: number, high: number): boolean {
  return high === -1 && low < 0 && low >= FIRST_MARKER;
}

/** A CpuMode, or NONE. Each chain has a marker or two, and a switch is quicker than a table. */
function modeOfMarker(low: number): number {
  switch (low) {
    case -512:
      return CpuMode.USER;
    case -128:
      return CpuMode.KERNEL;
    case -32:
      return CpuMode.HYPERVISOR;
    case -2048:
    case -2176:
      return CpuMode.GUEST_KERNEL;
    case -2560:
      return CpuMode.GUEST_USER;
    default:
      return NONE;
  }
}

/** The usual sample: it has an address, and its chain is a marker of its own mode, that leaf again, and the callers. */
export function startsAtLeaf(body: Cursor, { ipAt, chainAt, chainLength, callCount, mode }: Sample): boolean {
  if (ipAt === NONE || chainLength < 2 || callCount > 0) return false;
  const startsInMode = (body.highAt(chainAt) | 0) === -1 && modeOfMarker(body.lowAt(chainAt) | 0) === mode;
  return startsInMode && !isMarker(body.lowAt(chainAt + 8) | 0, body.highAt(chainAt + 8) | 0);
}

/** As many addresses as fit in a record. */
export const LONGEST_CHAIN = 2 ** 13;
export const ROLES = (CpuMode.MASK + 1) * 2;

/** A sample's addresses, leaf first. */
export class Chain {
  depth = 0;
  era = NONE;
  hasUserFrames = false;
  readonly low = new Int32Array(LONGEST_CHAIN);
  readonly high = new Int32Array(LONGEST_CHAIN);
  /** Twice the CpuMode, plus one for a return address. */
  readonly role = new Uint8Array(LONGEST_CHAIN);

  /** `userIpAt` is where the saved user registers have the instruction pointer, or NONE. */
  read(body: Cursor, sample: Sample, userIpAt: number): void {
    this.depth = 0;
    // A precise event's own address is truer than the first of its chain, which was taken a little later.
    if (sample.ipAt !== NONE) this.push(body, sample.ipAt, sample.mode);
    const userFrames = this.pushEntries(body, sample);
    if (userIpAt !== NONE && userFrames === 0 && sample.mode === CpuMode.KERNEL)
      this.push(body, userIpAt, CpuMode.USER);
    // The branch recorder holds the call instructions themselves, not the addresses after them.
    for (let call = 0; call < sample.callCount; call++)
      this.push(body, sample.callsAt + call * BRANCH_BYTES, CpuMode.USER);
    this.hasUserFrames = userFrames + sample.callCount > 0;
  }

  /** Those of the chain proper. Returns how many are in user code. */
  private pushEntries(body: Cursor, { ipAt, chainAt, chainLength, callCount, mode: ownMode }: Sample): number {
    const { low: lows, high: highs, role: roles } = this;
    const { USER } = CpuMode;
    let { depth } = this;
    let userFrames = 0;
    let leafIsPushed = ipAt !== NONE;
    let mode = ownMode;
    let isCaller = false;
    for (let at = chainAt; at < chainAt + chainLength * 8; at += 8) {
      const low = body.lowAt(at) | 0;
      const high = body.highAt(at) | 0;
      if (isMarker(low, high)) {
        mode = modeOfMarker(low);
        if (mode === NONE) break;
        isCaller = false;
      } else if (mode === USER || ownMode !== USER) {
        if (mode === USER && userFrames++ > 0 && callCount > 0) break;
        if (leafIsPushed && mode === ownMode) leafIsPushed = false;
        else {
          lows[depth] = low;
          highs[depth] = high;
          roles[depth++] = mode * 2 + (isCaller ? 1 : 0);
        }
        isCaller = true;
      }
    }
    this.depth = depth;
    return userFrames;
  }

  /** An address that is no return address. */
  private push(body: Cursor, at: number, mode: number): void {
    this.low[this.depth] = body.lowAt(at);
    this.high[this.depth] = body.highAt(at);
    this.role[this.depth++] = mode * 2;
  }
}

/** How many frames from the root two chains have in common. */
export function sharedDepth(a: Chain, b: Chain): number {
  let inA = a.depth - 1;
  for (let inB = b.depth - 1; inA >= 0 && inB >= 0; inA--, inB--) {
    if (a.low[inA] !== b.low[inB] || a.high[inA] !== b.high[inB] || a.role[inA] !== b.role[inB]) break;
  }
  return a.depth - 1 - inA;
}
