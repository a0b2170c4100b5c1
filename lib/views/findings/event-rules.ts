import * as calls from './call-rules';
import * as devices from './device-rules';
import * as sleeps from './sleep-rules';
import type { Rule } from './trace';

/** The rules that rest on system calls, block requests, interrupts and switches, and need no samples. */
export const EVENT_RULES: Record<string, Rule> = {
  'slow-disk': devices.slowDisk,
  'disk-stalls': devices.diskStalls,
  'queued-disk': devices.queuedDisk,
  'disk-requeues': devices.diskRequeues,
  'contended-lock': calls.contendedLock,
  'file-lock-waits': sleeps.fileLockWaits,
  'flush-waits': sleeps.flushWaits,
  'migration-waits': sleeps.migrationWaits,
  'thundering-herd': calls.thunderingHerd,
  'interrupts-on-one-cpu': devices.interruptsOnOneCpu,
  'tiny-io': calls.tinyTransfers,
  'failing-calls': calls.failingCalls,
  'empty-polls': calls.emptyPolls,
  'run-queue-stalls': sleeps.runQueueStalls,
};
