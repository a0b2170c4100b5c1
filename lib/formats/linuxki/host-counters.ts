import type { HostCounters, NodeMemory } from '@/lib/profile/host-counters';
import { firstMatch, withoutUndefined, type LinesOf } from './host-facts';
import { readTcpCounters } from './tcp-counters';

/** From each node's `meminfo` in sysfs. A node without memory, or with a figure missing, is left out. */
function readNodeMemory(lines: string[]): NodeMemory[] {
  const fieldsByNode = new Map<number, Map<string, number>>();
  for (const line of lines) {
    const [, node, field, kibibytes] = /^\s*Node\s+(\d+)\s+(\S+):\s*(\d+)\s+kB\s*$/.exec(line) ?? [];
    if (!field) continue;
    const fields = fieldsByNode.get(Number(node)) ?? new Map<string, number>();
    fieldsByNode.set(Number(node), fields.set(field, Number(kibibytes) * 1024));
  }
  return [...fieldsByNode].flatMap(([node, fields]) => {
    const sum = (...names: string[]): number => names.reduce((total, name) => total + (fields.get(name) ?? NaN), 0);
    const [totalBytes, freeBytes] = [sum('MemTotal'), sum('MemFree')];
    const reclaimableBytes = sum('Active(file)', 'Inactive(file)', 'SReclaimable');
    return totalBytes > 0 && freeBytes + reclaimableBytes >= 0 ? { node, totalBytes, freeBytes, reclaimableBytes } : [];
  });
}

/** `stolenNs` is by CPU, from the trace's switch records. */
export function readHostCounters(linesOf: LinesOf, stolenNs: Map<number, number>): HostCounters {
  const steal = [...stolenNs].map(([cpu, ns]) => ({ cpu, stolenNs: ns })).sort((a, b) => a.cpu - b.cpu);
  const nodeMemory = readNodeMemory(linesOf('numa_meminfo'));
  return withoutUndefined({
    steal: steal.length > 0 ? steal : undefined,
    tcp: readTcpCounters(linesOf('netstat-s')),
    nodeMemory: nodeMemory.length > 0 ? nodeMemory : undefined,
    sockets: Number(firstMatch(linesOf('lscpu'), /^\s*(?:CPU s|S)ocket\(s\):\s*(\d+)/)) || undefined,
    isNumaOff: linesOf('cmdline').some((line) => /(^|\s)numa=off(\s|$)/.test(line)) || undefined,
  });
}
