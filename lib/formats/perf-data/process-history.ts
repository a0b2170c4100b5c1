import { MemoryHistory } from '@/lib/base/memory-history';
import { firstNotBefore } from '@/lib/base/sorted';
import { NONE, type Mapping } from '@/lib/profile/profile';
import { TaskTable, type TaskTables } from '../common/task-table';
import type { Width } from '../tracepoints/call-numbers';
import type { MentionedThread } from '../tracepoints/thread-lives';

/** An mmap, comm, fork or exit record. */
export type TaskChange = { time: number; pid: number; tid: number } & (
  | { kind: 'mmap'; mapping: Mapping }
  /** `exec` is null where the kernel is too old to say. */
  | { kind: 'comm'; name: string; exec: boolean | null }
  /** A `synthetic` fork describes a task that was already running. */
  | { kind: 'fork'; parentPid: number; parentTid: number; synthetic: boolean }
  | { kind: 'exit' }
);

interface ThreadLife {
  since: number;
  name: string;
  /** Into the profile's threads, once it has a sample. */
  index: number;
}

/** A task runs on in the kernel after its exit record. */
const EXITING_NS = 5e9;

/** One program in one process: from a fork or exec to the next exec or the exit. */
export class ProcessLife {
  readonly threads = new Map<number, ThreadLife[]>();
  readonly running = new Set<number>();
  memory = new MemoryHistory<Mapping>();
  endedAt = Infinity;
  parentPid?: number;
  /** The program that an exec replaced. */
  replaced: ProcessLife | null = null;
  /** Into the profile's processes, once it has a sample. */
  index = NONE;
  /** The address space that holds each mapping, and the one for addresses in none. */
  readonly spaceOfMapping = new Map<Mapping | undefined, number>();
  /** The newest address space, which takes more mappings as long as they do not overlap. */
  openSpace: { index: number; taken: MemoryHistory<Mapping> } | null = null;

  constructor(
    readonly pid: number,
    readonly since: number,
    public name = '',
  ) {}

  /** Later than this, its id belongs to a task whose fork we missed. */
  get reusedFrom(): number {
    return this.endedAt + EXITING_NS;
  }
}

function lifeAt<T extends { since: number }>(lives: T[] | undefined, time: number): T | undefined {
  if (lives?.length === 1) return lives[0].since <= time ? lives[0] : undefined;
  return lives?.[firstNotBefore(lives.length, (at) => lives[at].since <= time) - 1];
}

/** Enough for the other segments of one file. */
const NEIGHBOURS = 4;

/**
 * The parts of one file that run on from this mapping on each side, with any anonymous code among them. A child takes
 * only these of its parent's mappings, which may be thousands.
 */
function* adjoining(memory: MemoryHistory<Mapping>, mapping: Mapping): Generator<Mapping> {
  for (const beyond of [({ start }: Mapping) => Number(start) - 1, ({ end }: Mapping) => Number(end)]) {
    let next = memory.find(beyond(mapping), Infinity);
    for (let taken = 0; next && taken < NEIGHBOURS; taken++, next = memory.find(beyond(next), Infinity)) {
      if (next.path !== mapping.path && next.path !== '' && mapping.path !== '') break;
      yield next;
    }
  }
}

function insertLife<T extends { since: number }>(lives: Map<number, T[]>, id: number, life: T): T {
  const list = lives.get(id) ?? [];
  lives.set(id, list);
  list.splice(list.findLastIndex((other) => other.since <= life.since) + 1, 0, life);
  return life;
}

/**
 * Who each id was, and what it had mapped, at any moment of a recording. perf writes each CPU's records in batches,
 * so they are out of order; with the whole history at hand, samples can be read as they come, in constant memory.
 */
export class ProcessHistory {
  private readonly lives = new Map<number, ProcessLife[]>();
  /** By thread id: the process that it was in, from each fork or first mention on. */
  private readonly owners = new Map<number, { since: number; pid: number }[]>();
  private readonly lifeOfIndex: ProcessLife[] = [];
  private readonly table = new TaskTable();

  constructor(changes: TaskChange[]) {
    for (const change of changes.sort((a, b) => a.time - b.time)) this.apply(change);
  }

  processAt(pid: number, tid: number, time: number): ProcessLife {
    const life = lifeAt(this.lives.get(pid), time);
    if (!life) return insertLife(this.lives, pid, new ProcessLife(pid, -Infinity, pid === 0 ? 'swapper' : ''));
    const { reusedFrom } = life;
    return tid === pid && time > reusedFrom ? insertLife(this.lives, pid, new ProcessLife(pid, reusedFrom)) : life;
  }

  /** An index into the profile's threads. */
  threadAt(process: ProcessLife, tid: number, time: number): number {
    const life = this.threadLife(process, tid, time);
    if (life.index === NONE) {
      life.index = this.table.addThread({ tid: tid < 0 ? null : tid, name: life.name, process: this.indexOf(process) });
    }
    return life.index;
  }

  /** The same for a thread that has no sample. `sharesIds`: perf's ids are the kernel's, as they are outside containers. */
  mentionedThread({ tid, name, timeNs }: MentionedThread, sharesIds: boolean): number {
    const pid = tid === 0 ? 0 : sharesIds ? lifeAt(this.owners.get(tid), timeNs)?.pid : undefined;
    if (pid !== undefined) return this.threadAt(this.processAt(pid, tid, timeNs), tid, timeNs);
    return this.table.addThread({ tid, name, process: this.table.addProcess({ pid: tid, name }) });
  }

  /** By where the thread's program has its code. A 64-bit one has at least its vDSO above 4 GiB. */
  widthOf(thread: number): Width | undefined {
    const mappings = [...(this.lifeOfIndex[this.table.processOf(thread)]?.memory.latest() ?? [])];
    // The legacy vsyscall page says nothing of the program.
    if (mappings.some(({ start, path }) => start >= 2n ** 32n && path !== '[vsyscall]')) return 64;
    return mappings.some(({ path }) => path === '[vdso]') ? 32 : undefined;
  }

  /** An address space of the process that holds `mapping`; without one, a space in which nothing is mapped. */
  spaceHolding(process: ProcessLife, mapping: Mapping | undefined): number {
    const known = process.spaceOfMapping.get(mapping);
    if (known !== undefined) return known;
    if (!mapping) {
      const index = this.table.addSpace(this.indexOf(process), process.memory.isEmpty ? null : []);
      process.spaceOfMapping.set(mapping, index);
      return index;
    }
    const isFirst = process.openSpace === null;
    if (!this.addToOpenSpace(process, mapping)) {
      process.openSpace = { index: this.table.addSpace(this.indexOf(process), []), taken: new MemoryHistory() };
      this.addToOpenSpace(process, mapping);
    }
    // Neighbours help to name code, as when part of a binary's text has been moved to huge pages.
    if (isFirst) for (const other of process.memory.latest()) this.addToOpenSpace(process, other);
    for (const other of adjoining(process.memory, mapping)) this.addToOpenSpace(process, other);
    return process.spaceOfMapping.get(mapping)!;
  }

  /** They grow until `finish`. */
  get tables(): TaskTables {
    return this.table.finish();
  }

  finish(): TaskTables {
    for (const { mappings } of this.table.addressSpaces) mappings?.sort((a, b) => (a.start < b.start ? -1 : 1));
    return this.table.finish();
  }

  private apply(change: TaskChange): void {
    const { pid, tid, time } = change;
    if (lifeAt(this.owners.get(tid), time)?.pid !== pid) insertLife(this.owners, tid, { since: time, pid });
    if (change.kind === 'fork' && !change.synthetic) return this.fork(change);
    let process = this.processAt(pid, tid, time);
    if (change.kind === 'exit') {
      if (process.running.delete(tid) && process.running.size === 0) process.endedAt = time;
      return;
    }
    if (change.kind === 'fork') {
      if (pid === tid) process.parentPid = change.parentPid;
    } else if (change.kind === 'mmap') {
      process.memory.add(Number(change.mapping.start), Number(change.mapping.end), change.mapping, time);
    } else {
      const mayBeExec = change.exec === null && pid === tid && process.name !== '' && process.name !== change.name;
      if (change.exec || mayBeExec) process = this.exec(process, time, mayBeExec);
      this.threadLife(process, tid, time).name = change.name;
      if (pid === tid) process.name = change.name;
    }
    process.running.add(tid);
    process.endedAt = Infinity;
  }

  private fork({ pid, tid, time, parentPid, parentTid }: TaskChange & { kind: 'fork' }): void {
    const parent = this.processAt(parentPid, parentTid, time);
    const { name } = this.threadLife(parent, parentTid, time);
    const process =
      pid === tid ? insertLife(this.lives, pid, new ProcessLife(pid, time, name)) : this.processAt(pid, tid, time);
    if (pid === tid) Object.assign(process, { parentPid, memory: parent.memory.fork() });
    insertLife(process.threads, tid, { since: time, name, index: NONE });
    process.running.add(tid);
    process.endedAt = Infinity;
  }

  /** `keepsMemory` where it may only have been a renaming. */
  private exec(replaced: ProcessLife, time: number, keepsMemory: boolean): ProcessLife {
    const process = insertLife(this.lives, replaced.pid, new ProcessLife(replaced.pid, time));
    process.parentPid = replaced.parentPid;
    process.replaced = replaced;
    if (keepsMemory) {
      process.memory = replaced.memory.fork();
      for (const [tid, lives] of replaced.threads) process.threads.set(tid, [{ ...lives.at(-1)! }]);
    }
    return process;
  }

  private threadLife(process: ProcessLife, tid: number, time: number): ThreadLife {
    const life = lifeAt(process.threads.get(tid), time);
    return life ?? insertLife(process.threads, tid, { since: -Infinity, name: process.name, index: NONE });
  }

  private indexOf(process: ProcessLife): number {
    const { pid, name, parentPid } = process;
    if (process.index === NONE) process.index = this.table.addProcess({ pid: pid < 0 ? null : pid, name, parentPid });
    this.lifeOfIndex[process.index] = process;
    return process.index;
  }

  private addToOpenSpace({ openSpace, spaceOfMapping }: ProcessLife, mapping: Mapping): boolean {
    const [start, end] = [Number(mapping.start), Number(mapping.end)];
    if (!openSpace || spaceOfMapping.has(mapping) || openSpace.taken.overlaps(start, end)) return false;
    openSpace.taken.add(start, end, mapping, 0);
    this.table.addressSpaces[openSpace.index].mappings!.push(mapping);
    spaceOfMapping.set(mapping, openSpace.index);
    return true;
  }
}
