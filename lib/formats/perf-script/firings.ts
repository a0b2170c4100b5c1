// What `perf script` prints after a tracepoint's name.
import { ARGUMENT_COUNT } from '@/lib/profile/calls';
import { InterruptKind } from '@/lib/profile/event-kinds';
import { hexValue, printedArguments, printedValue } from '../trace/printed-values';
import { numberOfNamedCall } from '../tracepoints/call-numbers';
import { operationOf, switchKindOf, type Meaning } from '../tracepoints/meanings';
import { rawNumber } from '../tracepoints/tracepoint-events';

export interface Task {
  tid: number;
  name: string;
}

export type Firing =
  | { of: 'switch'; kind: number; own: Task; next: Task }
  | { of: 'wakeup'; record: number; woken: Task; cpu: number }
  | { of: 'call-entry'; number: number; values: number[] }
  | { of: 'call-exit'; number: number; result: number }
  | { of: 'request'; step: number; device: number; operation: number; sector: number; sectors: number }
  | { of: 'interrupt-entry' | 'interrupt-exit'; kind: number; number: number; name?: string };

// Of each pair, the first is the kernel's form, and the second that of libtraceevent's plug-in.
const SWITCH = [
  /^prev_comm=(.{0,32}) prev_pid=(\d{1,10}) prev_prio=\S+ prev_state=(\S+) ==> next_comm=(.{0,32}) next_pid=(\d{1,10}) next_prio=/,
  /^(.{0,32}):(\d{1,10}) \[-?\d+\] (\S+) ==> (.{0,32}):(\d{1,10}) \[-?\d+\]/,
];
const WAKEUP = [
  /^comm=(.{0,32}) pid=(\d{1,10}) prio=\S+ (?:success=\d+ )?target_cpu=(\d{1,4})\b/,
  /^(.{0,32}):(\d{1,10}) \[-?\d+\].{0,40}? CPU:(\d{1,4})\b/,
];
const RAW_ENTRY = /^NR (-?\d{1,10}) \(((?:[0-9a-f]{1,16}, ){5}[0-9a-f]{1,16})\)/;
const RAW_EXIT = /^NR (-?\d{1,10}) = (-?\d{1,20})\b/;
const REQUEST = /^(\d{1,4}),(\d{1,7}) (\w+) (?:\d+ )?\([^)]*\) (\d{1,20}) \+ (\d{1,10}) /;
/** Without a call chain, the sampled address ends the line. */
const INTERRUPT = /^(?:irq|vec|vector)=(\d{1,10})(?: name=(.{1,100}?)(?: +[0-9a-f]{8,16}(?: |$)|$))?/;
const UNPARSED = '[FAILED TO PARSE] ';

const firstMatch = (patterns: RegExp[], text: string): RegExpExecArray | null =>
  patterns[0].exec(text) ?? patterns[1].exec(text);

/** Null where the text is cut, or of an unknown shape. */
export function parseFiring(meaning: Meaning, text: string): Firing | null {
  switch (meaning.of) {
    case 'switch': {
      const [, name, tid, state, nextName, nextTid] = firstMatch(SWITCH, text) ?? [];
      if (!nextTid) return null;
      const [own, next] = [
        { tid: Number(tid), name },
        { tid: Number(nextTid), name: nextName },
      ];
      return { of: 'switch', kind: switchKindOf(state), own, next };
    }
    case 'wakeup': {
      const [, name, tid, cpu] = firstMatch(WAKEUP, text) ?? [];
      return cpu ? { ...meaning, woken: { tid: Number(tid), name }, cpu: Number(cpu) } : null;
    }
    case 'call-entry': {
      if (meaning.call) return namedEntry(meaning.call, text);
      const [, id, list] = RAW_ENTRY.exec(text) ?? [];
      return id ? { of: meaning.of, number: rawNumber(Number(id)), values: list.split(', ').map(hexValue) } : null;
    }
    case 'call-exit': {
      const [, id, result] = (meaning.call ? /^()(0x[0-9a-f]{1,16})\b/ : RAW_EXIT).exec(text) ?? [];
      const number = meaning.call ? numberOfNamedCall(meaning.call) : rawNumber(Number(id));
      return result && number !== undefined ? { of: meaning.of, number, result: printedValue(result) } : null;
    }
    case 'request': {
      const [, major, minor, rwbs, sector, sectors] = REQUEST.exec(text) ?? [];
      if (!sectors) return null;
      const device = Number(major) * 2 ** 20 + Number(minor);
      return { ...meaning, device, operation: operationOf(rwbs), sector: Number(sector), sectors: Number(sectors) };
    }
    default: {
      const [, number, name] = INTERRUPT.exec(text) ?? [];
      const lacksName = meaning.of === 'interrupt-entry' && meaning.kind === InterruptKind.HARD && !name;
      return number && !lacksName ? { ...meaning, number: Number(number), name } : null;
    }
  }
}

/** `fd: 0x3, buf: 0x7ffc`; or where perf does not understand the kernel's form, `__syscall_nr=0 fd=3 buf=0x7ffc`. */
function namedEntry(call: string, text: string): Firing | null {
  const number = numberOfNamedCall(call);
  if (number === undefined) return null;
  const fields = text.startsWith(UNPARSED) ? text.replace(/ __syscall_nr=\d+/, '').replace(/ __.*/, '') : text;
  const pairs = [...fields.replace(/ "(?:[^"\\]|\\.)*"/g, '').matchAll(/(?:^| )(\w+)(?:: |=)([^\s,]+)/g)];
  // A plug-in prints a futex's operation first.
  if (call === 'futex' && pairs[0]?.[1] === 'op' && pairs.length > 1) pairs.unshift(...pairs.splice(1, 1));
  return { of: 'call-entry', number, values: printedArguments(pairs.slice(0, ARGUMENT_COUNT).map((pair) => pair[2])) };
}
