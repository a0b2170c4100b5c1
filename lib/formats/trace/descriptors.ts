// A call names only a descriptor, and a number is reused as soon as it is closed. So the calls are replayed in order of
// time, and `lsof`, which is from after the trace, names only what was still open at its end.
import { posix } from 'node:path';
import TinyQueue from 'tinyqueue';
import { inSlices } from '@/lib/base/columns';
import { TripleInterner } from '@/lib/base/triple-interner';
import { birthsAndDeaths } from '@/lib/profile/births';
import { argumentOf, rowsOfCalls } from '@/lib/profile/calls';
import { Seen, type SyscallEvents } from '@/lib/profile/event-kinds';
import type { Losses } from '@/lib/profile/losses';
import { NONE, type Profile } from '@/lib/profile/profile';
import type { OpenFile, Resource, UnnamedDescriptor } from '@/lib/profile/resources';
import { allSyscallNames, isOneOf } from '@/lib/profile/syscall-names';
import { DESCRIPTOR_CALLS, FOLDER_CALLS, OPENING_CALLS, PATH_CALLS, SOCKET_CALLS, SPECIAL_CALLS } from './call-classes';
import { DescriptorTable } from './descriptor-table';
import type { OpenFiles } from './open-files';
import { ResourceList } from './resource-list';

export interface CallTrace extends Pick<Profile, 'threads' | 'processes' | 'tables'> {
  architecture: string | undefined;
  losses: Losses;
  lacksSomeCalls?: boolean;
  openFiles: Map<number, OpenFiles>;
  /** What the calls' `resource` column points into so far: the paths and addresses that their own records hold. */
  logged: ResourceList;
}

const AT_FDCWD = -100;
const EBADF = 9;
const Fcntl = { DUPFD: 0, DUPFD_CLOEXEC: 1030 } as const;
const CLOSE_RANGE_CLOEXEC = 4;
/** Standard input, output and error. Whether any other descriptor outlives an exec is not logged. */
const KEPT_BY_EXEC = 3;
const ANY_SOCKET: Resource = { kind: 'socket', protocol: null, local: null, remote: null };

const CHANGING_CALLS = [
  ...OPENING_CALLS,
  ...Object.keys(SPECIAL_CALLS),
  ...['socket', 'accept', 'accept4', 'dup', 'dup2', 'dup3', 'fcntl', 'fcntl64', 'pipe', 'pipe2', 'socketpair'],
  ...['close_range', 'execve', 'execveat', 'exit_group'],
];
const FOLDER_CHANGING_CALLS = ['chdir', 'fchdir', 'chroot', 'pivot_root', 'setns', 'exit_group'];

/** Bits for what a call does with descriptors. */
const Role = { USES: 1, CLOSES: 2, CHANGES: 4, LOGS_SOCKET: 8, LOCKS: 16 } as const;
const CALLS_OF_ROLE: [role: number, names: string[]][] = [
  [Role.USES, DESCRIPTOR_CALLS],
  [Role.CLOSES, ['close']],
  [Role.CHANGES, CHANGING_CALLS],
  [Role.LOGS_SOCKET, SOCKET_CALLS],
  [Role.LOCKS, ['futex', 'futex_time64']],
];

/** By call number. */
function rolesOf(names: string[]): Uint8Array {
  const roles = new Uint8Array(names.length);
  for (const [role, wanted] of CALLS_OF_ROLE)
    isOneOf(names, wanted).forEach((has, call) => (roles[call] |= has * role));
  return roles;
}

/** Points each call's `resource` at the file, socket or lock that it acts on, and returns the list of those. */
export function followDescriptors(trace: CallTrace): Resource[] {
  return new DescriptorReplay(trace).run();
}

/** Until the end, a call's `resource` holds its opening in this form, which is its own inverse. */
const markedOpening = (opening: number): number => -2 - opening;

class DescriptorReplay {
  private readonly calls: SyscallEvents;
  private readonly names: string[];
  private readonly roles: Uint8Array;
  private readonly resources: ResourceList;
  private readonly processOfThread: Int32Array;
  /** By process. */
  private readonly tables = new Map<number, DescriptorTable>();
  /** By opening: the best that is known of it, as an index into `resources`. */
  private readonly resourceOfOpening: number[] = [];
  /** What takes effect later than the call that is being read, such as the return of a long `accept`. */
  private readonly due = new TinyQueue<{ timeNs: number; act(): void }>([], (a, b) => a.timeNs - b.timeNs);
  /** By process: from when on its working folder is the one that `lsof` shows. */
  private readonly folderKnownFromNs: Float64Array;
  /** By call number: what its descriptor must be, or NONE. */
  private readonly impliedByCall: number[];
  /** By folder, and by a file with a relative path: the resource with its whole path. */
  private readonly pathsInFolders = new Map<string, Map<OpenFile, number>>();
  /** By reason and descriptor. Each of millions of openings may ask, and `resources` would make a key for each. */
  private readonly unnamedResources: Partial<Record<UnnamedDescriptor['reason'], Map<number, number>>> = {};
  private readonly locks = new TripleInterner();
  private readonly resourceOfLock: number[] = [];
  private isInLoss: boolean;

  constructor(private readonly trace: CallTrace) {
    this.calls = trace.tables.syscalls!;
    this.names = allSyscallNames(trace.architecture);
    this.roles = rolesOf(this.names);
    this.resources = trace.logged;
    this.impliedByCall = this.names.map((name) => {
      if (/^epoll_(ctl|p?wait)/.test(name)) return this.resources.indexOf({ kind: 'special', what: 'eventpoll' });
      return /^(send(to|m?msg)|recv|accept|connect)/.test(name) ? this.resources.indexOf(ANY_SOCKET) : NONE;
    });
    this.processOfThread = Int32Array.from(trace.threads, ({ process }) => process);
    this.isInLoss = !!trace.lacksSomeCalls;
    const lastLossNs = this.isInLoss ? Infinity : (trace.losses.onAnyCpu.ends.at(-1) ?? -Infinity);
    this.folderKnownFromNs = new Float64Array(trace.processes.length).fill(lastLossNs);
  }

  run(): Resource[] {
    const { calls, due } = this;
    this.findFolderChanges();
    this.scheduleLivesAndLosses();
    inSlices(calls.length, (first, end) => this.replay(first, end));
    while (due.length > 0) due.pop()!.act();
    this.nameByLsof();
    return this.settle();
  }

  private replay(firstRow: number, endRow: number): void {
    const { due, roles } = this;
    const { timeNs, number, seen, error, resource } = this.calls.columns;
    for (let row = firstRow; row < endRow; row++) {
      while (due.length > 0 && due.peek()!.timeNs <= timeNs[row]) due.pop()!.act();
      const role = roles[number[row]];
      if (resource[row] !== NONE && !(role & Role.LOGS_SOCKET)) resource[row] = this.withWholePath(row);
      if (role === 0) continue;
      const hasEntry = (seen[row] & Seen.ENTRY) !== 0;
      if (hasEntry && role & Role.LOCKS) resource[row] = this.lockOf(row);
      else if (hasEntry && role & Role.USES && error[row] !== EBADF) this.useDescriptor(row, role);
      if (role & Role.CHANGES && error[row] === 0) this.changeAtExit(row);
    }
  }

  private processOf(row: number): number {
    return this.processOfThread[this.calls.columns.thread[row]];
  }

  private tableOf(process: number): DescriptorTable {
    let table = this.tables.get(process);
    if (!table) this.tables.set(process, (table = new DescriptorTable()));
    return table;
  }

  private findFolderChanges(): void {
    for (const row of rowsOfCalls(this.calls, this.names, FOLDER_CHANGING_CALLS)) {
      this.noteFolderChange(this.processOf(row), this.calls.columns.timeNs[row]);
    }
  }

  private noteFolderChange(process: number, timeNs: number): void {
    this.folderKnownFromNs[process] = Math.max(this.folderKnownFromNs[process], timeNs);
  }

  private scheduleLivesAndLosses(): void {
    const { due, tables, trace } = this;
    const { births, deaths } = birthsAndDeaths(trace, this.names);
    for (const { process, timeNs, fork } of births) {
      const act = (): void =>
        void (fork === NONE ? tables.delete(process) : tables.set(process, this.tableOf(this.processOf(fork)).fork()));
      due.push({ timeNs, act });
    }
    for (const { process, timeNs } of deaths) {
      due.push({ timeNs, act: () => tables.delete(process) });
      this.noteFolderChange(process, timeNs);
    }
    if (trace.lacksSomeCalls) return;
    const { starts, ends } = trace.losses.onAnyCpu;
    starts.forEach((timeNs, at) => {
      const begin = (): void => {
        for (const table of tables.values())
          for (const opening of table.openings()) this.giveReason(opening, 'lost-records');
        tables.clear();
        this.isInLoss = true;
        due.push({ timeNs: ends[at], act: end });
      };
      const end = (): void => {
        tables.clear();
        this.isInLoss = false;
      };
      // The record at a loss's start is the last sound one.
      due.push({ timeNs: timeNs + 1, act: begin });
    });
  }

  private newOpening(resource: number): number {
    return this.resourceOfOpening.push(resource) - 1;
  }

  private unnamed(descriptor: number, reason: UnnamedDescriptor['reason']): number {
    const known = (this.unnamedResources[reason] ??= new Map());
    if (!known.has(descriptor)) known.set(descriptor, this.resources.indexOf({ kind: 'unnamed', descriptor, reason }));
    return known.get(descriptor)!;
  }

  private knownOf(opening: number): Resource {
    return this.resources.items[this.resourceOfOpening[opening]];
  }

  private giveReason(opening: number, reason: UnnamedDescriptor['reason']): void {
    const known = this.knownOf(opening);
    if (known.kind === 'unnamed') this.resourceOfOpening[opening] = this.unnamed(known.descriptor, reason);
  }

  private openingOf(table: DescriptorTable, descriptor: number): number {
    let opening = table.peek(descriptor);
    if (opening === NONE) {
      opening = this.newOpening(this.unnamed(descriptor, this.isInLoss ? 'lost-records' : 'unlisted'));
      table.discover(descriptor, opening);
    }
    return opening;
  }

  private useDescriptor(row: number, role: number): void {
    const { resource, number } = this.calls.columns;
    const descriptor = argumentOf(this.calls, row, 0) | 0;
    const table = this.tableOf(this.processOf(row));
    const opening = this.openingOf(table, descriptor);
    if (resource[row] === NONE) resource[row] = markedOpening(opening);
    else if (resource[row] !== this.resourceOfOpening[opening] && !this.isInLoss)
      this.learnSocket(opening, resource[row]);
    const implied = this.impliedByCall[number[row]];
    if (implied !== NONE && !this.isInLoss && this.knownOf(opening).kind === 'unnamed')
      this.resourceOfOpening[opening] = implied;
    // The number is free before `close` returns.
    if (!(role & Role.CLOSES)) return;
    if (!this.isInLoss && this.trace.openFiles.size > 0) this.giveReason(opening, 'closed');
    table.set(descriptor, NONE);
  }

  /** A call that fails logs no addresses, and takes those of the others. Each datagram can have another peer. */
  private learnSocket(opening: number, logged: number): void {
    const socket = this.resources.items[logged];
    if (socket.kind !== 'socket' || !socket.protocol) return;
    this.resourceOfOpening[opening] =
      socket.protocol === 'udp' ? this.resources.indexOf({ ...socket, remote: null }) : logged;
  }

  private changeAtExit(row: number): void {
    const { timeNs, durationNs } = this.calls.columns;
    const endNs = timeNs[row] + durationNs[row];
    // Nothing comes between the entry and the exit of most calls.
    if (endNs < timeNs[row + 1] && endNs < (this.due.peek()?.timeNs ?? Infinity)) this.applyChange(row);
    else this.due.push({ timeNs: endNs, act: () => this.applyChange(row) });
  }

  private applyChange(row: number): void {
    const { number, seen, result, resource } = this.calls.columns;
    const name = this.names[number[row]];
    const process = this.processOf(row);
    if (name === 'exit_group') return void this.tables.delete(process);
    if (this.isInLoss || seen[row] === Seen.ENTRY) return;
    const table = this.tableOf(process);
    const argument = (position: number): number => argumentOf(this.calls, row, position) | 0;
    const open = (index: number): void => table.set(result[row], this.newOpening(index));
    switch (name) {
      case 'execve':
      case 'execveat':
        return table.closeFrom(KEPT_BY_EXEC);
      case 'close_range':
        return argument(2) & CLOSE_RANGE_CLOEXEC ? undefined : table.closeFrom(argument(0));
      case 'pipe':
      case 'pipe2':
      case 'socketpair':
        return table.stopSharing();
      case 'socket':
      case 'accept':
      case 'accept4':
        return open(this.resources.indexOf(ANY_SOCKET));
      case 'fcntl':
      case 'fcntl64':
        if (seen[row] !== Seen.BOTH || (argument(1) !== Fcntl.DUPFD && argument(1) !== Fcntl.DUPFD_CLOEXEC)) return;
        return table.set(result[row], this.openingOf(table, argument(0)));
      case 'dup':
      case 'dup2':
      case 'dup3':
        return table.set(result[row], seen[row] === Seen.BOTH ? this.openingOf(table, argument(0)) : NONE);
      default:
        if (name in SPECIAL_CALLS) return open(this.resources.indexOf({ kind: 'special', what: SPECIAL_CALLS[name] }));
        return open(resource[row] === NONE ? this.unnamed(result[row], 'unlisted') : resource[row]);
    }
  }

  /** The file whose path the call logged. NONE for any other tail, such as the descriptors of `poll`. */
  private withWholePath(row: number): number {
    const { resource, number, timeNs } = this.calls.columns;
    const file = this.resources.items[resource[row]];
    if (file.kind !== 'file' || !PATH_CALLS.has(this.names[number[row]])) return NONE;
    if (file.path.startsWith('/')) return resource[row];

    const process = this.processOf(row);
    const start = FOLDER_CALLS.includes(this.names[number[row]]) ? argumentOf(this.calls, row, 0) | 0 : AT_FDCWD;
    let folder: string | undefined;
    if (start !== AT_FDCWD) {
      const opened = this.resources.items[this.resourceOfOpening[this.tableOf(process).peek(start)]];
      folder = opened?.kind === 'file' ? opened.path : undefined;
    } else if (timeNs[row] > this.folderKnownFromNs[process]) folder = this.openFilesOf(process)?.workingFolder;
    if (!folder) return resource[row];
    const known = this.pathsInFolders.get(folder) ?? new Map<OpenFile, number>();
    this.pathsInFolders.set(folder, known);
    if (!known.has(file)) {
      // After a link, `..` does not lead back.
      const path = file.path.includes('..') ? `${folder}/${file.path}` : posix.join(folder, file.path);
      known.set(file, this.resources.indexOf({ kind: 'file', path, passedPath: file.path }));
    }
    return known.get(file)!;
  }

  private lockOf(row: number): number {
    const [process, address] = [this.processOf(row), argumentOf(this.calls, row, 0)];
    const lock = this.locks.intern(process, address % 2 ** 32, address / 2 ** 32);
    return (this.resourceOfLock[lock] ??= this.resources.indexOf({ kind: 'lock', process, address }));
  }

  private openFilesOf(process: number): OpenFiles | undefined {
    return this.trace.openFiles.get(this.trace.processes[process].pid!);
  }

  private nameByLsof(): void {
    if (this.isInLoss) return;
    // Processes can share an opening, and the first to name it wins.
    for (const [process, table] of [...this.tables].sort(([a], [b]) => a - b)) {
      for (const [descriptor, listed] of this.openFilesOf(process)?.byDescriptor ?? []) {
        const opening = table.peek(descriptor);
        if (opening === NONE) continue;
        const known = this.knownOf(opening);
        const isBetter =
          known.kind === 'unnamed' || (known.kind === 'socket' && listed.kind === 'socket' && !known.protocol);
        if (isBetter) this.resourceOfOpening[opening] = this.resources.indexOf(listed);
      }
    }
  }

  /** Replaces openings by what they turned out to be, and lists only the resources that some call has. */
  private settle(): Resource[] {
    const { resource } = this.calls.columns;
    const used: Resource[] = [];
    const newIndexes = new Int32Array(this.resources.items.length).fill(NONE);
    for (let row = 0; row < resource.length; row++) {
      if (resource[row] === NONE) continue;
      const index = resource[row] < NONE ? this.resourceOfOpening[markedOpening(resource[row])] : resource[row];
      if (newIndexes[index] === NONE) newIndexes[index] = used.push(this.resources.items[index]) - 1;
      resource[row] = newIndexes[index];
    }
    return used;
  }
}
