import { grown } from '@/lib/base/columns';
import { PairMap } from '@/lib/base/pair-map';
import { TripleInterner } from '@/lib/base/triple-interner';
import { SchedulerKind, type SchedulerEvents } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import { TaskTable, type TaskTables } from '../common/task-table';
import { RecordField, type Layout } from './layout';
import type { ProcessList } from './process-list';

/** Stands for the process id where records have none. */
export const UNKNOWN_PID = -2;
export const INTERRUPT_TID = -1;

const NAME_WORDS = 4;

/** Of the thread that made the record at word `at`. */
export function pidOf(words: Int32Array, at: number, { isLegacy }: Layout): number {
  return isLegacy ? UNKNOWN_PID : words[at + RecordField.PID];
}

/** Numbers the threads that records mention, without allocating. An id that is reused in another process is another thread. */
export class TracedThreads {
  /** (tid, pid). */
  private readonly threadOfIds = new PairMap();
  /** By thread. */
  private readonly tids: number[] = [];
  private readonly pids: number[] = [];
  /** (pid, 0), or (UNKNOWN_PID, tid) for a thread whose process only `ps` can tell. */
  private readonly spaces = new TripleInterner();
  /** A wakeup names only a thread id: these are numbered apart until `settleWakeups`. */
  private readonly wokenTids = new TripleInterner();
  private spaceOfThread = new Int32Array(1024);
  private names = new Int32Array(1024 * NAME_WORDS);
  private nameTimes = new Float64Array(1024).fill(-Infinity);
  private readonly running = { tid: 0, pid: 0, thread: NONE };

  thread(tid: number, recordedPid: number): number {
    const pid = tid === 0 ? 0 : recordedPid | 0;
    return this.threadOfIds.get(tid | 0, pid) ?? this.add(tid | 0, pid);
  }

  /** Speeds up `thread` for the first `count` of these. */
  prefetch(tids: Int32Array, pids: Int32Array, count: number): void {
    this.threadOfIds.prefetch(tids, pids, count);
  }

  /** The same for the thread that made a record, which mostly made the one before it too. */
  runningThread(tid: number, pid: number): number {
    const { running } = this;
    if (tid !== running.tid || pid !== running.pid || running.thread === NONE) {
      running.tid = tid;
      running.pid = pid;
      running.thread = this.thread(tid, pid);
    }
    return running.thread;
  }

  wokenThread(tid: number): number {
    return this.wokenTids.intern(tid, 0, 0);
  }

  addressSpaceOf(thread: number): number {
    return this.spaceOfThread[thread];
  }

  /** The latest name wins, so a process is known by what it ran and not by what forked it. */
  noteName(thread: number, timeNs: number, words: Int32Array, at: number): void {
    if (timeNs < this.nameTimes[thread]) return;
    this.nameTimes[thread] = timeNs;
    for (let word = 0; word < NAME_WORDS; word++) this.names[thread * NAME_WORDS + word] = words[at + word];
  }

  /** Points each wakeup at its thread: where an id was reused, the one that holds it next. */
  settleWakeups({ length, columns: { kind, target } }: SchedulerEvents): void {
    const wokenOfThread = Int32Array.from(this.tids, (tid) => this.wokenThread(tid));
    const holder = new Int32Array(this.wokenTids.count).fill(NONE);
    wokenOfThread.forEach((woken, thread) => (holder[woken] = thread));
    for (let event = length - 1; event >= 0; event--) {
      const named = target[event];
      if (kind[event] !== SchedulerKind.WAKEUP) {
        holder[wokenOfThread[named]] = named;
        continue;
      }
      if (holder[named] === NONE) holder[named] = this.thread(this.wokenTids.first[named], UNKNOWN_PID);
      target[event] = holder[named];
    }
  }

  /** The processes that `ps` knows by another name than their last switch does: an exec may have followed the trace. */
  renamedPids(list: ProcessList): number[] {
    const pids: number[] = [];
    for (const [thread, tid] of this.tids.entries()) {
      const [last, listed] = [this.recordedName(thread), list.threadNames.get(tid)];
      // ps adds to a kernel worker's name, and may cut any other.
      if (tid === this.pids[thread] && listed && !listed.startsWith(last) && !last.startsWith(listed)) {
        pids.push(tid);
      }
    }
    return pids;
  }

  finish(list: ProcessList): TaskTables {
    const table = new TaskTable();
    const { threads, processes } = table;
    const processOfPid = new Map<number, number>();
    for (let space = 0; space < this.spaces.count; space++) {
      const [recordedPid, tid] = [this.spaces.first[space], this.spaces.second[space]];
      const pid = recordedPid === UNKNOWN_PID ? (list.pidOfThread.get(tid) ?? tid) : recordedPid;
      if (!processOfPid.has(pid))
        processOfPid.set(pid, table.addProcess({ name: '', ...list.processes.get(pid), pid }));
      table.addSpace(processOfPid.get(pid)!, null);
    }
    for (const [thread, tid] of this.tids.entries()) {
      const { process } = table.addressSpaces[this.spaceOfThread[thread]];
      const name = this.recordedName(thread) || (list.threadNames.get(tid) ?? '');
      if (name && tid === processes[process].pid) table.rename(process, name);
      table.addThread({ tid, name, process });
    }
    for (const thread of threads) processes[thread.process].name ||= thread.name;
    for (const thread of threads) thread.name ||= processes[thread.process].name;
    return table.finish();
  }

  private recordedName(thread: number): string {
    const tid = this.tids[thread];
    // Every CPU's idle task has id 0, each under a name of its own.
    if (tid === 0) return 'swapper';
    if (tid === INTERRUPT_TID) return 'interrupt';
    const bytes = Buffer.from(this.names.buffer, thread * NAME_WORDS * 4, NAME_WORDS * 4);
    return bytes.toString('utf8', 0, bytes.includes(0) ? bytes.indexOf(0) : bytes.length);
  }

  private add(tid: number, pid: number): number {
    const thread = this.tids.push(tid) - 1;
    this.pids.push(pid);
    if (thread === this.spaceOfThread.length) {
      this.spaceOfThread = grown(this.spaceOfThread, thread * 2);
      this.names = grown(this.names, thread * 2 * NAME_WORDS);
      this.nameTimes = grown(this.nameTimes, thread * 2).fill(-Infinity, thread);
    }
    this.spaceOfThread[thread] = this.spaces.intern(pid, pid === UNKNOWN_PID ? tid : 0, 0);
    return this.threadOfIds.add(tid, pid, thread);
  }
}
