// LinuxKI traces in which one thing is numerous, to see that the time to read them grows no faster than they do.
import { writeFileSync } from 'node:fs';
import { runkiArchive, traceFile, USER, type TraceRecord } from '@/tests/support/linuxki';

const Call = { READ: 0, CLOSE: 3, MMAP: 9, FORK: 57, FUTEX: 202, OPENAT: 257 } as const;
const TaskState = { ASLEEP: 1, DEAD: 128 } as const;
const AT_FDCWD = -100;
const CODE = 0x10000000;

interface Task {
  tid: number;
  pid: number;
}

const MAIN: Task = { tid: 100, pid: 100 };

/** One CPU's records. */
class Trace {
  private readonly records: TraceRecord[] = [];
  private sequence = 0;

  add(task: Task, fields: object): void {
    const timeNs = 1e12 + this.records.length * 50_000;
    this.records.push({ timeNs, sequence: this.sequence++, ...task, ...fields } as TraceRecord);
  }

  call(task: Task, syscall: number, args: number[], result: number, path?: string): void {
    this.add(task, { kind: 'entry', syscall, args, path });
    this.add(task, { kind: 'exit', syscall, result });
  }

  tick(task: Task): void {
    this.add(task, { kind: 'hardclock', state: 'USER', stack: [USER, BigInt(CODE + 16)] });
  }

  leave(task: Task, state: number, { tid, pid }: Task): void {
    this.add(task, { kind: 'switch', name: 'worker', state, next: tid, nextPid: pid });
  }

  loseRecord(): void {
    this.sequence++;
  }

  write(path: string): void {
    const members = { 'ki.bin.000': traceFile(this.records), 'uname-a': 'Linux host1 6.1.0 #1 SMP x86_64 GNU/Linux\n' };
    writeFileSync(path, runkiArchive(members).bytes);
  }
}

/** Threads take a lock in turn, twice each, and sleep on futexes of their own. */
export function writeLockQueue(path: string, threads: number): void {
  const trace = new Trace();
  const taskAt = (turn: number): Task => ({ tid: 1000 + (turn % threads), pid: MAIN.pid });
  for (let turn = 0; turn < 2 * threads; turn++) {
    const [task, next] = [taskAt(turn), taskAt(turn + 1)];
    if (turn >= threads) trace.add(task, { kind: 'exit', syscall: Call.FUTEX, result: 0 });
    trace.tick(task);
    trace.add(task, { kind: 'wakeup', woken: next.tid });
    trace.add(task, { kind: 'entry', syscall: Call.FUTEX, args: [task.tid * 64, 0, 2] });
    trace.leave(task, TaskState.ASLEEP, next);
  }
  trace.write(path);
}

/** A record is lost after each process, and the collector cannot unwind the kernel. */
export function writeLossyForks(path: string, processes: number): void {
  const trace = new Trace();
  for (let pid = 1000; pid < 1000 + processes; pid++) {
    const child = { tid: pid, pid };
    trace.call(MAIN, Call.FORK, [], pid);
    trace.leave(MAIN, TaskState.ASLEEP, child);
    trace.add(child, { kind: 'entry', syscall: Call.READ, args: [0] });
    trace.tick(child);
    trace.add(child, { kind: 'exit', syscall: Call.READ, result: 1 });
    trace.leave(child, TaskState.DEAD, MAIN);
    trace.loseRecord();
  }
  trace.write(path);
}

/** A server opens as many files as it then forks children, which stay. */
export function writeBusyParent(path: string, children: number): void {
  const trace = new Trace();
  for (let file = 0; file < children; file++) trace.call(MAIN, Call.OPENAT, [AT_FDCWD], 3 + file, `/data/${file}`);
  for (let file = 0; file < children; file++) {
    const child = { tid: 1000 + file, pid: 1000 + file };
    trace.call(MAIN, Call.FORK, [], child.pid);
    trace.leave(MAIN, TaskState.ASLEEP, child);
    trace.call(child, Call.READ, [3 + file], 1);
    trace.leave(child, TaskState.ASLEEP, MAIN);
  }
  trace.write(path);
}

/** Each is mapped where the last one was, and has a request to one sector that never completes. */
export function writeReloads(path: string, libraries: number): void {
  const trace = new Trace();
  for (let library = 0; library < libraries; library++) {
    trace.call(MAIN, Call.OPENAT, [AT_FDCWD], 3, `/opt/plugin${library}.so`);
    trace.call(MAIN, Call.MMAP, [0, 4096, 5, 2, 3, 0], CODE);
    trace.call(MAIN, Call.CLOSE, [3], 0);
    trace.add(MAIN, { kind: 'issue', device: 8 << 20, sector: 8, sectors: 8, operation: 1 });
    trace.tick(MAIN);
  }
  trace.write(path);
}
