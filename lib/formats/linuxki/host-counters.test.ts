import { describe, expect, test } from 'vitest';
import { profileOf } from '@/tests/support/importers';
import { runkiArchive, traceFile, type TraceRecord } from '@/tests/support/linuxki';
import { corpusArchive } from '@/tests/support/reports';
import { hasCorpus } from '@/tests/support/shared';

const switchAt = (seconds: number, cpu: number, stolenNs: number): TraceRecord => {
  return { kind: 'switch', timeNs: seconds * 1e9, cpu, tid: 5, name: 'app', state: 0, next: 6, stolenNs };
};
const RECORDS = [switchAt(1, 0, 0), switchAt(2, 1, 2e8), switchAt(3, 0, 7e8), switchAt(11, 0, 5e9)];

async function countersOf(members: Record<string, Uint8Array | string>) {
  return (await profileOf(runkiArchive({ 'ki.bin': traceFile(RECORDS), ...members }))).hostCounters!;
}
const tcpOf = async (...readings: string[]) => (await countersOf({ 'netstat-s': readings.join('') })).tcp;

const netstat = (sent: number, again: number, extended = '') => `Di 29. Dez 04:03:35 CET 2026
Ip:
    9 total packets received
Tcp:
    ${sent} segments sent out
    ${again} segments retransmitted
    0 bad segments received
TcpExt:
${extended}
IpExt:
`;

test('each switch adds what its CPU lost since the last one', async () => {
  expect((await countersOf({})).steal).toEqual([
    { cpu: 0, stolenNs: 5.7e9 },
    { cpu: 1, stolenNs: 2e8 },
  ]);
});

test('steal time is absent from old traces, and where it cannot be right', async () => {
  expect((await countersOf({ 'ki.bin': traceFile(RECORDS, 5) })).steal).toBeUndefined();
  const damaged = traceFile([...RECORDS, switchAt(11, 0, 1e15)]);
  expect((await countersOf({ 'ki.bin': damaged })).steal).toEqual([{ cpu: 1, stolenNs: 2e8 }]);
});

describe('TCP counters', () => {
  const before = netstat(1000, 50, '    TCPTimeouts: 7');
  const after = netstat(9000, 350, '    TCPTimeouts: 37\n    12 times the listen queue of a socket overflowed');
  const growth = { sent: 8000, retransmitted: 300, timeouts: 30, listenOverflows: 12, isPartial: false };

  test('are the growth between the two readings, in the words of any netstat', async () => {
    expect(await tcpOf(before, after)).toEqual(growth);
    const older = (text: string) =>
      text
        .replace('sent out', 'send out')
        .replace('retransmitted', 'retransmited')
        .replace(/TCPTimeouts: (\d+)/, '$1 other TCP timeouts')
        .replaceAll('\n', '\r\n');
    expect(await tcpOf(older(before), older(after))).toEqual(growth);
    expect(await tcpOf(netstat(1, 0), netstat(2, 0), before, after)).toEqual(growth);
  });

  test('are partial on a host without netstat', async () => {
    const proc = (count: number) =>
      `date\nTcpExt:\n TCPFastRetrans: ${count}\n TCPSynRetrans: ${count}\n TCPTimeouts: 4\n TCPOrigDataSent: ${count * 100}\nMPTcpExt:\n MPTCPRetrans: ${count}\n`;
    expect(await tcpOf(proc(5), proc(15))).toMatchObject({
      sent: 1000,
      retransmitted: 20,
      timeouts: 0,
      isPartial: true,
    });
  });

  test('never pass the totals since boot off as the trace’s', async () => {
    expect(await tcpOf(after)).toBeUndefined();
    expect(await tcpOf(after, before)).toBeUndefined();
    expect(await tcpOf('netstat: command not found\n', after)).toBeUndefined();
    for (let length = 0; length < after.length; length += 7) {
      const counts = await tcpOf(before, after.slice(0, length));
      expect(counts?.retransmitted ?? 300).toBe(300);
    }
  });
});

test('the memory of nodes, and how NUMA is set up', async () => {
  const node = (id: number, fields: Record<string, number>) =>
    Object.entries(fields).map(([name, value]) => `Node ${id} ${name}:   ${value} kB\n`);
  const whole = { MemTotal: 100, MemFree: 10, 'Active(file)': 1, 'Inactive(file)': 2, Shmem: 50, SReclaimable: 4 };
  const lines = [node(0, whole), node(1, { ...whole, MemTotal: 0 }), node(2, { MemTotal: 100, MemFree: 1 })];
  const counters = await countersOf({
    numa_meminfo: lines.flat().join(''),
    lscpu: 'Core(s) per socket: 8\nSocket(s):   2\n',
    cmdline: 'quiet numa=off\n',
  });
  expect(counters).toMatchObject({
    nodeMemory: [{ node: 0, totalBytes: 102_400, freeBytes: 10_240, reclaimableBytes: 7168 }],
    sockets: 2,
    isNumaOff: true,
  });
});

test.skipIf(!hasCorpus)('a real archive', async () => {
  const { hostCounters } = await profileOf(corpusArchive('slow-orders'));
  expect(hostCounters!.tcp).toEqual({
    sent: 9060,
    retransmitted: 0,
    timeouts: 0,
    listenOverflows: 0,
    isPartial: false,
  });
  expect(hostCounters!.nodeMemory).toHaveLength(1);
});
