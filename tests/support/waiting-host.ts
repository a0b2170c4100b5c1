// A small Linux whose threads compute, sleep and wait for one another, and which logs that as runki would.
// Each thread has a CPU of its own. Times are in milliseconds.
import { KERNEL, runkiArchive, traceFile, USER, type TraceRecord } from './linuxki';
import { enter, exit, type Step } from './traced-host';

type Wait<Result = void> = Generator<void, Result>;
const [TRACE_MS, WAKING_MS, CALL_MS, TICK_MS] = [4000, 0.02, 0.005, 10];
const [CODE, SCHEDULE] = [0x7f00_0000_0000n, 0xffff_ffff_8100_0000n];
const INTERRUPT = { tid: -1, pid: -1 };
const NET_RX = 3;

export class Host {
  nowMs = 0;
  readonly records: TraceRecord[] = [];
  readonly threads: Thread[] = [];
  readonly functions: string[] = [];
  readonly openFiles = new Set<string>();
  private readonly agenda: { atMs: number; act: () => void }[] = [];

  /** Starts a process whose threads each do `work` over and over. */
  start(name: string, threads: number, work: (thread: Thread) => Wait) {
    const pid = 100 + this.threads.length;
    for (let each = 0; each < threads; each++) {
      const thread = new Thread(this, name, pid, pid + each, work);
      this.after(this.threads.push(thread) * 0.1, () => thread.resume());
    }
    return this;
  }

  after(ms: number, act: () => void) {
    const atMs = this.nowMs + ms;
    this.agenda.splice(this.agenda.findLastIndex((other) => other.atMs <= atMs) + 1, 0, { atMs, act });
  }

  archive() {
    for (let next = this.agenda.shift(); next && next.atMs < TRACE_MS; next = this.agenda.shift()) {
      this.nowMs = next.atMs;
      next.act();
    }
    const files = this.threads.map(({ cpu }) => [
      `ki.bin.${String(cpu).padStart(3, '0')}`,
      traceFile(this.records.filter((record) => record.cpu === cpu)),
    ]);
    const pids = [...new Set(this.threads.map(({ pid }) => pid))];
    const jitMap = this.functions.map((name, at) => `${(CODE + BigInt(at * 64)).toString(16)} 40 ${name}\n`).join('');
    return runkiArchive({
      ...Object.fromEntries(files),
      ...Object.fromEntries(pids.map((pid) => [`perf-${pid}.map`, jitMap])),
      maps: pids.map((pid) => `/proc/${pid}/maps\n7f0000000000-7f0000001000 rwxp 00000000 00:00 0\n`).join(''),
      'ps-eLf': ['PID LWP CMD', ...this.threads.map(({ pid, tid, name }) => `${pid} ${tid} ${name}`)].join('\n'),
      lsof: [...this.openFiles].join(''),
      'uname-a': 'Linux host1 6.1.0 #1 SMP x86_64 GNU/Linux\n',
    });
  }
}

export class Thread {
  readonly cpu: number;
  private readonly life: Wait;
  private lastNs = 0;
  private untilTickMs = TICK_MS;

  constructor(
    readonly host: Host,
    readonly name: string,
    readonly pid: number,
    readonly tid: number,
    work: (thread: Thread) => Wait,
  ) {
    this.cpu = host.threads.length;
    this.life = (function* (thread) {
      for (;;) yield* work(thread);
    })(this);
  }

  log(...steps: Step[]) {
    for (const step of steps) {
      this.lastNs = Math.max(this.lastNs + 1, Math.round(this.host.nowMs * 1e6));
      this.host.records.push({
        tid: this.tid,
        pid: this.pid,
        cpu: this.cpu,
        timeNs: this.lastNs,
        ...step,
      } as TraceRecord);
    }
  }

  resume() {
    this.log({ kind: 'switch', name: 'swapper', state: 0, tid: 0, pid: 0, next: this.tid, nextPid: this.pid });
    this.life.next();
  }

  wake(other: Thread, context: Step = {}) {
    this.log({ kind: 'wakeup', woken: other.tid, ...context });
    this.host.after(WAKING_MS, () => other.resume());
  }

  *sleep(state = 1): Wait {
    this.log({
      kind: 'switch',
      name: this.name,
      state,
      next: 0,
      stack: [KERNEL, SCHEDULE, USER, this.addressOf('main')],
    });
    yield;
  }

  *compute(ms: number, inFunction = 'work'): Wait {
    for (let leftMs = ms; leftMs > 0;) {
      const stepMs = Math.min(leftMs, this.untilTickMs);
      yield this.host.after(stepMs, () => this.life.next());
      leftMs -= stepMs;
      this.untilTickMs -= stepMs;
      if (this.untilTickMs > 0) continue;
      this.untilTickMs = TICK_MS;
      this.log({ kind: 'hardclock', state: 'USER', stack: [USER, this.addressOf(inFunction), this.addressOf('main')] });
    }
  }

  *call(name: string, args: number[], inside: Wait | [] = [], result = 0, rest: Step = {}): Wait {
    this.log(enter(name, args));
    yield* inside;
    yield* this.compute(CALL_MS);
    this.log(exit(name, result, rest));
  }

  /** The timer's interrupt is not logged. A call that times out has its `result`. */
  *nap(ms: number, name = 'clock_nanosleep', result = 0): Wait {
    this.host.after(ms, () => this.wake(this, INTERRUPT));
    yield* this.call(name, [], this.sleep(), result);
  }

  *syncFile(path: string, ms: number): Wait {
    const request = { device: 8 << 20, sector: this.tid * 8, sectors: 8, operation: 1 };
    this.host.after(ms, () => {
      this.log(
        { ...INTERRUPT, kind: 'hard-entry', number: 30, name: 'ahci' },
        { ...INTERRUPT, kind: 'complete', ...request },
      );
      this.wake(this, INTERRUPT);
      this.log({ ...INTERRUPT, kind: 'hard-exit', number: 30 });
    });
    this.log({ kind: 'issue', ...request });
    yield* this.call('fsync', [this.open(5, `REG 8,0 0 12 ${path}`)], this.sleep(2));
  }

  /** Writes on a connection to another host, and reads what that sends after `ms`. */
  *exchange(local: string, remote: string, ms: number): Wait {
    const tail = Buffer.concat([socketAddress(local), socketAddress(remote), Buffer.from([1, 0])]);
    const descriptor = 20 + this.cpu;
    yield* this.call('write', [descriptor], [], 100, { tail });
    this.host.after(ms, () => {
      this.log(
        { ...INTERRUPT, kind: 'hard-entry', number: 31, name: 'eth0' },
        { ...INTERRUPT, kind: 'hard-exit', number: 31 },
      );
      this.log({ ...INTERRUPT, kind: 'soft-entry', number: NET_RX });
      this.wake(this, INTERRUPT);
      this.log({ ...INTERRUPT, kind: 'soft-exit', number: NET_RX });
    });
    yield* this.call('read', [descriptor], this.sleep(), 100, { tail });
  }

  /** `listing` is what lsof says of it, from its type on. */
  open(descriptor: number, listing: string) {
    this.host.openFiles.add(`${this.name} ${this.pid} root ${descriptor}u ${listing}\n`);
    return descriptor;
  }

  private addressOf(name: string) {
    const { functions } = this.host;
    if (!functions.includes(name)) functions.push(name);
    return CODE + BigInt(functions.indexOf(name) * 64 + 8);
  }
}

function socketAddress(text: string) {
  const [address, port] = text.split(':');
  return Buffer.from([2, 0, +port >> 8, +port & 255, ...address.split('.').map(Number), ...Array(8).fill(0)]);
}

/** Threads that sleep until another wakes them, in turn. */
export class Sleepers {
  private readonly threads: Thread[] = [];

  get isEmpty() {
    return this.threads.length === 0;
  }

  *join(thread: Thread): Wait {
    this.threads.push(thread);
    yield* thread.sleep();
  }

  *wakeOne(waker: Thread): Wait {
    if (!this.isEmpty) waker.wake(this.threads.shift()!);
    yield* waker.compute(CALL_MS);
  }
}

/** A mutex of glibc, or with a path a file lock. It goes to the thread that has waited longest. */
export class Lock {
  private isHeld = false;
  private readonly sleepers = new Sleepers();

  constructor(private readonly path?: string) {}

  *holding(thread: Thread, work: Wait): Wait {
    const call = (operation: number, inside: Wait) =>
      this.path
        ? thread.call('flock', [thread.open(3, `REG 8,0 0 11 ${this.path}`), operation ? 8 : 2], inside)
        : thread.call('futex', [0x5000, 128 + operation, 2], inside);
    if (this.isHeld) yield* call(0, this.sleepers.join(thread));
    this.isHeld = true;
    yield* work;
    yield* call(1, this.release(thread));
  }

  private *release(thread: Thread): Wait {
    this.isHeld = !this.sleepers.isEmpty;
    yield* this.sleepers.wakeOne(thread);
  }
}

/** It has room for four writes, and one reader and one writer. */
export class Pipe {
  private held = 0;
  private readonly sleepers = new Sleepers();

  read = (thread: Thread) =>
    thread.call('read', [thread.open(0, 'FIFO 0,14 0t0 77 pipe')], this.move(thread, -1, 0), 4096);
  write = (thread: Thread) =>
    thread.call('write', [thread.open(1, 'FIFO 0,14 0t0 77 pipe')], this.move(thread, 1, 4), 4096);

  private *move(thread: Thread, change: number, limit: number): Wait {
    if (this.held === limit) yield* this.sleepers.join(thread);
    this.held += change;
    yield* this.sleepers.wakeOne(thread);
  }
}

/** A host on which much goes on that holds nobody up: a hog, an idle pool, a server of rare requests, a poll, a watchdog. */
export function bustlingHost() {
  const pool = new Sleepers();
  return new Host()
    .start('hog', 1, (thread) => thread.compute(100, 'mine_coins'))
    .start('pool', 6, function* (thread) {
      yield* thread.call('futex', [0x6000, 137, 0], pool.join(thread));
      yield* thread.compute(0.2);
    })
    .start('cron', 1, function* (thread) {
      yield* thread.nap(40);
      yield* thread.call('futex', [0x6000, 129, 1], pool.wakeOne(thread));
    })
    .start('httpd', 2, (thread) => thread.exchange('10.0.0.2:80', `10.0.0.77:${50000 + thread.tid}`, 90))
    .start('agent', 1, (thread) => thread.nap(100, 'epoll_wait'))
    .start('watchdog', 1, (thread) => thread.nap(250, 'futex', -110));
}
