// Tracepoint records and their formats, for tests to pack as ftrace's pages or as perf's samples.
import { Field } from '@/lib/formats/perf-data/attributes';
import { allRows } from '@/lib/base/columns';
import { partialCalls } from '@/lib/profile/calls';
import { DISK_OPERATIONS, Seen } from '@/lib/profile/event-kinds';
import type { Profile } from '@/lib/profile/profile';
import { syscallNamer } from '@/lib/profile/syscall-names';
import { PerfWriter } from './perf-data';

/** Each field's size in bytes. 16 is a text, and 48 a call's arguments. */
const FIELDS = {
  print: { ip: 8, buf: 40 },
  sched_switch: { prev_comm: 16, prev_pid: 4, prev_prio: 4, prev_state: 8, next_comm: 16, next_pid: 4 },
  sched_waking: { comm: 16, pid: 4 },
  sched_wakeup: { comm: 16, pid: 4 },
  sched_wakeup_new: { comm: 16, pid: 4 },
  sys_enter: { id: 8, args: 48 },
  sys_exit: { id: 8, ret: 8 },
  sys_enter_newfstat: { __syscall_nr: 8, fd: 8, statbuf: 8 },
  sys_exit_newfstat: { __syscall_nr: 8, ret: 8 },
  block_rq_issue: { dev: 4, nr_sector: 4, sector: 8, rwbs: 16 },
  block_rq_complete: { dev: 4, nr_sector: 4, sector: 8, rwbs: 16 },
  softirq_entry: { vec: 4 },
  softirq_exit: { vec: 4 },
};
export type TracepointName = keyof typeof FIELDS;
export const TRACEPOINTS = Object.keys(FIELDS) as TracepointName[];
export const tracepointId = (name: TracepointName) => 100 + TRACEPOINTS.indexOf(name);

export const STATES = '{ 0x01, "S" }, { 0x02, "D" }, { 0x10, "X" }, { 0x20, "Z" }, { 0x40, "P" }, { 0x80, "I" }';

export function formatText(name: TracepointName, states = STATES) {
  let offset = 0;
  const sizes = { common_type: 2, common_flags: 1, common_preempt_count: 1, common_pid: 4, ...FIELDS[name] };
  const fields = Object.entries(sizes).map(
    ([field, size]) => `\tfield:long ${field};\toffset:${(offset += size) - size};\tsize:${size};\tsigned:0;\n`,
  );
  return `name: ${name}\nID: ${tracepointId(name)}\nformat:\n${fields.join('')}\nprint fmt: "%s", ${states}\n`;
}

export interface Fired {
  name: TracepointName;
  timeNs: number;
  tid: number;
  cpu?: number;
  flags?: number;
  fields: Record<string, number | string | number[]>;
}

export function recordBytes({ name, tid, flags = 0, fields }: Fired) {
  const common = Buffer.alloc(8);
  common.writeUInt16LE(tracepointId(name));
  common[2] = flags;
  common.writeInt32LE(tid, 4);
  const parts = Object.entries(FIELDS[name]).map(([field, size]) => {
    const [bytes, value] = [Buffer.alloc(size), fields[field] ?? 0];
    if (typeof value === 'string') bytes.write(value);
    else if (size === 4) bytes.writeInt32LE(Number(value) | 0);
    else [value].flat().forEach((each, at) => bytes.writeBigInt64LE(BigInt(each), at * 8));
    return bytes;
  });
  return Buffer.concat([common, ...parts]);
}

const A_STACK_ADDRESS = 0x7ffd_0000_1000;
export const fired = (
  name: TracepointName,
  timeNs: number,
  tid: number,
  fields: Fired['fields'],
  rest = {},
): Fired => ({
  name,
  timeNs,
  tid,
  fields,
  ...rest,
});
export const enter = (timeNs: number, tid: number, id: number, args = [3, A_STACK_ADDRESS], rest = {}) =>
  fired('sys_enter', timeNs, tid, { id, args }, rest);
export const exit = (timeNs: number, tid: number, id: number, ret = 0, rest = {}) =>
  fired('sys_exit', timeNs, tid, { id, ret }, rest);
export const leave = (timeNs: number, tid: number, state: number, next: number, rest = {}) =>
  fired(
    'sched_switch',
    timeNs,
    tid,
    { prev_comm: `task${tid}`, prev_pid: tid, prev_state: state, next_comm: `task${next}`, next_pid: next },
    rest,
  );
export const wake = (timeNs: number, tid: number, pid: number, rest = {}) =>
  fired('sched_waking', timeNs, tid, { comm: `task${pid}`, pid }, rest);

const rowsIn = (table?: { length: number }) => Array.from({ length: table?.length ?? 0 }, (_, row) => row);

/** The calls that count. */
export function wholeCallsOf({ tables: { syscalls }, threads, host }: Profile) {
  const nameOf = syscallNamer(host.architecture);
  const partial = new Set(syscalls && partialCalls(syscalls));
  const whole = allRows(syscalls?.length ?? 0).filter((row) => !partial.has(row));
  return Array.from(whole, (row) => {
    const { thread, number, durationNs, error, result } = syscalls!.columns;
    const [tid, name] = [threads[thread[row]].tid, nameOf(number[row])];
    return { tid, name, durationNs: durationNs[row], error: error[row], result: result[row] };
  });
}

export function wholeRequestsOf({ tables: { requests }, devices, threads }: Profile) {
  return rowsIn(requests)
    .filter((row) => requests!.columns.seen[row] === Seen.BOTH)
    .map((row) => {
      const { device, operation, bytes, durationNs, queueNs, thread } = requests!.columns;
      const { name, number } = devices[device[row]];
      return {
        disk: name ?? number,
        operation: DISK_OPERATIONS[operation[row]],
        bytes: bytes[row],
        durationNs: durationNs[row],
        queueNs: queueNs[row],
        tid: threads[thread[row]]?.tid,
      };
    });
}

/** A line for each of the scheduler's events, such as `20 7 sleep 0`, with `-` for no thread. */
export function schedulerLinesOf({ tables: { scheduler }, threads }: Profile) {
  const tidOf = (thread: number) => threads[thread]?.tid ?? '-';
  return rowsIn(scheduler).map((row) => {
    const { timeNs, thread, kind, target } = scheduler!.columns;
    const what = ['wakes', 'preempted', 'sleep', 'blocked', 'exit'][kind[row]];
    return `${timeNs[row]} ${tidOf(thread[row])} ${what} ${tidOf(target[row])}`;
  });
}

export const sumOf = <Item>(items: Item[], amountOf: (item: Item) => number) =>
  items.reduce((sum, item) => sum + amountOf(item), 0);

const SYSTEM_OF = { sched: 'sched', block: 'block', softirq: 'irq', sys: 'raw_syscalls', print: 'ftrace' };
const systemOf = (name: string) =>
  /^sys_\w+_/.test(name) ? 'syscalls' : SYSTEM_OF[name.split('_')[0] as keyof typeof SYSTEM_OF];

/** Writes a perf recording of these tracepoints, in pipe mode, which needs no table of sections. */
export class TracepointWriter extends PerfWriter {
  constructor(private readonly names: TracepointName[]) {
    super();
    this.eventType = 2;
    this.events = names.map(tracepointId);
    this.sampleType = Field.IDENTIFIER | Field.TID | Field.TIME | Field.CPU | Field.PERIOD | Field.RAW;
    const counted = (text: string) => [this.int(8, text.length), Buffer.from(text)];
    const described = Buffer.concat([
      Buffer.from('\x17\x08\x44tracing0.6\0\0\x08\0\x10\0\0', 'latin1'),
      ...['header_page\0', 'header_event\0'].flatMap((header) => [Buffer.from(header), ...counted('')]),
      this.int(4, 0, names.length),
      ...names.flatMap((name) => [Buffer.from(`${systemOf(name)}\0`), this.int(4, 1), ...counted(formatText(name))]),
    ]);
    const padded = Buffer.concat([described], (described.length + 7) & ~7);
    this.record(66, 0, this.int(4, padded.length, 0)).records.push(padded);
    this.feature(6, this.int(4, 8), this.text('x86_64')).feature(7, this.int(4, 2, 2));
  }

  feature(number: number, ...parts: Buffer[]) {
    return this.record(80, 0, this.int(8, number), ...parts);
  }

  command(line: string) {
    return this.feature(11, this.int(4, 1, this.text(line).length), this.text(line));
  }

  /** `seenAs` is perf's id for the thread, where that is not the kernel's. */
  fire(...records: (Fired & { seenAs?: number })[]) {
    for (const record of records) {
      const { name, timeNs, cpu = 0, seenAs = record.tid } = record;
      const bytes = recordBytes(record);
      const raw = Buffer.concat([this.int(4, bytes.length), bytes], (bytes.length + 4 + 7) & ~7);
      const id = this.names.indexOf(name) + 1;
      this.record(9, 1, this.int(8, id), this.int(4, seenAs, seenAs), this.int(8, 1e9 + timeNs, cpu, 1), raw);
    }
    return this;
  }

  /** A record other than a sample. */
  other(type: number, misc: number, { timeNs = 0, tid = 0, cpu = 0 }, ...parts: Buffer[]) {
    return this.record(type, misc, ...parts, this.int(4, tid, tid), this.int(8, 1e9 + timeNs, cpu, 1));
  }
}
