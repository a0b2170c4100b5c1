// The lines of `kiinfo -kitrace` about system calls, block requests and interrupts.
import { CallFlag, DISK_OPERATIONS, DiskOperation, InterruptKind, Seen } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import type { Socket } from '@/lib/profile/resources';
import { allSyscallNames, NARROW_CALLS, UNSURE_CALLS } from '@/lib/profile/syscall-names';
import type { PrintedLosses } from '../trace/printed-losses';
import { printedArguments, printedValue } from '../trace/printed-values';
import type { TraceEvents } from '../trace/trace-events';
import { numberOfNamedCall } from '../tracepoints/call-numbers';
import { meaningOf } from '../tracepoints/meanings';

const CALL = /^ \[(-?\d{1,6})\] (?:entry\b|ret=(\S+?)(?:\/\w*)?(?= |$))/;
const REQUEST = /^ dev_t=0x([0-9a-f]{1,8}) wr=(\S+) .*?sector=0x([0-9a-f]{1,16}) len=(\d{1,10}) /;
const INTERRUPT = /^ (?:irq|vec)=(\d{1,10})(?: name=(.*))?/;
const SOCKET = / family=INET6?(?: type=(\S+))? L=(\S+)(?: R=(\S+))?/;
const PATH = / (?:file|path)name: /;
const DIRECTION_OF_MESSAGES = new Map<string, number>([
  ['recvmmsg', CallFlag.READS],
  ['sendmmsg', CallFlag.WRITES],
]);

/** Where a line's event happened. `thread` is NONE in an interrupt. */
export interface Place {
  timeNs: number;
  cpu: number;
  thread: number;
}

export class TraceCalls {
  /** Seen bits: which sides of calls the text has. */
  sides = 0;
  /** A switch gives only the name of its call. */
  readonly numberOfName = new Map<string, number>();
  private names: string[] | undefined;
  /** By thread: NARROW_CALLS or 0, by its last call that told. */
  private readonly numberings = new Map<number, number>();

  constructor(
    private readonly events: TraceEvents,
    private readonly losses: PrintedLosses,
  ) {}

  setArchitecture(architecture: string | undefined): void {
    if (architecture) this.names ??= allSyscallNames(architecture);
  }

  /** Whether the line is whole. `text` follows the event's name. Events of other kinds are passed over. */
  read(event: string, text: string, place: Place): boolean {
    if (text.startsWith(' [')) return this.readCall(event, text, place);
    const meaning = meaningOf(event);
    const { timeNs, cpu, thread } = place;
    const { requests, interrupts } = this.events;
    if (meaning?.of === 'request') {
      const [, device, name, sector, bytes] = REQUEST.exec(text) ?? [];
      if (!bytes) return false;
      const known = DISK_OPERATIONS.findIndex((each) => each === name);
      const operation = known < 0 ? DiskOperation.OTHER : known;
      requests.add(
        meaning.step,
        timeNs,
        cpu,
        thread,
        parseInt(device, 16),
        operation,
        parseInt(sector, 16),
        Number(bytes),
      );
    } else if (meaning?.of === 'interrupt-entry' || meaning?.of === 'interrupt-exit') {
      const [, number, name] = INTERRUPT.exec(text) ?? [];
      if (!number) return false;
      const nameIndex = name && meaning.kind === InterruptKind.HARD ? interrupts.nameIndex(name.trim()) : NONE;
      if (meaning.of === 'interrupt-exit') interrupts.exit(timeNs, cpu, meaning.kind, Number(number));
      else interrupts.enter(timeNs, cpu, thread, meaning.kind, Number(number), nameIndex);
    }
    return true;
  }

  private readCall(name: string, text: string, { timeNs, cpu, thread }: Place): boolean {
    const [start, logged, resultText] = CALL.exec(text) ?? [];
    if (start === undefined || thread === NONE) return false;
    const { calls } = this.events;
    const number = this.numberOf(name, Number(logged), thread);
    if (number >= 0) this.numberOfName.set(name, number);
    const rest = text.slice(start.length);
    if (resultText === undefined) {
      const [mark] = PATH.exec(rest) ?? [];
      const pathAt = mark ? rest.indexOf(mark) : rest.length;
      const path = rest.slice(pathAt + (mark?.length ?? 0)).trimEnd();
      const fields = rest.slice(0, pathAt).trim().split(' ');
      calls.arguments.set(printedArguments(fields.map((field) => field.slice(field.indexOf('=') + 1))));
      calls.enter(timeNs, cpu, thread, number, path ? calls.resources.indexOf({ kind: 'file', path }) : NONE);
      this.losses.noteEntry(timeNs, cpu, thread);
      this.sides |= Seen.ENTRY;
      return true;
    }
    const bytes = DIRECTION_OF_MESSAGES.has(name) ? / bytes=(\d{1,15})/.exec(rest)?.[1] : undefined;
    const result = printedValue(bytes ?? resultText);
    if (!Number.isInteger(result)) return false;
    const socket = socketIn(rest);
    const flags = bytes ? DIRECTION_OF_MESSAGES.get(name) : 0;
    calls.exit(timeNs, cpu, thread, number, result, socket ? calls.resources.indexOf(socket) : NONE, flags);
    this.losses.noteExit(timeNs, thread);
    this.sides |= Seen.EXIT;
    return true;
  }

  /** Only kiinfo's name for a call tells whether its number is of a 32-bit program. */
  private numberOf(printed: string, number: number, thread: number): number {
    if (number < 0 || number >= NARROW_CALLS) return number === -1 ? number : -2;
    const name = printed === 'fstatat' ? 'newfstatat' : printed.replace(/^sys_/, '');
    const { names, numberings } = this;
    if (!names) return numberOfNamedCall(name) ?? UNSURE_CALLS + number;
    if (names[number] === name) numberings.set(thread, 0);
    else if (names[NARROW_CALLS + number] === name) numberings.set(thread, NARROW_CALLS);
    return number + (numberings.get(thread) ?? UNSURE_CALLS);
  }
}

function socketIn(text: string): Socket | null {
  const [, type, local, remote] = SOCKET.exec(text) ?? [];
  if (!local) return null;
  const protocol = type === 'TCP' ? 'tcp' : type === 'UDP' ? 'udp' : null;
  return { kind: 'socket', protocol, local, remote: remote ?? null };
}
