import * as calls from './call-rules';
import * as devices from './device-rules';
import type { Rule } from './trace';

/** The rules that rest on system calls, block requests and interrupts, and need no samples. */
export const EVENT_RULES: Record<string, Rule> = {
  'slow-disk': devices.slowDisk,
  'queued-disk': devices.queuedDisk,
  'disk-requeues': devices.diskRequeues,
  'contended-lock': calls.contendedLock,
  'thundering-herd': calls.thunderingHerd,
  'interrupts-on-one-cpu': devices.interruptsOnOneCpu,
  'tiny-io': calls.tinyTransfers,
  'failing-calls': calls.failingCalls,
};
