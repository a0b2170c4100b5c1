// The addresses of a sample's call chain, before they are frames.
import type { Cursor } from '@/lib/base/cursor';
import { NONE } from '@/lib/profile/profile';
import { CpuMode } from './records';
import type { Sample } from './sample';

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

export function isMarker(body: Cursor, at: number): boolean {
  const low = body.lowAt(at) | 0;
  return low < 0 && low >= FIRST_MARKER && body.highAt(at) === 0xffffffff;
}

/** A CpuMode, or NONE. */
export function modeOfMarker(body: Cursor, at: number): number {
  return MODE_OF_MARKER.get(body.lowAt(at) | 0) ?? NONE;
}

/** The usual sample: it has an address, and its chain is a marker of its own mode, that leaf again, and the callers. */
export function startsAtLeaf(body: Cursor, { ipAt, chainAt, chainLength, callCount }: Sample, mode: number): boolean {
  if (ipAt === NONE || chainLength < 2 || callCount > 0) return false;
  return isMarker(body, chainAt) && modeOfMarker(body, chainAt) === mode && !isMarker(body, chainAt + 8);
}

/** As many addresses as fit in a record. */
export const LONGEST_CHAIN = 2 ** 13;
export const ROLES = (CpuMode.MASK + 1) * 2;

/** A sample's addresses, leaf first. */
export class Chain {
  depth = 0;
  era = NONE;
  readonly low = new Int32Array(LONGEST_CHAIN);
  readonly high = new Int32Array(LONGEST_CHAIN);
  /** Twice the CpuMode, plus one for a return address. */
  readonly role = new Uint8Array(LONGEST_CHAIN);
}

/** How many frames from the root two chains have in common. */
export function sharedDepth(a: Chain, b: Chain): number {
  let inA = a.depth - 1;
  for (let inB = b.depth - 1; inA >= 0 && inB >= 0; inA--, inB--) {
    if (a.low[inA] !== b.low[inB] || a.high[inA] !== b.high[inB] || a.role[inA] !== b.role[inB]) break;
  }
  return a.depth - 1 - inA;
}
