import { NONE } from '@/lib/profile/profile';
import { NARROW_CALLS } from '@/lib/profile/syscall-names';

// The layout of ki.bin. Offsets are in 32-bit words, because records are read through an Int32Array. They are enums
// because the bundler puts those in place as numbers, and a constant object costs a look-up at each of millions of uses.

export const CHUNK_BYTES = 262_144;
export const CHUNK_HEADER_BYTES = 24;
export const NEWEST_VERSION = 9;
export const MOST_CPUS = 2 ** 15;

export enum ChunkField {
  TIME = 0,
  LENGTH = 2,
  VERSION = 3,
}
export enum RecordField {
  TIME = 0,
  KIND = 2,
  SIZE = 3,
  TID = 4,
  CPU = 5,
  SEQUENCE = 6,
  PID = 8,
}
export enum RecordKind {
  SWITCH = 1,
  WAKEUP = 2,
  BLOCK_INSERT = 3,
  BLOCK_ISSUE = 4,
  BLOCK_COMPLETE = 5,
  BLOCK_REQUEUE = 7,
  HARDCLOCK = 8,
  CALL_ENTRY = 9,
  CALL_EXIT = 10,
  HARD_ENTRY = 15,
  HARD_EXIT = 16,
  SOFT_ENTRY = 17,
  SOFT_EXIT = 18,
  START_UP = 23,
  /** A call to one other CPU, and to several. */
  SINGLE_CALL_ENTRY = 24,
  SINGLE_CALL_EXIT = 25,
  CROSS_CALL_ENTRY = 34,
  CROSS_CALL_EXIT = 35,
}

/** From the end of a record's common part. */
export enum SwitchField {
  SYSCALL = 0,
  NAME = 2,
  STATE = 6,
}
export enum WakeupField {
  CPU = 2,
}
export enum SyscallField {
  NUMBER = 0,
  IS_32_BIT = 1,
  ARGUMENTS = 2,
  RESULT = ARGUMENTS,
  EXIT_END = 4,
  TAIL = 14,
}
export enum StartUpField {
  SECONDS = 0,
  NANOSECONDS = 2,
  FEATURES = 6,
}
export enum BlockField {
  DEVICE = 0,
  SECTOR = 2,
  FLAGS = 4,
}
export enum InterruptField {
  NUMBER = 0,
  NAME = 1,
  NAME_WORDS = 4,
}

/** Exact up to 2⁵³, and so for every user address. */
export function signed64(words: Int32Array, at: number): number {
  return words[at + 1] * 2 ** 32 + (words[at] >>> 0);
}

/** The bits of the start-up record's features that limit a trace, by what they limit it to. */
export const FILTERS = { threads: 1, processes: 2, devices: 4, CPUs: 8, 'system calls': 0x60 } as const;

/** Versions 1 and 3 store this many addresses, with no depth and no markers. */
export const FIXED_STACK_DEPTH = 16;

export interface Layout {
  /** Versions 1 and 3 have no process id, and stacks of a fixed size. */
  isLegacy: boolean;
  commonWords: number;
  /** From the end of the common part: the next thread (its process follows), and the stack or its depth. */
  switchNext: number;
  switchStack: number;
  /** Since version 7. */
  switchSteal?: number;
}

export function layoutOf(version: number): Layout {
  if (version === 1) return { isLegacy: true, commonWords: 8, switchNext: 9, switchStack: 14 };
  if (version === 3) return { isLegacy: true, commonWords: 8, switchNext: 13, switchStack: 18 };
  if (version === 5) return { isLegacy: false, commonWords: 10, switchNext: 13, switchStack: 22 };
  return { isLegacy: false, commonWords: 10, switchNext: 13, switchSteal: 22, switchStack: 24 };
}

/** Odd versions are LiKI, the kernel module. Even ones are raw ftrace buffers. */
export function isLikiVersion(version: number): boolean {
  return version > 0 && version < 64 && version % 2 === 1;
}

export function startsLikeLiki(head: Buffer): boolean {
  if (head.length < CHUNK_HEADER_BYTES) return false;
  const length = head.readUInt32LE(8);
  const version = head.readUInt32LE(12);
  if (!isLikiVersion(version) || length > CHUNK_BYTES - CHUNK_HEADER_BYTES || length % 4 !== 0) return false;
  if (length === 0 || head.length < CHUNK_HEADER_BYTES + 32) return version <= NEWEST_VERSION;
  const field = (word: number): number => head.readUInt32LE(CHUNK_HEADER_BYTES + word * 4);
  const size = field(RecordField.SIZE);
  return field(RecordField.KIND) < 256 && field(RecordField.CPU) < MOST_CPUS && size >= 32 && size <= length;
}

/** An ftrace page is a time, a length and that many bytes. */
export function startsLikeFtrace(head: Buffer, leastPages: number): boolean {
  let previousTime = 1n;
  for (let page = 0, at = 0; page < leastPages; page++) {
    if (at + 16 > head.length) return false;
    const time = head.readBigUInt64LE(at);
    const length = head.readUInt32LE(at + 8) & 0x3fffffff;
    const version = head.readUInt32LE(at + 12);
    if (time < previousTime || length === 0 || length > 65_536 || version % 2 !== 0 || version > 64) return false;
    previousTime = time;
    at += 16 + length;
  }
  return true;
}

/** Outside a system call, the field that would hold its number holds anything. */
export function syscallOrNone(number: number): number {
  return number >= 0 && number < NARROW_CALLS ? number : NONE;
}
