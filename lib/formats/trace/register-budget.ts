import { LAYOUT_SYSCALLS, REGISTER_COUNT } from '@/lib/profile/calls';
import { Seen, type SyscallEvents } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import { allSyscallNames, isOneOf } from '@/lib/profile/syscall-names';

/** A row takes 40 bytes and a set of registers 56, so one set for ten calls keeps a call under 50. */
const CALLS_FOR_EACH_SET = 10;
const SETS_ALWAYS_KEPT = 2 ** 14;

/**
 * Where calls seldom repeat their arguments, as reads at random offsets do, the quickest lose theirs. Nobody asks about
 * those, and they would take more memory than the rest of the table.
 */
export function keepRegisters(calls: SyscallEvents, architecture: string | undefined): void {
  const all = calls.registers!;
  const budget = Math.max(SETS_ALWAYS_KEPT, Math.floor(calls.length / CALLS_FOR_EACH_SET));
  if (all.length <= budget * REGISTER_COUNT) return;

  const { registers, durationNs, number, seen } = calls.columns;
  const isNeeded = isOneOf(allSyscallNames(architecture), LAYOUT_SYSCALLS);
  // Each set is worth as much as the slowest call that has it.
  const worth = new Float64Array(all.length / REGISTER_COUNT).fill(-1);
  for (let row = 0; row < calls.length; row++) {
    if (registers[row] === NONE) continue;
    const set = registers[row] / REGISTER_COUNT;
    worth[set] = Math.max(worth[set], isNeeded[number[row]] || seen[row] === Seen.ENTRY ? Infinity : durationNs[row]);
  }
  const bestDropped = worth.toSorted().at(-budget - 1)!;

  const newStarts = new Int32Array(worth.length).fill(NONE);
  let used = 0;
  worth.forEach((value, set) => {
    if (value <= bestDropped && value !== Infinity) return;
    all.copyWithin(used, set * REGISTER_COUNT, (set + 1) * REGISTER_COUNT);
    newStarts[set] = used;
    used += REGISTER_COUNT;
  });
  for (let row = 0; row < calls.length; row++) {
    if (registers[row] !== NONE) registers[row] = newStarts[registers[row] / REGISTER_COUNT];
  }
  calls.registers = all.slice(0, used);
}
