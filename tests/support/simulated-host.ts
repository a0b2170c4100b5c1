// A small Linux that forks, execs and loads libraries, and logs it as runki would. It knows what really ran.
// All its files have one layout, so nothing but the history can tell them apart.
import { KERNEL, runkiArchive, traceFile, USER, type TraceRecord } from './linuxki';

const PAGE = 4096;
const FILE_BYTES = 4 * PAGE;
const Call = {
  close: 3,
  mmap: 9,
  mprotect: 10,
  munmap: 11,
  clone: 56,
  execve: 59,
  exit: 231,
  openat: 257,
  unshare: 272,
};
const LOADER = '/usr/lib/ld-linux-x86-64.so.2';
export const STARTED_AT = 1_700_000_000;

/** A shared object with one function: pages of headers, code, PT_GNU_RELRO and data. */
export function tinyElf(functionName: string) {
  const bytes = Buffer.alloc(FILE_BYTES);
  const put = (at: number, widths: number[], values: number[]) =>
    values.reduce((next, value, index) => {
      bytes.writeUIntLE(value, next, Math.min(widths[index], 6));
      return next + widths[index];
    }, at);
  bytes.write('\x7fELF\x02\x01\x01', 'latin1');
  put(16, [2, 2, 4, 8, 8, 8, 4, 2, 2, 2, 2, 2, 2], [3, 62, 1, PAGE, 64, 512, 0, 64, 56, 4, 64, 4, 3]);
  [
    [1, 4, 0, PAGE],
    [1, 5, PAGE, 256],
    [1, 6, 2 * PAGE, PAGE + 16],
    [0x6474e552, 4, 2 * PAGE, PAGE],
  ].forEach(([type, flags, at, size], index) =>
    put(64 + index * 56, [4, 4, 8, 8, 8, 8, 8, 8], [type, flags, at, at, at, size, size, PAGE]),
  );
  const strings = `\0.text\0.symtab\0.strtab\0${functionName}\0`;
  bytes.write(strings, 2048);
  [
    [1, 1, 6, PAGE, PAGE, 256, 0, 0, 16, 0],
    [7, 2, 0, 0, 1024, 48, 3, 1, 8, 24],
    [15, 3, 0, 0, 2048, strings.length, 0, 0, 1, 0],
  ].forEach((section, index) => put(576 + index * 64, [4, 4, 8, 8, 8, 8, 4, 4, 8, 8], section));
  put(1048, [4, 1, 1, 2, 8, 8], [23, 0x12, 0, 1, PAGE, 256]);
  return bytes;
}

interface File {
  path: string;
  inode: number;
  functionName: string;
  isDeleted: boolean;
}

export interface SimulatedProcess {
  pid: number;
  name: string;
  /** What its namespace has in place of the host's files. */
  mounts: Map<string, File>;
  /** The program, the loader, then each library. */
  loaded: { base: number; file: File }[];
  container?: string;
}

export class SimulatedHost {
  readonly processes: SimulatedProcess[] = [];
  /** The function that each sample, and each sleep, was in. */
  readonly truth = { samples: [] as string[], sleeps: [] as string[] };
  /** While set, records are counted but not written. */
  isLosing = false;
  private readonly files = new Map<string, File>();
  private readonly records: TraceRecord[][] = [[], []];
  private readonly sequences = [0, 0];
  private isTracing = false;
  private timeNs = 0;
  private cpu = 0;
  private inodes = 100;
  private layouts = 0;

  /** Without `randomises`, every program and every first library lies at the same address. */
  constructor(private readonly randomises = false) {
    this.processes.push({ pid: 1, name: '', mounts: new Map(), loaded: [] });
    this.exec(this.processes[0], '/usr/sbin/init');
  }

  startTrace(features = 0) {
    this.isTracing = true;
    this.onEachCpu(() => this.log(1, { kind: 'start-up', wallSeconds: STARTED_AT, features }));
    this.call(this.processes[0], Call.close, [99], -9);
  }

  endTrace() {
    this.isLosing = false;
    for (const process of this.processes) this.leave(process, 0);
    this.onEachCpu(() => this.log(0, { kind: 'wakeup', woken: 1 }));
    this.isTracing = false;
  }

  /** The host's file at a path. Its function is named after it, with a number for each later build. */
  fileAt(path: string) {
    return this.files.get(path) ?? this.replace(path);
  }

  /** Installs another build, as a package manager does. */
  replace(path: string) {
    const old = this.files.get(path);
    if (old) old.isDeleted = true;
    const file = this.newFile(path, old ? `_${this.inodes}` : '');
    this.files.set(path, file);
    return file;
  }

  /** Takes the lowest free id, so that ids are soon reused. */
  fork(parent = this.processes[0]) {
    let pid = 10;
    while (this.processes.some((other) => other.pid === pid)) pid++;
    const child = { ...parent, pid, loaded: [...parent.loaded] };
    this.processes.push(child);
    if (child.mounts.size > 0 && !child.container) this.showByCgroup(child);
    this.log(parent.pid, { kind: 'entry', syscall: Call.clone, args: [17] });
    this.cpu ^= 1;
    this.log(0, { kind: 'switch', name: 'swapper', state: 0, next: pid });
    this.log(pid, { kind: 'exit', syscall: Call.clone, result: 0 });
    this.cpu ^= 1;
    this.log(parent.pid, { kind: 'exit', syscall: Call.clone, result: pid });
    return child;
  }

  /** `isPathLogged` is false where the path lies in a page that is not in memory. */
  exec(process: SimulatedProcess, path: string, isPathLogged = true) {
    const slide = this.randomises ? this.layouts++ * 2 ** 24 : 0;
    this.call(process, Call.execve, [], 0, isPathLogged ? path : '');
    process.name = path.split('/').at(-1)!;
    process.loaded = [
      { base: 0x5555_0000_0000 + slide, file: this.open(process, path) },
      { base: 0x7f00_0000_0000 + slide, file: this.open(process, LOADER) },
    ];
    this.call(process, Call.mmap, [0, PAGE, 3, 0x22, -1], process.loaded[1].base - PAGE);
    for (const { base } of process.loaded) this.call(process, Call.mprotect, [base + 2 * PAGE, PAGE, 1], 0);
    return process;
  }

  dlopen(process: SimulatedProcess, path: string, openedAs = path) {
    let base = process.loaded[1].base - 2 * FILE_BYTES;
    while (process.loaded.some((other) => other.base === base)) base -= FILE_BYTES;
    process.loaded.push({ base, file: this.open(process, path) });
    this.call(process, Call.openat, [-100, 1], 3, openedAs);
    this.call(process, Call.mmap, [0, FILE_BYTES - 8, 1, 2, 3, 0], base);
    this.call(process, Call.mmap, [base + PAGE, PAGE, 5, 0x12, 3, PAGE], base + PAGE);
    this.call(process, Call.mmap, [base + 2 * PAGE, 2 * PAGE, 3, 0x12, 3, 2 * PAGE], base + 2 * PAGE);
    this.call(process, Call.close, [3], 0);
    this.call(process, Call.mprotect, [base + 2 * PAGE, PAGE, 1], 0);
  }

  dlclose(process: SimulatedProcess) {
    if (process.loaded.length > 2) this.call(process, Call.munmap, [process.loaded.pop()!.base, FILE_BYTES - 8], 0);
  }

  /** Enters a new mount namespace, with files of its own at these paths. */
  unshare(process: SimulatedProcess, paths: string[]) {
    this.call(process, Call.unshare, [0x20000], 0);
    process.mounts = new Map(paths.map((path) => [path, this.newFile(path, `_inside_${this.inodes}`)]));
    this.showByCgroup(process);
  }

  exit(process: SimulatedProcess, isKilled = false) {
    if (!isKilled) this.log(process.pid, { kind: 'entry', syscall: Call.exit });
    this.leave(process, 128);
    this.processes.splice(this.processes.indexOf(process), 1);
  }

  /** A tick in one of its loaded files: by default the last library, or else the program. */
  run(process: SimulatedProcess, index = process.loaded.length > 2 ? process.loaded.length - 1 : 0) {
    const { base, file } = process.loaded[index];
    if (this.log(process.pid, { kind: 'hardclock', state: 'USER', stack: [USER, BigInt(base + PAGE + 16)] })) {
      this.truth.samples.push(file.functionName);
    }
  }

  sleep(process: SimulatedProcess, index = process.loaded.length > 2 ? process.loaded.length - 1 : 0) {
    const { base, file } = process.loaded[index];
    const stack = [KERNEL, 0xffffffff81000000n, USER, BigInt(base + PAGE + 16)];
    if (this.leave(process, 1, stack)) this.truth.sleeps.push(file.functionName);
  }

  /** With `hasMaps` false, as `runki -p` writes it. */
  archive({ hasMaps = true } = {}) {
    const each = (text: (process: SimulatedProcess) => string) => this.processes.map(text).join('');
    const paths = this.processes.flatMap(({ loaded }) => loaded.map(({ file }) => file.path));
    const skeletons = paths.map((path) => [`objdump/${path.replaceAll('/', '?')}`, this.contentsAt(path)]);
    return runkiArchive({
      'ki.bin.000': traceFile(this.records[0]),
      'ki.bin.001': traceFile(this.records[1]),
      'uname-a': 'Linux host1 6.1.0 #1 SMP x86_64 GNU/Linux\n',
      'ps-eo': `PID TID COMMAND\n${each(({ pid, name }) => `${pid} ${pid} ${name}\n`)}`,
      proc_cgroup: each(({ pid, container }) => `/proc/${pid}/cgroup\n0::/${container ? `docker/${container}` : ''}\n`),
      ...(hasMaps && { maps: each(mapsOf), ...Object.fromEntries(skeletons) }),
    });
  }

  contentsAt(path: string) {
    return tinyElf(this.fileAt(path).functionName);
  }

  /** A namespace whose entry is not in the trace can be known only as a container's. */
  private showByCgroup(process: SimulatedProcess) {
    if (this.isTracing && !this.isLosing && !process.container) return;
    process.container = this.inodes.toString(16).padEnd(64, 'c');
  }

  private newFile(path: string, suffix: string): File {
    const functionName = path.split('/').at(-1)!.replace(/\W.*/, '') + suffix;
    return { path, inode: this.inodes++, functionName, isDeleted: false };
  }

  private open({ mounts }: SimulatedProcess, path: string) {
    return mounts.get(path) ?? this.fileAt(path);
  }

  private call({ pid }: SimulatedProcess, syscall: number, args: number[], result: number, path?: string) {
    this.log(pid, { kind: 'entry', syscall, args, path });
    this.log(pid, { kind: 'exit', syscall, result });
  }

  private leave({ pid, name }: SimulatedProcess, state: number, stack?: bigint[]) {
    const isLogged = this.log(pid, { kind: 'switch', name, state, next: 0, stack });
    this.cpu ^= 1;
    return isLogged;
  }

  private onEachCpu(act: () => void) {
    for (this.cpu of [1, 0]) act();
  }

  private log(tid: number, record: object) {
    if (!this.isTracing) return false;
    const common = { timeNs: (this.timeNs += 1000), tid, cpu: this.cpu, sequence: this.sequences[this.cpu]++ };
    if (!this.isLosing) this.records[this.cpu].push({ ...common, ...record } as TraceRecord);
    return !this.isLosing;
  }
}

function mapsOf({ pid, loaded }: SimulatedProcess) {
  const lines = loaded.flatMap(({ base, file: { path, inode, isDeleted } }) =>
    ['r--p', 'r-xp', 'r--p', 'rw-p'].map((access, page) => {
      const [start, end, offset] = [base + page * PAGE, base + (page + 1) * PAGE, page * PAGE].map((value) =>
        value.toString(16).padStart(8, '0'),
      );
      return `${start}-${end} ${access} ${offset} fe:00 ${inode}  ${path}${isDeleted ? ' (deleted)' : ''}\n`;
    }),
  );
  return `/proc/${pid}/maps\n${lines.sort().join('')}`;
}
