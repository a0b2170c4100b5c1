import { BytesNumbers } from '@/lib/base/bytes-cache';
import { CallFlag } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import { NARROW_CALLS, SYSCALL_ARCHITECTURES, syscallNames } from '@/lib/profile/syscall-names';
import type { CallBuilder } from '../trace/call-builder';
import { signed64, SyscallField } from './layout';
import { socketInTail } from './socket-addresses';

const AT_FDCWD = -100;
const CACHED_TAILS = 2 ** 18;
const Tail = { PATH: 0, SOCKET: 1 } as const;

/** `uname` follows the trace, so a call is at first known only by the number that any architecture gives it. */
function byNumberOf<Value>(name: string, valueFor: (architecture: string) => Value): [number, Value][] {
  return SYSCALL_ARCHITECTURES.map((each) => [syscallNames(each).indexOf(name), valueFor(each)]);
}

const ARCHITECTURE_BY_OPENAT = new Map(byNumberOf('openat', (architecture) => architecture));
/** These return a count of messages, and their tails start with the bytes. No other call with a tail has their numbers. */
const DIRECTION_OF_MESSAGES = new Map([
  ...byNumberOf<number>('recvmmsg', () => CallFlag.READS),
  ...byNumberOf<number>('sendmmsg', () => CallFlag.WRITES),
]);

/** Reads the entry and exit records of system calls. `body` and `end` are offsets in words. */
export class SyscallReader {
  /** No other architecture logs a path under the number that one of them gives to `openat`. */
  architecture: string | undefined;
  private readonly tails = new BytesNumbers(CACHED_TAILS);
  private words: Int32Array = new Int32Array();
  private view: DataView = new DataView(this.words.buffer);

  constructor(private readonly calls: CallBuilder) {}

  readEntry(words: Int32Array, body: number, end: number, timeNs: number, cpu: number, thread: number): void {
    const first = body + SyscallField.ARGUMENTS;
    const values = this.calls.arguments;
    // Written out, because V8 does not unroll loops.
    values[0] = signed64(words, first);
    values[1] = signed64(words, first + 2);
    values[2] = signed64(words, first + 4);
    values[3] = signed64(words, first + 6);
    values[4] = signed64(words, first + 8);
    values[5] = signed64(words, first + 10);
    let resource = NONE;
    if (body + SyscallField.TAIL < end) {
      resource = this.pathAt(words, body + SyscallField.TAIL, end);
      if (!this.architecture && words[first] === AT_FDCWD) this.architecture = ARCHITECTURE_BY_OPENAT.get(words[body]);
    }
    this.calls.enter(timeNs, cpu, thread, numberAt(words, body), resource);
  }

  readExit(words: Int32Array, body: number, end: number, timeNs: number, cpu: number, thread: number): void {
    const number = numberAt(words, body);
    const at = body + SyscallField.RESULT;
    const result = number >= NARROW_CALLS ? words[at] : signed64(words, at);
    const tail = body + SyscallField.EXIT_END;
    if (tail === end) return this.calls.exit(timeNs, cpu, thread, number, result);
    const direction = DIRECTION_OF_MESSAGES.get(number);
    if (!direction || tail + 2 > end)
      return this.calls.exit(timeNs, cpu, thread, number, result, this.socketAt(words, tail, end));
    this.calls.exit(timeNs, cpu, thread, number, signed64(words, tail), this.socketAt(words, tail + 2, end), direction);
  }

  private viewOf(words: Int32Array): DataView {
    if (words !== this.words) {
      this.words = words;
      this.view = new DataView(words.buffer, words.byteOffset, words.byteLength);
    }
    return this.view;
  }

  /** NONE for an empty path, which is what the collector logs when the page that holds it is not in memory. */
  private pathAt(words: Int32Array, at: number, end: number): number {
    const view = this.viewOf(words);
    const start = at * 4;
    let stop = start;
    while (stop < end * 4 && view.getUint8(stop) !== 0) stop++;
    if (stop === start || stop === end * 4) return NONE;
    const known = this.tails.get(view, start, stop, Tail.PATH);
    if (known !== undefined) return known;
    const path = Buffer.from(words.buffer, words.byteOffset + start, stop - start).toString();
    return this.tails.set(this.calls.resources.indexOf({ kind: 'file', path }));
  }

  private socketAt(words: Int32Array, at: number, end: number): number {
    const known = this.tails.get(this.viewOf(words), at * 4, end * 4, Tail.SOCKET);
    if (known !== undefined) return known;
    const socket = socketInTail(Buffer.from(words.buffer, words.byteOffset + at * 4, (end - at) * 4));
    return this.tails.set(socket ? this.calls.resources.indexOf(socket) : NONE);
  }
}

/** Below -1 for a number that no call has. */
function numberAt(words: Int32Array, body: number): number {
  const number = words[body + SyscallField.NUMBER];
  if (number >= NARROW_CALLS) return -2;
  return number >= 0 && words[body + SyscallField.IS_32_BIT] !== 0 ? number + NARROW_CALLS : number;
}
