import { allRows } from '@/lib/base/columns';
import { sortRows } from '@/lib/base/sorted';
import { ARGUMENT_COUNT } from '@/lib/profile/calls';
import { CallFlag, EVENT_KINDS, Seen, type SyscallEvents } from '@/lib/profile/event-kinds';
import { EventBuilder } from '@/lib/profile/event-table';
import type { Losses } from '@/lib/profile/losses';
import { NONE } from '@/lib/profile/profile';
import { allSyscallNames, isOneOf, knownSyscallName, SYSCALL_NUMBERS } from '@/lib/profile/syscall-names';
import { RegisterPool } from './register-pool';
import { renumberThreads, type ThreadAt } from './renumber-threads';
import { ResourceList } from './resource-list';
import { READING_CALLS, WRITING_CALLS } from './call-classes';

const HIGHEST_ERRNO = 4095;
/** `rt_sigreturn` puts back the registers of what the signal interrupted, and so exits without a number. */
const NO_NUMBER = -1;
/** Only while building: the CPU logged no switch and no other call from the entry to the exit. */
const STAYED = 128;
/** No thread moves to another CPU, makes a call there, and comes back in less. */
const QUICKEST_ROUND_TRIP_NS = 10_000;

/** An entry and its exit may still be two rows. */
export type UnpairedCalls = Required<Pick<SyscallEvents, 'columns' | 'registers'>>;

/** Pairs the entries and exits of system calls. */
export class CallBuilder {
  /** The reader puts an entry's arguments here before it calls `enter`. */
  readonly arguments = new Float64Array(ARGUMENT_COUNT);
  /** The paths and socket addresses that records hold. */
  readonly resources = new ResourceList();
  private readonly builder = new EventBuilder(EVENT_KINDS.syscalls);
  private readonly registers = new RegisterPool();
  /** The row of the entry that was read last, for as long as nothing can have come between it and its exit. */
  private lastEntry = NONE;
  private logsEverySwitch = false;
  /** The rows that `settleNumbers` kept, in order of time. */
  private keptRows: Int32Array | undefined;

  /** `number` has NARROW_CALLS added for a 32-bit call. `resource` is an index into `resources`. */
  enter(timeNs: number, cpu: number, thread: number, number: number, resource = NONE): void {
    if (number >>> 0 >= SYSCALL_NUMBERS) return;
    this.lastEntry = this.add(timeNs, cpu, thread, number, Seen.ENTRY, this.registers.share(this.arguments), resource);
  }

  /** `result` is as the kernel returns it, so minus the errno for a failure. `flags` are CallFlag bits. */
  exit(timeNs: number, cpu: number, thread: number, number: number, result: number, resource = NONE, flags = 0): void {
    if (number !== NO_NUMBER && number >>> 0 >= SYSCALL_NUMBERS) return;
    const { columns } = this.builder;
    let row = this.lastEntry;
    this.lastEntry = NONE;
    const followsEntry =
      row !== NONE &&
      columns.thread[row] === thread &&
      columns.number[row] === number &&
      columns.cpu[row] === cpu &&
      timeNs >= columns.timeNs[row];
    // Records come one CPU at a time. Unless a switch would show it, the thread may have ended this call on another CPU
    // and come back in its next one, so the halves wait until all are in order of time.
    if (followsEntry && (this.logsEverySwitch || timeNs - columns.timeNs[row] < QUICKEST_ROUND_TRIP_NS)) {
      columns.seen[row] = Seen.BOTH;
      columns.flags[row] = STAYED | flags;
      columns.durationNs[row] = timeNs - columns.timeNs[row];
    } else {
      row = this.add(timeNs, cpu, thread, number, Seen.EXIT, NONE, NONE);
      columns.flags[row] = followsEntry ? STAYED | flags : flags;
    }
    if (resource !== NONE) columns.resource[row] = resource;
    if (result < 0 && result >= -HIGHEST_ERRNO) columns.error[row] = -result;
    else if (result === (result | 0)) columns.result[row] = result;
    else this.setWideResult(row, result);
  }

  /** Call at each switch of a source that logs either all of them or none. */
  noteSwitch(): void {
    this.logsEverySwitch = true;
    this.noteBreak();
  }

  /** Call at any other source's switches, and wherever the next record need not follow the last one in time. */
  noteBreak(): void {
    this.lastEntry = NONE;
  }

  renumberThreads(threadAt: ThreadAt): void {
    renumberThreads(this.builder, threadAt);
  }

  /** For a source that can number its calls only at the end. `settle` gets the rows in order, and returns those to keep. */
  settleNumbers(settle: (calls: UnpairedCalls, rows: Int32Array) => Int32Array): void {
    const { columns, length } = this.builder;
    this.keptRows = settle({ columns, registers: this.registers.values }, sortRows(allRows(length), columns.timeNs));
  }

  finish(
    startNs: number,
    architecture: string | undefined,
    losses: Losses,
    logsSwitches: boolean,
  ): SyscallEvents | undefined {
    const names = allSyscallNames(architecture);
    const table = this.builder.inTimeOrder(startNs, (rows) => this.joinHalves(this.keptRows ?? rows, names));
    if (!table) return undefined;
    this.classify(table.length, names, losses, logsSwitches);
    return { ...table, registers: this.registers.finish() };
  }

  private add(
    timeNs: number,
    cpu: number,
    thread: number,
    number: number,
    seen: number,
    registers: number,
    resource: number,
  ): number {
    const row = this.builder.add(timeNs, cpu, thread);
    const { columns } = this.builder;
    columns.number[row] = number;
    columns.seen[row] = seen;
    columns.registers[row] = registers;
    columns.resource[row] = resource;
    return row;
  }

  /** The call gets registers of its own. */
  private setWideResult(row: number, result: number): void {
    const { columns } = this.builder;
    columns.registers[row] = this.registers.withResult(columns.registers[row], result);
    columns.result[row] = 0;
    columns.flags[row] |= CallFlag.WIDE_RESULT;
  }

  /** Moves each lone exit into the row of its thread's last entry, if that is of the same call. Returns the rows that stay. */
  private joinHalves(rows: Int32Array, names: string[]): Int32Array {
    const { timeNs, durationNs, thread, number, seen, flags, result, error, registers, resource } =
      this.builder.columns;
    const isSignalReturn = isOneOf(names, ['rt_sigreturn', 'sigreturn']);
    /** By thread: its latest row, if that is an entry that waits for its exit. */
    const openEntries: number[] = [];
    let count = 0;
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at];
      const caller = thread[row];
      while (openEntries.length <= caller) openEntries.push(NONE);
      const entry = seen[row] === Seen.EXIT ? openEntries[caller] : NONE;
      if (
        entry !== NONE &&
        (number[row] === NO_NUMBER ? isSignalReturn[number[entry]] : number[entry] === number[row])
      ) {
        openEntries[caller] = NONE;
        seen[entry] = Seen.BOTH;
        durationNs[entry] = timeNs[row] - timeNs[entry];
        // What rt_sigreturn leaves in the register is no result of its own.
        if (number[row] === NO_NUMBER) continue;
        // An exit that was read right after another entry says nothing of where this call ran.
        flags[entry] = row === entry + 1 ? flags[row] : flags[row] & ~STAYED;
        result[entry] = result[row];
        error[entry] = error[row];
        if (resource[row] !== NONE) resource[entry] = resource[row];
        if (registers[row] !== NONE) this.setWideResult(entry, this.registers.values[registers[row] + ARGUMENT_COUNT]);
      } else if (number[row] !== NO_NUMBER) {
        openEntries[caller] = seen[row] === Seen.ENTRY ? row : NONE;
        rows[count++] = row;
      }
    }
    return rows.subarray(0, count);
  }

  /** Sets the flags that need the calls' names, which a LinuxKI archive gives only after its records. */
  private classify(length: number, names: string[], losses: Losses, logsSwitches: boolean): void {
    const { timeNs, durationNs, cpu, number, seen, flags, result, registers } = this.builder.columns;
    const [reads, writes] = [isOneOf(names, READING_CALLS), isOneOf(names, WRITING_CALLS)];
    const isFutex = isOneOf(names, ['futex', 'futex_time64']);
    const isSignalReturn = isOneOf(names, ['rt_sigreturn', 'sigreturn']);
    const mayGiveAddress = isOneOf(names, ['mmap', 'mmap2', 'mremap', 'brk', 'shmat']);
    // Nothing says what a call without a name returns.
    for (const [at, name] of names.entries()) if (!knownSyscallName(name)) mayGiveAddress[at] = 1;
    const hasLosses = !losses.isEmpty;
    for (let row = 0; row < length; row++) {
      const call = number[row];
      if (mayGiveAddress[call] && result[row] !== 0) this.setWideResult(row, result[row]);
      let bits = flags[row] & ~STAYED;
      if (reads[call]) bits |= CallFlag.READS;
      else if (writes[call]) bits |= CallFlag.WRITES;
      else if (isFutex[call] && seen[row] & Seen.ENTRY) bits |= futexFlags(this.registers.values, registers[row]);
      else if (isSignalReturn[call]) result[row] = this.builder.columns.error[row] = 0;
      if (hasLosses && seen[row] !== Seen.EXIT) {
        const endNs = seen[row] === Seen.BOTH ? timeNs[row] + durationNs[row] : Infinity;
        // A thread that left its CPU can have run, unseen, on any other.
        const isUnsure =
          flags[row] & STAYED && (logsSwitches || durationNs[row] < QUICKEST_ROUND_TRIP_NS)
            ? losses.overlapsOn(cpu[row], timeNs[row], endNs)
            : losses.onAnyCpu.overlaps(timeNs[row], endNs);
        if (isUnsure) bits |= CallFlag.SPANS_LOSS;
      }
      flags[row] = bits;
    }
  }
}

const Futex = { WAIT: 0, LOCK_PI: 6, WAIT_BITSET: 9, WAIT_REQUEUE_PI: 11, LOCK_PI2: 13 } as const;
/** A mutex of glibc holds this while it has waiters. */
const LOCKED_WITH_WAITERS = 2;

function futexFlags(registers: Float64Array, start: number): number {
  const [operation, expected] = [registers[start + 1] & 127, registers[start + 2] | 0];
  if (operation === Futex.LOCK_PI || operation === Futex.LOCK_PI2) return CallFlag.WAITS | CallFlag.MUTEX;
  if (operation === Futex.WAIT) return CallFlag.WAITS | (expected === LOCKED_WITH_WAITERS ? CallFlag.MUTEX : 0);
  return operation === Futex.WAIT_BITSET || operation === Futex.WAIT_REQUEUE_PI ? CallFlag.WAITS : 0;
}
