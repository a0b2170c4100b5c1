import { createProfile } from '@/lib/profile/create';
import { EVENT_KINDS, SchedulerKind } from '@/lib/profile/event-kinds';
import { EventBuilder } from '@/lib/profile/event-table';
import {
  NONE,
  Space,
  SPACE_NAMES,
  State,
  type Process,
  type Profile,
  type StateName,
  type Thread,
} from '@/lib/profile/profile';
import type { Reason } from '@/lib/profile/reasons';
import { UNKNOWN, type Names, type ObjectKind, type Repairs } from '@/lib/profile/report';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { indexed } from '@/lib/query/indexed-report';
import { lastingEvents } from './diagram-events';

/**
 * Builds a report from a diagram. A line is `COUNT STATE OPTIONS: USER FRAMES | KERNEL FRAMES`, callers first:
 *
 *     30 USER pid=7 comm=ledger cpu=0 t=0..2: main > post_entry
 *      5 SYS pid=7 tid=8 thread=writer: main > /lib/libc.so`write | do_syscall_64 > acme`hook
 *      9 IDLE cpu=1: | default_idle
 *
 * - Options: pid (1), tid (the pid), comm (app), thread (the comm), container, cpu, weight (of each sample), event, and
 *   t, in seconds: a time, or a range to spread the samples over. A column exists only if some line gives it.
 * - A frame is object`name; the object defaults to /bin/app or vmlinux, and `jit` is generated code.
 * - `?no-symbols` has no name, for that reason. `name~` is unverified. `outer + inner` is an inlined call, and
 *   `name @file.c:12` a source line.
 *
 * Scheduler events are lines too, in time order, with threads by tid:
 *
 *     @1.5 SLEEP tid=7 to=0 syscall=202 cpu=0: main | futex_wait       (or PREEMPTED, UNINTERRUPTIBLE, EXIT)
 *     @2.0 WAKEUP tid=8 to=7                                           (tid=irq for an interrupt)
 *
 * So are system calls (by their x86-64 names), block requests and interrupts, each from its start to its end. A call or
 * request that the trace cuts lacks one of the two, as in `@3..`:
 *
 *     @1..2 CALL tid=7 name=fdatasync file=/data/log                   (or remote= and local=, lock=0x10, special=pipe)
 *     @2..3 CALL tid=7 name=read result=512                            (or error=11; a futex has op=mutex, wait or wake)
 *     @1.1..1.9 REQUEST tid=7 device=vdb op=write bytes=4096 queue=0.1 requeues=0 cpu=0
 *     @1.89..1.91 INTERRUPT kind=hard number=29 name=virtio0 cpu=0 tid=0
 *
 * Event lines take pid, comm and thread too, on a thread's first mention.
 */
export function reportOf(diagram: string, parts: Partial<Profile> & { repairs?: Partial<Repairs> } = {}) {
  const lines = diagram
    .split('\n')
    .filter((line) => line.trim())
    .map(parseLine);
  const sampleLines = lines.filter((line) => !line.amount.startsWith('@'));
  const eventLines = lines.filter((line) => line.amount.startsWith('@'));
  const code = new Code();
  const tasks = new Tasks();
  let endNs = 0;

  const events = [...new Set(sampleLines.map(({ options }) => options.event))].map((name) => {
    const own = sampleLines.filter(({ options }) => options.event === name);
    const has = (option: string) => own.some(({ options }) => option in options);
    const samples = new SampleBuilder({ time: has('t'), cpu: has('cpu'), weight: has('weight') });
    for (const { amount, kind, options, frames } of own) {
      const thread = tasks.thread(kind === 'IDLE' ? { pid: '0', comm: 'idle', ...options } : options);
      const stack = code.stack(frames);
      const [from, to = from] = (options.t ?? '0').split('..').map((seconds) => Number(seconds) * 1e9);
      endNs = Math.max(endNs, to);
      for (let at = 0; at < Number(amount); at++) {
        const timeNs = from + ((to - from) * at) / Number(amount);
        samples.add(State[kind as StateName], stack, thread, timeNs, +(options.cpu ?? 0), +(options.weight ?? 1));
      }
    }
    return { name: name ?? 'hardclock', weightUnit: has('weight') ? 'cycles' : null, samples: samples.finish() };
  });

  const threadOf = (tid: string) => (tid === 'irq' ? NONE : tasks.thread({ pid: tid, tid }));
  const scheduler = new EventBuilder(EVENT_KINDS.scheduler);
  for (const { options } of eventLines) {
    if (options.tid && options.tid !== 'irq') tasks.thread({ pid: options.tid, ...options });
  }
  const lasting = lastingEvents(
    eventLines.filter(({ kind }) => !(kind in SchedulerKind)),
    threadOf,
    tasks.threads,
  );
  endNs = Math.max(endNs, lasting.endNs);
  for (const { amount, kind, options, frames } of eventLines.filter(({ kind }) => kind in SchedulerKind)) {
    const timeNs = Math.round(Number(amount.slice(1)) * 1e9);
    const row = scheduler.add(timeNs, Number(options.cpu ?? 0), threadOf(options.tid));
    scheduler.columns.stack[row] = code.stack(frames);
    scheduler.columns.kind[row] = SchedulerKind[kind as keyof typeof SchedulerKind];
    scheduler.columns.target[row] = threadOf(options.to);
    scheduler.columns.syscall[row] = Number(options.syscall ?? NONE);
    endNs = Math.max(endNs, timeNs);
  }

  const { repairs, ...profileParts } = parts;
  const profile = createProfile({
    format: 'diagram',
    name: 'diagram',
    recording: { durationNs: endNs || null },
    ...(events.length > 0 && { events }),
    ...code.stacks.finish(),
    threads: tasks.threads,
    processes: tasks.processes,
    ...(lasting.tables.syscalls && { host: { architecture: 'x86_64' } }),
    tables: { scheduler: scheduler.inTimeOrder(), ...lasting.tables },
    resources: lasting.resources,
    devices: lasting.devices,
    ...profileParts,
  });
  return indexed({ profile, names: code.finish({ timerFrames: 0, movedToUser: 0, lostLeaves: 0, ...repairs }) });
}

export const query = (text: string | Record<string, string> = '') => new URLSearchParams(text);

function parseLine(line: string) {
  // A colon inside an option, as in a socket's address, is followed by no space.
  const [, head, frames = ''] = /^(.*?)(?::(?!\d)(.*))?$/s.exec(line)!;
  const [amount, kind, ...options] = head.trim().split(/\s+/);
  return {
    amount,
    kind,
    options: Object.fromEntries(options.map((option) => option.split('='))) as Record<string, string>,
    frames,
  };
}

class Tasks {
  threads: Thread[] = [];
  processes: Process[] = [];

  thread({ pid = '1', tid = pid, comm = 'app', thread = comm, container }: Record<string, string>) {
    const known = this.threads.findIndex((other) => other.tid === Number(tid));
    if (known >= 0) return known;
    let process = this.processes.findIndex((other) => other.pid === Number(pid));
    if (process < 0) {
      const inContainer = container ? { container: { id: `id-of-${container}`, name: container } } : {};
      process = this.processes.push({ pid: Number(pid), name: comm, ...inContainer }) - 1;
    }
    return this.threads.push({ tid: Number(tid), name: thread, process }) - 1;
  }
}

class Code {
  stacks = new StackBuilder();
  private frames: { text: string; func: number; inlinedCall: number; file: number; line: number }[] = [];
  private names: Omit<Names, 'frames' | 'repairs'> = {
    functions: [],
    inlinedCalls: [],
    sourceFiles: [],
    objects: [],
    warnings: [],
  };

  stack(text: string) {
    let stack = NONE;
    for (const [space, side] of ` ${text} `.split(' | ').entries()) {
      for (const frame of side.split(' > ').map((frame) => frame.trim())) {
        if (frame) stack = this.stacks.stack(stack, this.frame(space, frame));
      }
    }
    return stack;
  }

  finish(repairs: Repairs): Names {
    const column = (name: 'func' | 'inlinedCall' | 'file' | 'line') => Int32Array.from(this.frames, (row) => row[name]);
    const frames = { func: column('func'), inlinedCall: column('inlinedCall'), file: column('file') };
    return { ...this.names, frames: { ...frames, line: column('line') }, repairs };
  }

  private frame(space: number, text: string) {
    const [, calls, file, line] = /^(.*?)(?: @(\S+):(\d+))?$/s.exec(text)!;
    const [func, ...inlined] = calls.split(' + ').map((call) => this.func(space, call));
    const inlinedCall = inlined.reduce(
      (parent, func) => indexIn(this.names.inlinedCalls, { func, parent, callFile: NONE, callLine: 0 }),
      NONE,
    );
    const position = { file: file ? indexIn(this.names.sourceFiles, file) : NONE, line: Number(line ?? 0) };
    const index = indexIn(this.frames, { text, func, inlinedCall, ...position });
    return this.stacks.frame(0x1000 + index * 16, space === Space.KERNEL ? -1 : 0, this.stacks.context(space, 0, NONE));
  }

  private func(space: number, text: string) {
    const [, given, name, unverified] = /^(?:([^`]*)`)?(.*?)(~)?$/s.exec(text)!;
    const reason = name.startsWith('?') ? (name.slice(1) as Reason) : undefined;
    const path = given ?? (reason ? null : space === Space.KERNEL ? 'vmlinux' : '/bin/app');
    const kind: ObjectKind =
      space === Space.KERNEL ? (path === 'vmlinux' ? 'kernel' : 'module') : path === 'jit' ? 'jit' : 'file';
    const object = { kind, path: kind === 'jit' ? null : path, processes: [], candidates: [] };
    return indexIn(this.names.functions, {
      name: reason ? UNKNOWN : name,
      space: SPACE_NAMES[space],
      object: path === null ? NONE : indexIn(this.names.objects, object),
      ...(reason && { unknown: { reason, remedy: { summary: `Remedy for ${reason}.`, commands: [] } } }),
      ...(unverified && { unverified: true }),
    });
  }
}

const indexes = new WeakMap<object, Map<string, number>>();

function indexIn<T>(list: T[], item: T) {
  if (!indexes.has(list)) indexes.set(list, new Map());
  const known = indexes.get(list)!;
  const key = JSON.stringify(item);
  if (!known.has(key)) known.set(key, list.push(item) - 1);
  return known.get(key)!;
}
