import { allRows } from '@/lib/base/columns';
import { lastAtOrBelow, sortRows } from '@/lib/base/sorted';
import { birthsAndDeaths, type Birth } from '@/lib/profile/births';
import { argumentOf, LAYOUT_SYSCALLS, passedPathOf, resultOf, rowsOfCalls } from '@/lib/profile/calls';
import { Seen, type SyscallEvents } from '@/lib/profile/event-kinds';
import { NONE, type Profile } from '@/lib/profile/profile';
import { syscallNames } from '@/lib/profile/syscall-names';
import { alignUp } from '../elf/elf-file';
import { Image, Memory, type Life, type Load, type OpenedFile, type Piece, type Range, type Region } from './lives';

const Protection = { READ: 1, EXECUTE: 4 } as const;
const MapFlag = { FIXED: 0x10, ANONYMOUS: 0x20 } as const;
const CloneFlag = { SHARES_MEMORY: 0x100, NEW_MOUNTS: 0x20000 } as const;
const CLOSE_RANGE_CLOEXEC = 4;
/** What they free is another thread's to take before they return. All other calls count from their return. */
const ACT_AT_ENTRY = ['munmap', 'close', 'close_range'];
const MOST_EARLY_MAPS = 8192;
const MOST_PIECES = 64;

/** For each process, its lives in order of time. `addresses` are all that will be asked about, ascending. */
export function replayCalls(profile: Profile, addresses: Float64Array): Life[][] {
  return new Replay(profile, addresses).run();
}

/** Puts `replacement`, or nothing, in place of whatever the pieces have in the range. */
function carved(pieces: Piece[], { start, end }: Range, replacement: (old: Piece) => Piece[]): Piece[] {
  return pieces.flatMap((piece) => {
    if (piece.end <= start || piece.start >= end) return [piece];
    const part = (from: number, to: number): Piece[] =>
      from < to ? [{ ...piece, start: from, end: to, offset: piece.offset + from - piece.start }] : [];
    const [inside] = part(Math.max(piece.start, start), Math.min(piece.end, end));
    return [...part(piece.start, start), ...replacement(inside), ...part(end, piece.end)];
  });
}

class Replay {
  private readonly lives: Life[][];
  private readonly descriptors = new Map<number, Map<number, OpenedFile>>();
  private readonly names: (string | undefined)[];
  private readonly columns: SyscallEvents['columns'];
  /** The rows of the calls that bear on a layout. */
  private readonly calls: Int32Array;
  private readonly pageSize: number;

  constructor(
    private readonly profile: Profile,
    private readonly addresses: Float64Array,
  ) {
    this.names = syscallNames(profile.host.architecture);
    const { syscalls } = profile.tables;
    this.columns = syscalls?.columns as SyscallEvents['columns'];
    this.calls = syscalls ? rowsOfCalls(syscalls, this.names, LAYOUT_SYSCALLS) : new Int32Array();
    this.lives = profile.processes.map(() => []);
    this.lives.forEach((_, process) => this.beginUnknown(process, -Infinity));
    this.pageSize = this.findPageSize();
  }

  run(): Life[][] {
    const { births, deaths } = birthsAndDeaths(this.profile, this.names);
    const { calls } = this;
    // Deaths, births and calls are numbered through, to be put in one order.
    const firstCall = deaths.length + births.length;
    const times = new Float64Array(firstCall + calls.length);
    [...deaths, ...births].forEach(({ timeNs }, at) => (times[at] = timeNs));
    for (const [at, call] of calls.entries()) {
      const { timeNs, durationNs, number } = this.columns;
      times[firstCall + at] = timeNs[call] + (ACT_AT_ENTRY.includes(this.names[number[call]]!) ? 0 : durationNs[call]);
    }
    for (const at of sortRows(allRows(times.length), times)) {
      if (at >= firstCall) this.apply(calls[at - firstCall], times[at]);
      else if (at >= deaths.length) this.beBorn(births[at - deaths.length]);
      else this.exit(this.lives[deaths[at].process].at(-1)!);
    }
    return this.lives;
  }

  /** Lengths are rounded up to pages, whose size only the addresses that `mmap` returns give away. */
  private findPageSize(): number {
    if (!/^(aarch64|arm64|ppc64)/.test(this.profile.host.architecture ?? '')) return 4096;
    let size = 65_536;
    for (const call of this.calls) {
      if (this.names[this.columns.number[call]] !== 'mmap') continue;
      while (size > 4096 && this.result(call) % size !== 0) size /= 4;
    }
    return size;
  }

  private argument(call: number, position: number): number {
    return argumentOf(this.profile.tables.syscalls!, call, position);
  }

  private result(call: number): number {
    return resultOf(this.profile.tables.syscalls!, call);
  }

  private lifeOf(call: number): Life {
    return this.lives[this.profile.threads[this.columns.thread[call]].process].at(-1)!;
  }

  private begin(life: Omit<Life, 'ending'>): void {
    const before = this.lives[life.process].at(-1);
    if (before) before.ending = 'replaced';
    this.descriptors.delete(life.process);
    const begun = { ...life, ending: null };
    this.lives[life.process].push(begun);
    life.memory.image.lives.push(begun);
  }

  private beginUnknown(process: number, sinceNs: number): void {
    const namespace = { enteredBy: null };
    this.begin({ process, sinceNs, namespace, memory: new Memory(new Image(null, namespace, sinceNs)), fork: null });
  }

  private exit(life: Life): void {
    life.ending = 'exited';
    this.descriptors.delete(life.process);
  }

  private beBorn({ process, timeNs, fork }: Birth): void {
    if (fork === NONE) return this.beginUnknown(process, timeNs);
    const parent = this.lifeOf(fork);
    const name = this.names[this.columns.number[fork]];
    const flagsPosition = this.profile.host.architecture === 's390x' ? 1 : 0;
    const flags =
      name === 'clone' ? this.argument(fork, flagsPosition) : name === 'vfork' ? CloneFlag.SHARES_MEMORY : 0;
    this.begin({
      process,
      sinceNs: timeNs,
      memory: flags & CloneFlag.SHARES_MEMORY ? parent.memory : parent.memory.fork(timeNs),
      namespace: flags & CloneFlag.NEW_MOUNTS ? { enteredBy: fork } : parent.namespace,
      fork,
    });
  }

  private apply(call: number, timeNs: number): void {
    const { number, seen, error } = this.columns;
    const name = this.names[number[call]];
    // A descriptor is closed even where `close` fails.
    if (error[call] !== 0 && name !== 'close') return;
    const life = this.lifeOf(call);
    const descriptors = this.descriptors.get(life.process);
    const hasEntry = (seen[call] & Seen.ENTRY) !== 0;
    switch (name) {
      case 'execve':
      case 'execveat':
        return seen[call] === Seen.ENTRY ? this.exit(life) : this.exec(life, call, timeNs);
      case 'exit_group':
        return this.exit(life);
      case 'open':
      case 'openat':
        return seen[call] === Seen.ENTRY ? undefined : this.open(life, call);
      case 'close':
        return void descriptors?.delete(this.argument(call, 0) | 0);
      case 'dup2':
      case 'dup3':
        return void descriptors?.delete(this.argument(call, 1) | 0);
      case 'close_range':
        return this.argument(call, 2) & CLOSE_RANGE_CLOEXEC ? undefined : descriptors?.clear();
      case 'mmap':
        if (seen[call] === Seen.BOTH) return this.map(life, call, timeNs);
        return this.replace(
          life.memory,
          this.rangeOf(this.argument(call, 0), this.argument(call, 1)),
          'nothing',
          call,
          timeNs,
        );
      case 'munmap':
        return this.replace(
          life.memory,
          this.rangeOf(this.argument(call, 0), this.argument(call, 1)),
          'nothing',
          call,
          timeNs,
        );
      case 'mremap': {
        const [from, to] = [
          this.rangeOf(this.argument(call, 0), this.argument(call, 1)),
          this.rangeOf(this.result(call), this.argument(call, 2)),
        ];
        if (from.start === to.start) [from.start, to.start] = [to.end, from.end];
        this.replace(life.memory, from, 'nothing', call, timeNs);
        if (seen[call] === Seen.BOTH) this.replace(life.memory, to, { file: null, pieces: [] }, call, timeNs);
        return;
      }
      case 'mprotect':
      case 'pkey_mprotect':
        return hasEntry ? this.protect(life.memory, call, timeNs) : undefined;
      case 'unshare':
        if (!hasEntry || this.argument(call, 0) & CloneFlag.NEW_MOUNTS) life.namespace = { enteredBy: call };
        return;
      case 'setns':
        // A type of 0 allows any.
        if ((this.argument(call, 1) | 0) === 0 || this.argument(call, 1) & CloneFlag.NEW_MOUNTS)
          life.namespace = { enteredBy: call };
        return;
      case 'chroot':
      case 'pivot_root':
        life.namespace = { enteredBy: call };
    }
  }

  private rangeOf(start: number, length: number): Range {
    return { start, end: start + alignUp(length, this.pageSize) };
  }

  private fileOf({ namespace }: Life, call: number): OpenedFile {
    const path = passedPathOf(this.profile, call);
    // These paths stand for some other file, and for a different one in each process.
    const isKnown = path !== undefined && !/^\/(proc\/[^/]+\/(exe|fd|root|cwd|map_files)|dev\/fd)\b/.test(path);
    return { path: isKnown ? path : null, namespace, call, timeNs: this.columns.timeNs[call] };
  }

  private exec(life: Life, call: number, timeNs: number): void {
    const { process, namespace } = life;
    const memory = new Memory(new Image(this.fileOf(life, call), namespace, timeNs));
    this.begin({ process, sinceNs: timeNs, namespace, memory, fork: null });
  }

  private open(life: Life, call: number): void {
    const file = this.fileOf(life, call);
    const { program } = life.memory.image;
    // An interpreter opens the script that the exec named. The kernel mapped the interpreter, whose path is not logged.
    if (program && program.path === file.path) program.path = null;
    if (!this.descriptors.has(life.process)) this.descriptors.set(life.process, new Map());
    this.descriptors.get(life.process)!.set(this.result(call), file);
  }

  private map({ memory, process }: Life, call: number, timeNs: number): void {
    const { start, end } = this.rangeOf(this.result(call), this.argument(call, 1));
    const isAnonymous = (this.argument(call, 3) & MapFlag.ANONYMOUS) !== 0;
    const executable = (this.argument(call, 2) & Protection.EXECUTE) !== 0;
    const piece = { start, end, offset: isAnonymous ? 0 : this.argument(call, 5), executable };
    const { image, lastLoad } = memory;
    if (image.program && image.relros.length < 2 && image.earlyMaps.length < MOST_EARLY_MAPS) {
      image.earlyMaps.push(piece);
    }

    const continued =
      this.argument(call, 3) & MapFlag.FIXED && lastLoad && lastLoad.pieces.length < MOST_PIECES && lastLoad;
    if (isAnonymous) {
      // The zeroed end of a library's data.
      if (continued && !executable) this.dropData(continued, piece);
      return this.replace(memory, piece, 'anonymous', call, timeNs);
    }
    const file = this.descriptors.get(process)?.get(this.argument(call, 4) | 0) ?? null;
    const load = continued && file && continued.file === file ? continued : { file, pieces: [] };
    load.pieces = [...carved(load.pieces, piece, () => []), piece].sort((a, b) => a.start - b.start);
    memory.lastLoad = load;
    this.replace(memory, piece, load, call, timeNs);
  }

  private dropData(load: Load, range: Range): void {
    if (range.end === load.pieces.at(-1)?.end) load.pieces = carved(load.pieces, range, () => []);
  }

  private protect(memory: Memory, call: number, timeNs: number): void {
    const range = this.rangeOf(this.argument(call, 0), this.argument(call, 1));
    const protection = this.argument(call, 2) | 0;
    const { program, relros, earlyMaps } = memory.image;
    if (protection === Protection.READ && program && relros.length < 2 && earlyMaps.length < MOST_EARLY_MAPS) {
      const isKnown = ({ start, end }: Range): boolean => start < range.end && end > range.start;
      if (!earlyMaps.some(isKnown) && !relros.some(isKnown)) relros.push({ ...range, call });
    }
    // A loader closes the holes between a library's segments.
    const { lastLoad } = memory;
    if (protection === 0 && lastLoad && lastLoad.pieces.length < MOST_PIECES) {
      lastLoad.pieces = carved(lastLoad.pieces, range, (piece) => [{ ...piece, executable: false }]);
    }
    if (!this.isAskedAbout(range)) return;
    const executable = (protection & Protection.EXECUTE) !== 0;
    memory.protections.add(range.start, range.end, { executable, call, timeNs }, timeNs);
    memory.changeTimes.push(timeNs);
  }

  private replace(memory: Memory, range: Range | Piece, holds: Region['holds'], call: number, timeNs: number): void {
    const region = { offset: 0, executable: false, ...range, holds, call, timeNs };
    // Allocators map and unmap without end, so only code and what was sampled is remembered.
    const isAskedAbout = this.isAskedAbout(range);
    if (isAskedAbout || region.executable) memory.regions.add(range.start, range.end, region, timeNs);
    if (isAskedAbout) memory.changeTimes.push(timeNs);
  }

  private isAskedAbout({ start, end }: Range): boolean {
    return this.addresses[lastAtOrBelow(this.addresses, end - 1)] >= start;
  }
}
