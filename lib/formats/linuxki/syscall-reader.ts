import { BytesCache } from '@/lib/base/bytes-cache';
import { EVENT_KINDS, KEPT_SYSCALLS, SyscallSeen, type SyscallEvents } from '@/lib/profile/event-kinds';
import { EventBuilder } from '@/lib/profile/event-table';
import { NONE } from '@/lib/profile/profile';
import { SYSCALL_ARCHITECTURES, syscallNames } from '@/lib/profile/syscall-names';
import { SYSCALL_NUMBERS, SyscallField } from './layout';

const WORD = 2 ** 32;
const HIGHEST_ERRNO = 4095;
const AT_FDCWD = -100;
const CACHED_PATHS = 2 ** 18;

const signed64 = (words: Int32Array, at: number): number => words[at + 1] * WORD + (words[at] >>> 0);

function keptNumbers(architecture: string): number[] {
  const names = syscallNames(architecture);
  return KEPT_SYSCALLS.map((name) => names.indexOf(name)).filter((number) => number >= 0);
}

/** Fills the table of system calls from entry and exit records, which come one CPU after another. */
export class SyscallReader {
  /** 1 for each number to read. `uname` follows the trace, so at first these are the numbers of every architecture. */
  readonly isWanted = new Uint8Array(SYSCALL_NUMBERS);
  /** The row of the entry that was read last, for as long as nothing can have come between it and its exit. */
  lastEntry: number = NONE;
  private architecture: string | undefined;
  private readonly architectureByOpenat = new Map<number, string>();
  private readonly builder = new EventBuilder(EVENT_KINDS.syscalls);
  private readonly paths = new BytesCache<number>(CACHED_PATHS);
  private words: Int32Array = new Int32Array();
  private view: DataView = new DataView(this.words.buffer);

  constructor() {
    for (const architecture of SYSCALL_ARCHITECTURES) {
      this.architectureByOpenat.set(syscallNames(architecture).indexOf('openat'), architecture);
      for (const number of keptNumbers(architecture)) this.isWanted[number] = 1;
    }
  }

  readEntry(words: Int32Array, body: number, end: number, timeNs: number, cpu: number, thread: number): void {
    const row = (this.lastEntry = this.add(timeNs, cpu, thread, words[body], SyscallSeen.ENTRY));
    const { columns } = this.builder;
    const first = body + SyscallField.ARGUMENTS;
    columns.argument0[row] = signed64(words, first);
    columns.argument1[row] = signed64(words, first + 2);
    columns.argument2[row] = signed64(words, first + 4);
    columns.argument3[row] = signed64(words, first + 6);
    columns.argument4[row] = signed64(words, first + 8);
    columns.argument5[row] = signed64(words, first + 10);
    if (body + SyscallField.TAIL === end) return;
    columns.path[row] = this.pathAt(words, body + SyscallField.TAIL, end);
    if (!this.architecture && words[first] === AT_FDCWD) this.recognise(words[body]);
  }

  readExit(words: Int32Array, body: number, timeNs: number, cpu: number, thread: number): void {
    const { columns } = this.builder;
    let row = this.lastEntry;
    this.lastEntry = NONE;
    if (row !== NONE && columns.thread[row] === thread && columns.number[row] === words[body]) {
      columns.seen[row] = SyscallSeen.BOTH;
      columns.durationNs[row] = timeNs - columns.timeNs[row];
    } else row = this.add(timeNs, cpu, thread, words[body], SyscallSeen.EXIT);
    const result = signed64(words, body + SyscallField.RESULT);
    if (result < 0 && result >= -HIGHEST_ERRNO) columns.error[row] = -result;
    else columns.result[row] = result;
  }

  /** `stated` is the architecture that the archive gives. Without a known one, the numbers mean nothing. */
  finish(startNs: number, stated: string | undefined): { syscalls?: SyscallEvents; architecture?: string } {
    const architecture = stated ?? this.architecture;
    const kept = new Set(keptNumbers(architecture ?? ''));
    if (kept.size === 0 || [...kept].some((number) => !this.isWanted[number])) return {};
    const { builder } = this;
    return { architecture, syscalls: builder.inTimeOrder(startNs, (rows) => joinHalves(builder.columns, rows, kept)) };
  }

  private add(timeNs: number, cpu: number, thread: number, number: number, seen: number): number {
    const row = this.builder.add(timeNs, cpu, thread, NONE);
    const { columns } = this.builder;
    columns.number[row] = number;
    columns.seen[row] = seen;
    columns.path[row] = NONE;
    return row;
  }

  /** No other architecture logs a path under the number that one of them gives to `openat`. */
  private recognise(number: number): void {
    this.architecture = this.architectureByOpenat.get(number);
    if (!this.architecture) return;
    this.isWanted.fill(0);
    for (const kept of keptNumbers(this.architecture)) this.isWanted[kept] = 1;
  }

  /** NONE for an empty path, which is what the collector logs when the page that holds it is not in memory. */
  private pathAt(words: Int32Array, at: number, end: number): number {
    if (words !== this.words) {
      this.words = words;
      this.view = new DataView(words.buffer, words.byteOffset, words.byteLength);
    }
    const start = at * 4;
    let stop = start;
    while (stop < end * 4 && this.view.getUint8(stop) !== 0) stop++;
    if (stop === start || stop === end * 4) return NONE;
    return (
      this.paths.get(this.view, start, stop) ??
      this.paths.set(
        this.builder.text('path', Buffer.from(words.buffer, words.byteOffset + start, stop - start).toString()),
      )
    );
  }
}

/** Moves each lone exit into the row of its thread's last entry, if that is of the same call. Returns the rows that stay. */
function joinHalves(columns: SyscallEvents['columns'], rows: Int32Array, kept: Set<number>): Int32Array {
  const { timeNs, durationNs, thread, number, seen, result, error } = columns;
  const lastRows = new Map<number, number>();
  let count = 0;
  for (const row of rows) {
    if (!kept.has(number[row])) continue;
    const last = lastRows.get(thread[row]) ?? NONE;
    if (seen[row] === SyscallSeen.EXIT && seen[last] === SyscallSeen.ENTRY && number[last] === number[row]) {
      seen[last] = SyscallSeen.BOTH;
      durationNs[last] = timeNs[row] - timeNs[last];
      result[last] = result[row];
      error[last] = error[row];
    } else {
      lastRows.set(thread[row], row);
      rows[count++] = row;
    }
  }
  return rows.subarray(0, count);
}
