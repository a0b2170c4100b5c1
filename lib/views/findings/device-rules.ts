// Findings about disks and interrupts, from the trace's records of them.
import { formatBytes, formatCount, formatDuration, formatList, formatPercent, plural } from '@/lib/base/format';
import type { Finding } from '@/lib/profile/finding';
import { NO_FILTER } from '@/lib/query/filter';
import { diskDetail, diskRows, type DiskRow } from '../io/disks';
import { interruptRows, interruptTime } from '../io/interrupts';
import type { Rule, Trace } from './trace';

/** A mean of fewer requests says little. */
const LEAST_REQUESTS = 50;
const SLOW_SECONDS = 0.01;
const VERY_SLOW_SECONDS = 0.05;
/** A large request may take longer, at a pace that any disk keeps up with several under way. */
const MODEST_BYTES_A_SECOND = 25e6;
const QUEUED_SECONDS = 0.005;
const STALL_SECONDS = 0.5;

const duration = (seconds: number): string => formatDuration(seconds * 1e9);

/** The longest in all first. A stacked device only repeats its members, where those are traced. */
function busyDisks({ report }: Trace): DiskRow[] {
  const rows = report.profile.tables.requests ? report.remember(diskRows, NO_FILTER) : [];
  const repeats = ({ members }: DiskRow): boolean => rows.some(({ label }) => members.includes(label));
  return rows.filter((row) => row.requests >= LEAST_REQUESTS && !repeats(row));
}

function diskLink({ id, operation }: DiskRow): Finding['link'] {
  return { tab: 'io', query: { part: 'disks', disk: String(id), operation } };
}

function requestsOf({ requests, operation, bytes }: DiskRow): string {
  const noun = operation === 'other' ? 'other request' : operation;
  const counted = plural(requests, noun, operation === 'flush' ? 'flushes' : undefined);
  return bytes > 0 ? `${counted} of ${formatBytes(bytes / requests)}` : counted;
}

function alsoOn([first, ...rest]: DiskRow[]): string {
  const others = [...new Set(rest.map(({ label }) => label))].filter((label) => label !== first.label);
  return others.length > 0 ? ` The same holds for ${formatList(others)}.` : '';
}

export const slowDisk: Rule = (trace) => {
  const slow = busyDisks(trace).filter(
    ({ operation, seconds, bytes, requests }) =>
      operation !== 'discard' &&
      operation !== 'other' &&
      (seconds - bytes / MODEST_BYTES_A_SECOND) / requests >= SLOW_SECONDS,
  );
  const [disk] = slow;
  if (!disk) return null;
  const mean = disk.seconds / disk.requests;
  const [issuer] = diskDetail(trace.report, NO_FILTER, disk.id, disk.operation).issuers;
  return {
    severity: mean >= VERY_SLOW_SECONDS ? 'critical' : 'warning',
    title: `Disk ${disk.label} takes ${duration(mean)} a ${disk.operation}`,
    evidence:
      `${requestsOf(disk)} took ${duration(disk.seconds)} from issue to completion; the median is ${duration(disk.medianSeconds)} and ` +
      `the worst ${duration(disk.maxSeconds)}. ${issuer.name} issued ${formatPercent(issuer.requests, disk.requests, 0)} of them.${alsoOn(slow)}`,
    remedy:
      'This time is spent below the kernel. Check the volume’s limits on requests and throughput, the path to the storage, and what ' +
      'else shares it. Fewer, larger requests or a faster device also help.',
    link: diskLink(disk),
  };
};

/** A few requests that take far longer than the rest, which a mean hides. */
export const diskStalls: Rule = (trace) => {
  const stalled = busyDisks(trace)
    .filter(({ operation }) => operation !== 'discard' && operation !== 'other')
    .filter(({ maxSeconds, medianSeconds }) => maxSeconds >= Math.max(STALL_SECONDS, 50 * medianSeconds))
    .sort((a, b) => b.maxSeconds - a.maxSeconds);
  const [disk] = stalled;
  if (!disk) return null;
  return {
    severity: 'warning',
    title: `Disk ${disk.label} stalls for up to ${duration(disk.maxSeconds)}`,
    evidence: `That was the worst of ${requestsOf(disk)}, whose median is ${duration(disk.medianSeconds)}.${alsoOn(stalled)}`,
    remedy:
      'Look in dmesg for time-outs, resets and changes of path at that moment. On shared storage, check for a snapshot, ' +
      'a fail-over or spent burst credits.',
    link: diskLink(disk),
  };
};

export const queuedDisk: Rule = (trace) => {
  const queued = busyDisks(trace)
    .filter(
      ({ queueSeconds, seconds, requests }) => queueSeconds / requests >= QUEUED_SECONDS && queueSeconds >= seconds,
    )
    .sort((a, b) => b.queueSeconds - a.queueSeconds);
  const [disk] = queued;
  if (!disk) return null;
  return {
    severity: 'warning',
    title: `Requests queue for disk ${disk.label}`,
    evidence:
      `${requestsOf(disk)} waited ${duration(disk.queueSeconds / disk.requests)} each in the kernel’s queue, against ` +
      `${duration(disk.seconds / disk.requests)} at the device.${alsoOn(queued)}`,
    remedy:
      'More is asked of it at once than it takes. Spread the load over more devices, or raise the device’s queue depth if the storage allows.',
    link: diskLink(disk),
  };
};

export const diskRequeues: Rule = (trace) => {
  const requeued = busyDisks(trace)
    .filter(({ requeues, requests }) => requeues >= 10 && requeues >= 0.01 * requests)
    .sort((a, b) => b.requeues - a.requeues);
  const [disk] = requeued;
  if (!disk) return null;
  return {
    severity: 'warning',
    title: `Disk ${disk.label} hands requests back`,
    evidence: `Its driver put requests back in the queue ${plural(disk.requeues, 'time')}, in ${requestsOf(disk)}.${alsoOn(requeued)}`,
    remedy:
      'The device or its path was busy or failing. Look in dmesg for its errors, and lower its queue depth if the storage reports a full queue.',
    link: diskLink(disk),
  };
};

export const interruptsOnOneCpu: Rule = ({ report }) => {
  const { tables, host, recording } = report.profile;
  if (!tables.interrupts || recording.limitedTo) return null;
  const { seconds, cpus } = report.remember(interruptTime, NO_FILTER);
  const [busiest] = cpus;
  const lossy = new Set(recording.losses?.map(({ cpu }) => cpu));
  // A CPU whose records are missing only seems to have few.
  const others = Math.max(host.cpuCount ?? 0, cpus.length) - 1 - [...lossy].filter((cpu) => cpu !== busiest.cpu).length;
  const traceSeconds = (recording.durationNs ?? 0) / 1e9;
  const restSeconds = (seconds - busiest.seconds) / others;
  if (
    others < 1 ||
    tables.interrupts.length < 100 ||
    busiest.seconds < 0.2 * traceSeconds ||
    busiest.seconds < 4 * restSeconds
  )
    return null;
  const sources = interruptRows(report, { ...NO_FILTER, cpus: [busiest.cpu] }).slice(0, 2);
  return {
    severity: busiest.seconds >= 0.7 * traceSeconds ? 'critical' : 'warning',
    title: `Interrupts pile up on CPU ${busiest.cpu}`,
    evidence:
      `They took ${formatPercent(busiest.seconds, traceSeconds, 0)} of its time, against a mean of ${formatPercent(restSeconds, traceSeconds)} on ` +
      `${plural(others, 'other CPU')}. The largest are ${formatList(sources.map(({ name, number, count }) => `${name ?? number} (${formatCount(count)})`))}.`,
    remedy:
      'Spread them: run irqbalance or set /proc/irq/N/smp_affinity, give the device more queues, or turn on receive packet steering.',
    link: { tab: 'io', query: { part: 'interrupts' } },
  };
};
