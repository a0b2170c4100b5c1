// Reading the table of system calls.
import { CallFlag, Seen, type SyscallEvents } from './event-kinds';
import { NONE, type Profile } from './profile';
import { isOneOf } from './syscall-names';

export const ARGUMENT_COUNT = 6;
/** A call's registers are its arguments, and then its result if that is not in the `result` column. */
export const REGISTER_COUNT = ARGUMENT_COUNT + 1;

/** They change a memory layout, or say which file a change is about. Their registers are always kept. */
export const LAYOUT_SYSCALLS = [
  ...['fork', 'vfork', 'clone', 'clone3', 'execve', 'execveat', 'exit_group'],
  ...['open', 'openat', 'close', 'close_range', 'dup2', 'dup3'],
  ...['mmap', 'munmap', 'mremap', 'mprotect', 'pkey_mprotect'],
  ...['unshare', 'setns', 'chroot', 'pivot_root'],
];

/**
 * The rows of the calls that did not both begin and end inside the trace, or whose two records may be of two calls. They
 * are few, and count nowhere.
 */
export function partialCalls({ length, columns: { seen, flags } }: SyscallEvents): number[] {
  const rows: number[] = [];
  for (let row = 0; row < length; row++)
    if (seen[row] !== Seen.BOTH || flags[row] & CallFlag.SPANS_LOSS) rows.push(row);
  return rows;
}

/** For rare calls: the rows of those that have one of the `wanted` names. `names` are by number. */
export function rowsOfCalls(
  { length, columns: { number } }: SyscallEvents,
  names: (string | undefined)[],
  wanted: string[],
): Int32Array {
  const isWanted = isOneOf(names, wanted);
  const rows: number[] = [];
  for (let row = 0; row < length; row++) if (isWanted[number[row]] === 1) rows.push(row);
  return Int32Array.from(rows);
}

/** False without an entry record, behind a link that hides them, and for the quickest calls of a very varied trace. */
export function hasArguments({ columns, registers }: SyscallEvents, row: number): boolean {
  return (columns.seen[row] & Seen.ENTRY) !== 0 && columns.registers[row] !== NONE && !!registers?.length;
}

/** A signed 64-bit value, exact for every user address. 0 where it is not known. */
export function argumentOf({ columns, registers }: SyscallEvents, row: number, position: number): number {
  return columns.registers[row] === NONE ? 0 : (registers?.[columns.registers[row] + position] ?? 0);
}

export function resultOf(calls: SyscallEvents, row: number): number {
  return calls.columns.result[row] || argumentOf(calls, row, ARGUMENT_COUNT);
}

/** The path that a call such as `openat` was given, which can be relative or a link. */
export function passedPathOf(
  { tables, resources }: Pick<Profile, 'tables' | 'resources'>,
  row: number,
): string | undefined {
  const resource = resources[tables.syscalls!.columns.resource[row]];
  return resource?.kind === 'file' ? (resource.passedPath ?? resource.path) : undefined;
}
