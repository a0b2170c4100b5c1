// What replaying a trace's system calls yields. A `call` is a row of the table of system calls.
import { MemoryHistory } from '@/lib/base/memory-history';

/** Processes that find the same file at each path. */
export interface Namespace {
  /** The call that left the parent's. Null for one that was there before the trace. */
  enteredBy: number | null;
}

/** A file as a process asked for it: in `open` or `execve`. */
export interface OpenedFile {
  /** Null where the trace does not give it. */
  path: string | null;
  namespace: Namespace;
  call: number;
  timeNs: number;
}

export interface Range {
  start: number;
  end: number;
}

export interface Piece extends Range {
  offset: number;
  executable: boolean;
}

/** One loading of a file: a loader maps all of it, and then each segment over that. */
export interface Load {
  /** Null where the descriptor's origin was not logged. */
  file: OpenedFile | null;
  /** Sorted and not overlapping. */
  pieces: Piece[];
}

/** What one call put at a range of addresses. */
export interface Region extends Piece {
  holds: Load | 'anonymous' | 'nothing';
  call: number;
  timeNs: number;
}

/** What the kernel mapped at an exec, or what was there when the trace first saw the process. Forks inherit it. */
export class Image {
  /** All that run in it. */
  readonly lives: Life[] = [];
  /** The first ranges that were made read-only outside every `mmap`: the PT_GNU_RELRO of the program and its loader. */
  readonly relros: (Range & { call: number })[] = [];
  /** The `mmap`s until those are found. */
  readonly earlyMaps: Piece[] = [];

  constructor(
    /** Null where no exec was seen. */
    readonly program: OpenedFile | null,
    readonly namespace: Namespace,
    readonly sinceNs: number,
  ) {}
}

/** The changes to an image. An address without a region still holds what the image had there. */
export class Memory {
  regions = new MemoryHistory<Region>();
  protections = new MemoryHistory<{ executable: boolean; call: number; timeNs: number }>();
  /** Ascending. Those of the parent are left out. */
  readonly changeTimes: number[] = [];
  /** The first fork on the way from the image's first process to this one. */
  branchedAtNs = Infinity;
  lastLoad: Load | null = null;

  constructor(readonly image: Image) {}

  fork(timeNs: number): Memory {
    const child = new Memory(this.image);
    child.regions = this.regions.fork();
    child.protections = this.protections.fork();
    child.branchedAtNs = Math.min(this.branchedAtNs, timeNs);
    return child;
  }
}

/** One program under one process id: from a fork or exec to the next exec or the exit. */
export interface Life {
  /** Index into the profile's processes. */
  process: number;
  sinceNs: number;
  memory: Memory;
  namespace: Namespace;
  /** The call that made the process, until it execs. */
  fork: number | null;
  /** `replaced`: an exec, or a new process with the same id. Maps taken later are of a life only if this is null. */
  ending: 'exited' | 'replaced' | null;
}
