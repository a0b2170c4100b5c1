// What the kernel's tracepoints mean, whether they come as records or as text.
import { DiskOperation, InterruptKind, SchedulerKind } from '@/lib/profile/event-kinds';
import { RequestStep } from '../trace/request-builder';
import { SchedulerRecord } from './scheduler-log';

export type Meaning =
  | { of: 'switch' }
  /** `record` is a SchedulerRecord. */
  | { of: 'wakeup'; record: number }
  /** `call` is set for the tracepoint of one call, such as `sys_enter_read`. */
  | { of: 'call-entry' | 'call-exit'; call?: string }
  /** `step` is a RequestStep. */
  | { of: 'request'; step: number }
  /** `kind` is an InterruptKind. */
  | { of: 'interrupt-entry' | 'interrupt-exit'; kind: number };

const MEANINGS = new Map<string, Meaning>([
  ['sched_switch', { of: 'switch' }],
  ['sched_waking', { of: 'wakeup', record: SchedulerRecord.WAKING }],
  ['sched_wakeup', { of: 'wakeup', record: SchedulerRecord.WOKEN }],
  ['sched_wakeup_new', { of: 'wakeup', record: SchedulerRecord.BORN }],
  ['sys_enter', { of: 'call-entry' }],
  ['sys_exit', { of: 'call-exit' }],
  ['block_rq_insert', { of: 'request', step: RequestStep.INSERT }],
  ['block_rq_issue', { of: 'request', step: RequestStep.ISSUE }],
  ['block_rq_requeue', { of: 'request', step: RequestStep.REQUEUE }],
  ['block_rq_complete', { of: 'request', step: RequestStep.COMPLETE }],
  ['irq_handler_entry', { of: 'interrupt-entry', kind: InterruptKind.HARD }],
  ['irq_handler_exit', { of: 'interrupt-exit', kind: InterruptKind.HARD }],
  ['softirq_entry', { of: 'interrupt-entry', kind: InterruptKind.SOFT }],
  ['softirq_exit', { of: 'interrupt-exit', kind: InterruptKind.SOFT }],
  // x86 only.
  ['call_function_entry', { of: 'interrupt-entry', kind: InterruptKind.CROSS_CPU }],
  ['call_function_exit', { of: 'interrupt-exit', kind: InterruptKind.CROSS_CPU }],
  ['call_function_single_entry', { of: 'interrupt-entry', kind: InterruptKind.CROSS_CPU }],
  ['call_function_single_exit', { of: 'interrupt-exit', kind: InterruptKind.CROSS_CPU }],
]);

/** A probe can be given any name, so these count only in the kernel's own groups. */
const SYSTEMS = new Set(['sched', 'raw_syscalls', 'syscalls', 'block', 'irq', 'irq_vectors']);

/** Of a name with or without its system: `sched:sched_switch` or `sched_switch`. */
export function meaningOf(tracepoint: string): Meaning | undefined {
  const [name, system] = tracepoint.split(':').reverse();
  if (system !== undefined && !SYSTEMS.has(system)) return undefined;
  const [, side, call] = /^sys_(enter|exit)_(\w+)$/.exec(name) ?? [];
  return call ? { of: side === 'enter' ? 'call-entry' : 'call-exit', call } : MEANINGS.get(name);
}

/** The SchedulerKind for a state such as `R+`, `S` or `D|K`. */
export function switchKindOf(state: string): number {
  if (/[XZx]/.test(state)) return SchedulerKind.EXIT;
  // Before 4.14, an idle kernel worker is `D|N`, and waits for nothing.
  if (state.includes('D')) return state.includes('N') ? SchedulerKind.SLEEP : SchedulerKind.UNINTERRUPTIBLE;
  return /^R?\+?$/.test(state) ? SchedulerKind.PREEMPTED : SchedulerKind.SLEEP;
}

const OPERATIONS: Record<string, number> = {
  R: DiskOperation.READ,
  W: DiskOperation.WRITE,
  F: DiskOperation.FLUSH,
  D: DiskOperation.DISCARD,
};

/** The DiskOperation for a request's `rwbs`, such as `FWS`. An F before the operation's letter asks for a flush first. */
export function operationOf(rwbs: string): number {
  return OPERATIONS[/^F?([RWFDNZ])/.exec(rwbs)?.[1] ?? ''] ?? DiskOperation.OTHER;
}
