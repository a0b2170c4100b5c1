// A 32-bit program's calls have numbers of their own, and a tracepoint does not say which numbering it is in. A call
// gets a name only where something proves the width of its program.
import { ARGUMENT_COUNT } from '@/lib/profile/calls';
import { Seen } from '@/lib/profile/event-kinds';
import { NONE, type Thread } from '@/lib/profile/profile';
import { allSyscallNames, NAMED_CALLS, NARROW_CALLS, syscallNames, UNSURE_CALLS } from '@/lib/profile/syscall-names';
import type { UnpairedCalls } from '../trace/call-builder';

export type Width = 32 | 64;

export interface CallScope {
  architecture: string | undefined;
  threads: Thread[];
  /** Of the program that a thread ran last, where its mappings tell. */
  widthOf?(thread: number): Width | undefined;
}

/** The tracepoints of single calls are named after the kernel's functions, not all of which have their call's name. */
const CALL_OF_FUNCTION = new Map(
  Object.entries({
    newstat: 'stat',
    newfstat: 'fstat',
    newlstat: 'lstat',
    newuname: 'uname',
    sendfile64: 'sendfile',
    umount: 'umount2',
    fadvise64_64: 'fadvise64',
    sysctl: '_sysctl',
  }),
);
const NUMBER_BY_NAME = new Map(allSyscallNames().flatMap((name, at) => (at >= NAMED_CALLS ? [[name, at]] : [])));

/** The number to give CallBuilder for `sys_enter_NAME`, or undefined. No 32-bit call passes those tracepoints. */
export function numberOfNamedCall(name: string): number | undefined {
  return NUMBER_BY_NAME.get(CALL_OF_FUNCTION.get(name) ?? name);
}

interface Execs {
  wide: number[];
  narrow: number[];
  /** The exit has the number of `execve` for the new program's width. */
  exitTellsWidth: boolean;
}

/** `execve` and `execveat`, where a host has two numberings. POWER's and s390's 32-bit calls have the host's numbers. */
function execsOf(architecture = ''): Execs | undefined {
  if (/^(x86_64|amd64)$/.test(architecture)) return { wide: [59, 322], narrow: [11, 358], exitTellsWidth: true };
  if (/^(aarch64|arm64)/.test(architecture)) return { wide: [221, 281], narrow: [11, 387], exitTellsWidth: false };
  return undefined;
}

/** One thread, from one exec to the next. */
interface Program {
  width?: Width;
  /** The row of its last call. */
  lastRow: number;
  followsExec: boolean;
}

export class CallNumbers {
  /** The calls that are left with only a number. */
  unsure = 0;
  /** The recording has the tracepoints of single calls, and may lack the others. */
  lacksSomeCalls = false;

  constructor(private readonly scope: CallScope) {}

  /** Gives each call its final number. Returns the rows to keep. */
  settle(calls: UnpairedCalls, rows: Int32Array): Int32Array {
    const { number, seen } = calls.columns;
    const sidesSeen = new Uint8Array(NAMED_CALLS + NARROW_CALLS);
    let rawSides = 0;
    for (const row of rows) {
      if (number[row] >= NAMED_CALLS) sidesSeen[number[row]] |= seen[row];
      else rawSides |= seen[row];
    }
    if (rawSides === Seen.BOTH) {
      const raw = sidesSeen.some(Boolean) ? rows.filter((row) => number[row] < NAMED_CALLS) : rows;
      const execs = execsOf(this.scope.architecture);
      if (execs) this.settleWidths(calls, raw, execs);
      return raw;
    }

    // Where exits were not recorded, every call would seem stuck.
    const named = rows.filter((row) => sidesSeen[number[row]] === Seen.BOTH);
    const hostNames = syscallNames(this.scope.architecture);
    const hostNumbers = allSyscallNames().map((name, at) => (at >= NAMED_CALLS ? hostNames.indexOf(name) : NONE));
    for (const row of named) if (hostNumbers[number[row]] !== NONE) number[row] = hostNumbers[number[row]];
    this.lacksSomeCalls = true;
    return named;
  }

  private settleWidths(calls: UnpairedCalls, rows: Int32Array, execs: Execs): void {
    const { thread, number, seen } = calls.columns;
    const { threads, widthOf } = this.scope;
    const programsByThread = findPrograms(calls, rows, execs, threads.length);

    // The threads of a process run one program.
    const widthOfProcess = new Map<number, Width | undefined>();
    programsByThread.forEach((programs, each) => {
      const { process } = threads[each];
      if (programs.length === 1 && programs[0].width) widthOfProcess.set(process, programs[0].width);
    });
    programsByThread.forEach((programs, each) => {
      const last = programs.at(-1);
      if (last)
        last.width ??= widthOf?.(each) ?? (last.followsExec ? undefined : widthOfProcess.get(threads[each].process));
    });

    const current = new Int32Array(threads.length);
    for (const row of rows) {
      const { width, lastRow } = programsByThread[thread[row]][current[thread[row]]];
      if (row === lastRow) current[thread[row]]++;
      if (width === 64 || number[row] < 0) continue;
      number[row] += width === 32 ? NARROW_CALLS : UNSURE_CALLS;
      if (!width && seen[row] & Seen.ENTRY) this.unsure++;
    }
  }
}

/** By thread, in order of time. It also gives an exec's exit the number of its entry, so that they pair. */
function findPrograms(calls: UnpairedCalls, rows: Int32Array, execs: Execs, threadCount: number): Program[][] {
  const { thread, number, seen, result, error, registers } = calls.columns;
  const programsByThread = Array.from({ length: threadCount }, (): Program[] => []);
  const isExec = (call: number): boolean => execs.wide.includes(call) || execs.narrow.includes(call);
  for (const row of rows) {
    const programs = programsByThread[thread[row]];
    if (programs.length === 0) programs.push({ lastRow: NONE, followsExec: false });
    const program = programs.at(-1)!;
    const before = program.lastRow;
    program.lastRow = row;
    if (!program.width && registers[row] !== NONE && hasWideValue(calls.registers, registers[row])) program.width = 64;
    if (seen[row] === Seen.ENTRY || result[row] !== 0 || error[row] !== 0 || !isExec(number[row])) continue;

    const isOpen = seen[row] === Seen.EXIT && before !== NONE && seen[before] === Seen.ENTRY;
    const entered = isOpen && isExec(number[before]) ? number[before] : number[row];
    const exited = number[row];
    // A 32-bit exec of a 32-bit program changes nothing, and has the number of a 64-bit munmap.
    const isSame = entered === exited && execs.narrow.includes(exited);
    if (isSame && (execs.exitTellsWidth || program.width === 64)) continue;
    number[row] = entered;
    if (isOpen || seen[row] === Seen.BOTH) program.width ??= execs.wide.includes(entered) ? 64 : 32;
    else if (before === NONE && execs.wide.includes(exited)) program.width = 64;
    const width = execs.wide.includes(exited) ? 64 : 32;
    programs.push({ width: execs.exitTellsWidth ? width : undefined, lastRow: NONE, followsExec: true });
  }
  return programsByThread;
}

/** All six registers are logged, whatever the call takes, and a 32-bit program can fill only their lower halves. */
function hasWideValue(registers: Float64Array, start: number): boolean {
  for (let at = start; at < start + ARGUMENT_COUNT; at++)
    if (registers[at] < 0 || registers[at] >= 2 ** 32) return true;
  return registers[start + ARGUMENT_COUNT] >= 2 ** 32;
}
