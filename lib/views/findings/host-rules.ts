// Findings that rest on what the host counted, and not on samples.
import { formatBytes, formatCount, formatDuration, formatList, formatPercent, plural } from '@/lib/base/format';
import type { HostCounters, NodeMemory } from '@/lib/profile/host-counters';
import { largest } from '@/lib/query/paging';
import { LEAST_HITS, type Trace, type Verdict } from './trace';

const GIBIBYTE = 2 ** 30;

function countersOf({ report }: Trace): HostCounters {
  return report.profile.hostCounters ?? {};
}

export function stealTime(trace: Trace): Verdict {
  const { steal = [] } = countersOf(trace);
  const durationNs = trace.report.profile.recording.durationNs ?? 0;
  const [worst] = largest(steal, 1, ({ stolenNs }) => stolenNs);
  if (!worst || durationNs < 1e9) return null;
  const stolenNs = steal.reduce((sum, cpu) => sum + cpu.stolenNs, 0);
  const share = stolenNs / (steal.length * durationNs);
  if (share < 0.05 && worst.stolenNs < durationNs * 0.1) return null;
  const most = steal.length > 1 ? ` CPU ${worst.cpu} lost the most: ${formatPercent(worst.stolenNs, durationNs)}.` : '';
  return {
    severity: share >= 0.2 ? 'critical' : 'warning',
    title: 'The hypervisor takes CPU time away',
    evidence:
      `${plural(steal.length, 'virtual CPU')} waited ${formatDuration(stolenNs)} for a real one: ` +
      `${formatPercent(share, 1)} of the time.${most}`,
    remedy:
      'No change to the code wins this time back, and it stretches every duration in this report. Check the machine’s ' +
      'CPU cap or burst credits, and how far its host is overcommitted; reserve CPUs for it, or move it.',
  };
}

const TCP_SPAN = 'From just before the trace to just after it';

export function tcpRetransmits(trace: Trace): Verdict {
  const { tcp } = countersOf(trace);
  if (!tcp) return null;
  const { sent, retransmitted, timeouts, isPartial } = tcp;
  const resendsMuch = retransmitted >= LEAST_HITS && sent > 0 && retransmitted >= sent * 0.01;
  // A host that sends millions of segments always has some peers that vanish.
  const timesOut = timeouts >= LEAST_HITS && timeouts >= sent * 0.001;
  if (!resendsMuch && !timesOut) return null;
  const share = sent > 0 ? ` (${formatPercent(retransmitted, sent)} on top of ${formatCount(sent)})` : '';
  const parts = [
    retransmitted > 0 ? `sent ${isPartial ? 'at least ' : ''}${plural(retransmitted, 'segment')} again${share}` : [],
    timeouts > 0 ? `had ${plural(timeouts, 'retransmission time-out')}` : [],
  ].flat();
  return {
    severity: 'warning',
    title: timesOut ? 'TCP connections stall on time-outs' : 'TCP sends many segments again',
    evidence: `${TCP_SPAN}, the host ${formatList(parts)}.`,
    remedy:
      'Packets are lost, or a peer does not answer; by default a time-out stalls its connection for 200 ms or more. ' +
      'Find the connections with ss -ti, then look for drops with ip -s link and ethtool -S, and along the path.',
  };
}

export function listenOverflows(trace: Trace): Verdict {
  const overflows = countersOf(trace).tcp?.listenOverflows ?? 0;
  if (overflows < LEAST_HITS) return null;
  return {
    severity: 'warning',
    title: 'A server accepts connections too slowly',
    evidence: `${TCP_SPAN}, the queue of a listening socket was found full ${formatCount(overflows)} times.`,
    remedy:
      'A client that is turned away tries again after a second or more. Find the socket with ss -ltn, where Recv-Q ' +
      'reaches Send-Q. Accept sooner, or raise its backlog and net.core.somaxconn.',
  };
}

function availableBytes({ freeBytes, reclaimableBytes }: NodeMemory): number {
  return freeBytes + reclaimableBytes;
}

/** Little free memory is no sign: Linux fills it with cache. Nor is a small share, where huge pages hold the rest. */
function isLow(node: NodeMemory): boolean {
  return availableBytes(node) < Math.min(node.totalBytes * 0.05, 2 * GIBIBYTE);
}

export function lowNodeMemory(trace: Trace): Verdict {
  const { nodeMemory: nodes = [] } = countersOf(trace);
  const low = nodes.filter(isLow);
  if (low.length === 0) return null;
  const amount = (node: NodeMemory): string =>
    `${formatBytes(availableBytes(node))} of ${formatBytes(node.totalBytes)}`;
  const list = low.map((node) => `${nodes.length > 1 ? `node ${node.node}` : 'the host'} had ${amount(node)}`);
  const [roomiest] = largest(nodes, 1, (node) => (isLow(node) ? 0 : availableBytes(node)));
  const evidence = `After the trace, ${formatList(list, 3)} free or in caches that can be dropped.`;
  if (!roomiest) {
    return {
      severity: 'warning',
      title: 'The host is low on memory',
      evidence,
      remedy:
        'The kernel will have to swap, or to kill a process. Add memory or use less, and check for unused huge pages.',
    };
  }
  return {
    severity: 'warning',
    title: `${low.length === 1 ? 'A NUMA node is' : `${low.length} NUMA nodes are`} low on memory`,
    evidence: `${evidence} Node ${roomiest.node} had ${amount(roomiest)}.`,
    remedy:
      'Threads there get slower memory from another node, or wait for reclaim if they are bound to theirs. ' +
      'See who fills it with numastat -p, and spread that process with numactl --interleave.',
  };
}

export function unevenNodeMemory(trace: Trace): Verdict {
  // A node without CPUs is another kind of memory, such as CXL or a GPU's, and is meant to differ.
  const withCpus = new Set(trace.report.profile.host.numaNodes?.map(({ node }) => node));
  const nodes = (countersOf(trace).nodeMemory ?? []).filter(({ node }) => withCpus.has(node));
  const bySize = nodes.toSorted((a, b) => a.totalBytes - b.totalBytes);
  const [least, most] = [bySize.at(0), bySize.at(-1)];
  // The firmware and the kernel keep a gibibyte or two of one node for themselves.
  if (!least || !most || most.totalBytes - least.totalBytes < Math.max(most.totalBytes * 0.1, 4 * GIBIBYTE))
    return null;
  return {
    severity: 'info',
    title: 'The NUMA nodes differ in memory',
    evidence: `Node ${least.node} has ${formatBytes(least.totalBytes)}, and node ${most.node} has ${formatBytes(most.totalBytes)}.`,
    remedy:
      'The smaller node fills first, and may have fewer memory channels. ' +
      'If that is not meant, look for missing or disabled modules with dmidecode -t memory.',
  };
}

export function numaOff(trace: Trace): Verdict {
  const { isNumaOff, sockets = 1 } = countersOf(trace);
  if (!isNumaOff || sockets < 2) return null;
  return {
    severity: 'info',
    title: 'NUMA is switched off',
    evidence: `The kernel was booted with numa=off on a host with ${sockets} sockets.`,
    remedy:
      'It cannot keep a thread’s memory near its CPU, and all CPUs share one node’s memory locks. ' +
      'Unless the application’s vendor asks for it, remove numa=off from the kernel’s command line.',
  };
}
