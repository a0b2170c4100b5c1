import { bySeverity, type Finding } from '@/lib/profile/finding';
import type { Report } from '@/lib/profile/report';
import { indexed, type IndexedReport } from '@/lib/query/indexed-report';
import { debuggerFindings } from '../debugger/findings';
import { gpuFindings } from '../gpu/findings';
import { declareView } from '../view';
import { bottleneckOf } from '../waiting/bottleneck';
import { Ending } from '../waiting/endings';
import { bottleneck } from './bottleneck-rule';
import * as capture from './capture-rules';
import { EVENT_RULES } from './event-rules';
import * as host from './host-rules';
import * as kernel from './kernel-rules';
import * as load from './load-rules';
import { thirdPartyModules } from './module-rule';
import { Trace, type Rule } from './trace';

/** By id, which scripts rely on. Within a severity this is the order: causes, then symptoms, then the trace's own faults. */
export const RULES: Record<string, Rule> = {
  bottleneck,
  'steal-time': host.stealTime,
  'spinlock-contention': kernel.spinlockContention,
  'slow-clocksource': kernel.slowClocksource,
  'low-node-memory': host.lowNodeMemory,
  'memory-reclaim': kernel.memoryReclaim,
  'memory-compaction': kernel.memoryCompaction,
  'numa-balancing': kernel.numaBalancing,
  'third-party-modules': thirdPartyModules,
  'audit-overhead': kernel.auditOverhead,
  ...EVENT_RULES,
  'semaphore-overhead': kernel.semaphoreOverhead,
  'huge-page-faults': kernel.hugePageFaults,
  'guest-page-faults': kernel.guestPageFaults,
  'proc-reads': kernel.procReads,
  'busy-polling': kernel.busyPolling,
  'frequency-scaling': kernel.frequencyScaling,
  'disk-entropy': kernel.diskEntropy,
  'cpu-mitigations': kernel.cpuMitigations,
  'tcp-retransmits': host.tcpRetransmits,
  'listen-overflows': host.listenOverflows,
  'numa-off': host.numaOff,
  'uneven-node-memory': host.unevenNodeMemory,
  'high-interrupt-time': load.highInterruptTime,
  'saturated-cpus': load.saturatedCpus,
  'pegged-thread': load.peggedThread,
  'pegged-cpu': load.peggedCpu,
  'run-queue-waits': load.runQueueWaits,
  'mostly-slept': load.mostlySlept,
  'lost-leaf': capture.lostLeaves,
  'lost-records': capture.lostRecords,
  'large-unknown-share': capture.largeUnknownShare,
  'timer-frames': capture.timerFrames,
  'collector-overhead': capture.collectorOverhead,
  'missing-frame-pointers': capture.missingFramePointers,
};

/** Of the whole report, whatever the filter: the bottleneck, and then the most severe first. */
export function findingsOf(report: Report): Finding[] {
  return indexed(report).remember(applyRules);
}

export const findingsView = declareView({}, (report) => ({ findings: findingsOf(report) }));

function applyRules(report: IndexedReport): Finding[] {
  if (report.profile.gpu || report.profile.debugger) return [...debuggerFindings(report), ...gpuFindings(report)];
  const trace = new Trace(report);
  // A trace that is largely of its own collector says little of the host's CPUs, but a disk or a peer is as slow without it.
  const precedence = ({ id, severity }: Finding): number => {
    if (id === 'bottleneck') return bottleneckOf(report)!.ending === Ending.CPU ? 1 : 3;
    return id === 'collector-overhead' && severity === 'critical' ? 2 : 0;
  };
  return Object.entries(RULES)
    .flatMap(([id, rule]) => {
      const verdict = rule(trace);
      return verdict ? { id, ...verdict } : [];
    })
    .sort((a, b) => precedence(b) - precedence(a) || bySeverity(a, b));
}
