import type { TcpCounters } from '@/lib/profile/host-counters';

// runki appends two readings to `netstat-s`, before and after the trace. Each is the output of `netstat -s`, or on a
// host without netstat, /proc/net/netstat as `Name: value` lines.

/** By the kernel's name for a counter: the words that follow its value in the releases of netstat that have any. */
const WORDINGS = {
  OutSegs: /^segments sen[dt] out$/,
  RetransSegs: /^segments retransmitt?ed$/,
  TCPTimeouts: /^other TCP timeouts$/,
  ListenOverflows: /^times the listen queue of a socket overflowed$/,
};

/** The retransmits that /proc/net/netstat counts, where the total of /proc/net/snmp is missing. */
const RETRANSMIT_KINDS = ['TCPFastRetrans', 'TCPSlowStartRetrans', 'TCPSynRetrans'];

type Reading = Map<string, number>;

function counterIn(line: string): [name: string, value: number] | null {
  const named = /^(\w+):\s*(\d+)$/.exec(line);
  if (named) return [named[1], Number(named[2])];
  const [, value, words = ''] = /^(\d+) (.*)$/.exec(line) ?? [];
  const name = Object.entries(WORDINGS).find(([, wording]) => wording.test(words))?.[0];
  return name ? [name, Number(value)] : null;
}

/** A reading starts where the first heading comes again. The dates between them are in the host's language. */
function readingsIn(lines: string[]): Reading[] {
  const readings: Reading[] = [];
  let firstHeading: string | undefined;
  for (const line of lines.map((each) => each.trim().replace(/\s+/g, ' '))) {
    if (/^(Ip|Tcp|TcpExt):$/.test(line) && line === (firstHeading ??= line)) readings.push(new Map());
    const counter = counterIn(line);
    if (counter) readings.at(-1)?.set(...counter);
  }
  return readings;
}

export function readTcpCounters(lines: string[]): TcpCounters | undefined {
  const readings = readingsIn(lines);
  // A second run under the same tag appends its own pair.
  if (readings.length === 0 || readings.length % 2 !== 0) return undefined;
  const [before, after] = readings.slice(-2);
  // netstat leaves out a counter that is 0.
  const growth = (name: string): number => (after.get(name) ?? 0) - (before.get(name) ?? 0);
  const isPartial = !before.has('RetransSegs');
  const counts = {
    sent: growth(isPartial ? 'TCPOrigDataSent' : 'OutSegs'),
    retransmitted: isPartial ? RETRANSMIT_KINDS.reduce((sum, name) => sum + growth(name), 0) : growth('RetransSegs'),
    timeouts: growth('TCPTimeouts'),
    listenOverflows: growth('ListenOverflows'),
  };
  // A counter that fell has wrapped round, or its reading is cut short.
  return Object.values(counts).every((count) => count >= 0) ? { ...counts, isPartial } : undefined;
}
