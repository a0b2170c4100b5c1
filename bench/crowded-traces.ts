// LinuxKI traces in which one thing is numerous, to see that the time to read them grows no faster than they do.
import { writeFileSync } from 'node:fs';
import { USER } from '@/tests/support/linuxki';
import { archiveOf, call, enter, exit, leave, open, type Step } from '@/tests/support/traced-host';

const MAIN = 7;
const FIRST_TID = 1000;
const READY = 0;
const DEAD = 128;
const CODE = 0x10000000;
const STEP_MS = 0.05;

const tick = (who: Step = {}): Step => ({ kind: 'hardclock', state: 'USER', stack: [USER, BigInt(CODE + 16)], ...who });

/** Each mapping is a page, with a free one after it. */
const startOf = (mapping: number): number => CODE + mapping * 8192;
const tickIn = (mapping: number): Step => tick({ stack: [USER, BigInt(startOf(mapping) + 16)] });

function mapsOf(count: number, inodeAndPathOf: (mapping: number) => string): string {
  const lines = Array.from({ length: count }, (_, at) => {
    return `${startOf(at).toString(16)}-${(startOf(at) + 4096).toString(16)} r-xp 00000000 08:01 ${inodeAndPathOf(at)}\n`;
  });
  return `/proc/${MAIN}/maps\n${lines.join('')}`;
}

function repeated(count: number, stepsAt: (at: number) => (Step | Step[])[]): Step[] {
  return Array.from({ length: count }, (_, at) => stepsAt(at)).flat(2);
}

function write(path: string, steps: Step[], members?: Record<string, string>): void {
  const paced = steps.map((step) => ({ ...step, after: STEP_MS }));
  writeFileSync(path, archiveOf(paced, members).bytes);
}

/** Threads take a lock in turn, twice each, and sleep on futexes of their own. */
export function writeLockQueue(path: string, threads: number): void {
  const turns = repeated(2 * threads, (turn) => {
    const who = { tid: FIRST_TID + (turn % threads), pid: MAIN };
    const next = FIRST_TID + ((turn + 1) % threads);
    return [
      turn < threads ? [] : exit('futex', 0, who),
      tick(who),
      { kind: 'wakeup', woken: next, ...who },
      enter('futex', [who.tid * 64, 0, 2], who),
      leave({ next, nextPid: MAIN, ...who }),
    ];
  });
  write(path, turns);
}

/** Threads that are always ready to run take turns on one CPU, 100 times each. */
export function writeRunQueue(path: string, threads: number): void {
  const turns = repeated(100 * threads, (turn) => {
    const who = { tid: FIRST_TID + (turn % threads), pid: MAIN };
    return [leave({ ...who, state: READY, next: FIRST_TID + ((turn + 1) % threads), nextPid: MAIN })];
  });
  write(path, turns);
}

/** A record is lost after each process, and the collector cannot unwind the kernel. */
export function writeLossyForks(path: string, processes: number): void {
  // One more than each process has.
  const recordsEach = 8;
  const forks = repeated(processes, (at) => {
    const tid = FIRST_TID + at;
    return [
      call('fork', [], tid, { sequence: at * recordsEach }),
      leave({ next: tid }),
      [enter('read', [0], { tid }), tick({ tid }), exit('read', 1, { tid })],
      leave({ tid, state: DEAD, next: MAIN }),
    ];
  });
  write(path, forks);
}

/** A server opens as many files as it then forks children, which stay. */
export function writeBusyParent(path: string, children: number): void {
  const opens = repeated(children, (file) => open(`/data/${file}`, 3 + file));
  const forks = repeated(children, (file) => {
    const tid = FIRST_TID + file;
    return [
      call('fork', [], tid),
      leave({ next: tid }),
      call('read', [3 + file], 1, { tid }),
      leave({ tid, next: MAIN }),
    ];
  });
  write(path, [...opens, ...forks]);
}

/** Each is mapped where the last one was, and has a request to one sector that never completes. */
export function writeReloads(path: string, libraries: number): void {
  const loads = repeated(libraries, (library) => [
    open(`/opt/plugin${library}.so`, 3),
    call('mmap', [0, 4096, 5, 2, 3, 0], CODE),
    call('close', [3], 0),
    { kind: 'issue', device: 8 << 20, sector: 8, sectors: 8, operation: 1 },
    tick(),
  ]);
  write(path, loads);
}

/** One file is mapped at another address each time, and all of them last until the maps are taken. */
export function writeRemaps(path: string, copies: number): void {
  const loads = repeated(copies, (copy) => [call('mmap', [0, 4096, 5, 2, 3, 0], startOf(copy)), tickIn(copy)]);
  write(path, [...open('/opt/stubs', 3), ...loads], { maps: mapsOf(copies, () => '5 /opt/stubs') });
}

/** They were loaded before the trace, and each has one sample. */
export function writeLibraries(path: string, libraries: number): void {
  const ticks = repeated(libraries, (library) => [tickIn(library)]);
  write(path, ticks, { maps: mapsOf(libraries, (library) => `${100 + library} /opt/plugin${library}.so`) });
}
