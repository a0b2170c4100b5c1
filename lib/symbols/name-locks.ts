import { formatAddress } from '@/lib/base/format';
import { TripleInterner } from '@/lib/base/triple-interner';
import { callsAtEvents } from '@/lib/profile/calls-at-events';
import { CallFlag, SchedulerKind, Seen } from '@/lib/profile/event-kinds';
import { framesOfStack, NONE, type Profile } from '@/lib/profile/profile';
import type { NamedLock } from '@/lib/profile/report';
import { isOneOf, syscallNames } from '@/lib/profile/syscall-names';
import { demangle } from './demangle';
import { doubtAbout } from './proof';
import type { UserResolver } from './user/user-resolver';

/** Names the locks that threads waited for, where a variable holds them. One on the heap has no name. */
export function nameLocks(profile: Profile, user: UserResolver): NamedLock[] {
  if (!profile.tables.syscalls || !profile.resources.some(({ kind }) => kind === 'lock')) return [];
  const { layouts, execed } = layoutsAtWaits(profile);
  const spacesOfProcess = profile.processes.map((): number[] => []);
  profile.addressSpaces.forEach(({ process, mappings }, space) => mappings && spacesOfProcess[process]?.push(space));

  return [...layouts].flatMap(([resource, ofStacks]): NamedLock[] => {
    const lock = profile.resources[resource];
    if (lock.kind !== 'lock') return [];
    // Without a stack, nothing ties a wait to one of its process's programs.
    const spaces = ofStacks.size > 0 ? [...ofStacks] : execed.has(lock.process) ? [] : spacesOfProcess[lock.process];
    const found = spaces.flatMap((space) => user.variableAt(lock.address!, space) ?? []);
    const [first] = found;
    if (!first || found.some(({ name, offset }) => name !== first.name || offset !== first.offset)) return [];
    const doubt = found.map(({ grounds }) => doubtAbout(grounds)).find(Boolean);
    const name = demangle(first.name) + (first.offset > 0 ? `+${formatAddress(first.offset)}` : '');
    return [{ resource, name, ...(doubt && { unverified: true, doubt }) }];
  });
}

/** For each lock that was waited for, the address spaces of the stacks that slept on it; and the processes that ran an exec. */
function layoutsAtWaits(profile: Profile): { layouts: Map<number, Set<number>>; execed: Set<number> } {
  const { tables, threads, stacks, frames } = profile;
  const { timeNs, durationNs, thread, number, seen, flags, resource } = tables.syscalls!.columns;
  const isExec = isOneOf(syscallNames(profile.host.architecture), ['execve', 'execveat']);
  const layouts = new Map<number, Set<number>>();
  const execed = new Set<number>();
  for (let call = 0; call < timeNs.length; call++) {
    if (isExec[number[call]]) execed.add(threads[thread[call]].process);
    if (flags[call] & CallFlag.WAITS && !layouts.has(resource[call])) layouts.set(resource[call], new Set());
  }
  if (!tables.scheduler) return { layouts, execed };

  const switches = tables.scheduler.columns;
  const calls = callsAtEvents(profile);
  const seenStacks = new TripleInterner();
  for (let event = 0; event < calls.length; event++) {
    const call = switches.kind[event] === SchedulerKind.SLEEP ? calls[event] : NONE;
    if (call === NONE || !(flags[call] & CallFlag.WAITS)) continue;
    if (seen[call] === Seen.BOTH && switches.timeNs[event] > timeNs[call] + durationNs[call]) continue;
    const seenCount = seenStacks.count;
    if (seenStacks.intern(resource[call], switches.stack[event], 0) < seenCount) continue;
    for (const frame of framesOfStack(stacks, switches.stack[event])) {
      if (frames.addressSpace[frame] !== NONE) layouts.get(resource[call])!.add(frames.addressSpace[frame]);
    }
  }
  return { layouts, execed };
}
