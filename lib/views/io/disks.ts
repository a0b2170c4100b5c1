import { append } from '@/lib/base/lists';
import { DISK_OPERATIONS, Seen, type DiskOperationName } from '@/lib/profile/event-kinds';
import { NONE, type Profile } from '@/lib/profile/profile';
import { deviceLabel } from '@/lib/profile/resources';
import { eventsBegunIn, tracedRange } from '@/lib/query/events';
import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { groupRows, spreadOf, sumDurations, type LatencySpread } from '@/lib/query/latencies';
import { largest, PAGE_PARAMETERS, pageOf, sortsBy, type SortedTable } from '@/lib/query/paging';
import { choiceParameter, integerParameter } from '@/lib/query/parameters';
import { findCells, PercentileFinder, type Percentiles } from '@/lib/query/percentiles';
import { processOfEachThread, processTask, threadTask, type Task } from '@/lib/query/tasks';
import { declareView } from '../view';

export interface DiskRow extends Percentiles {
  /** Index into the profile's devices. */
  id: number;
  /** `major:minor`. */
  device: string;
  name: string | null;
  label: string;
  operation: DiskOperationName;
  /** The devices that it is stacked on, whose requests its own repeat; and those that are stacked on it. */
  members: string[];
  holders: string[];
  /** Its place in a list that has each stacked device just over its members, the busiest stack first. */
  rank: number;
  /** How many of the listed devices it is under. */
  depth: number;
  requests: number;
  perSecond: number;
  bytes: number;
  /** Service time, from issue to completion. */
  seconds: number;
  maxSeconds: number;
  /** Before the issue. */
  queueSeconds: number;
  requeues: number;
}

export interface DiskDetail {
  service: LatencySpread;
  /** For each column of `service`, the mean number of requests at the device and in its queue. */
  inFlight: number[];
  queued: number[];
  issuers: (Task & { requests: number; bytes: number; seconds: number })[];
  /** Only those with the most requests are listed. */
  issuerCount: number;
}

export const DISK_TABLE: SortedTable<DiskRow> = {
  sorts: {
    label: ({ rank }) => -rank,
    ...sortsBy<DiskRow>(
      'seconds',
      'requests',
      'operation',
      'bytes',
      'medianSeconds',
      'p99Seconds',
      'maxSeconds',
      'requeues',
    ),
    size: ({ bytes, requests }) => bytes / requests,
    queue: ({ queueSeconds, requests }) => queueSeconds / requests,
    service: ({ seconds, requests }) => seconds / requests,
  },
  texts: ({ label, name, device, operation, holders }) => [label, name, device, operation, ...holders],
};

const MOST_ISSUERS = 20;

function wholeRequests({ profile }: IndexedReport, filter: Filter): Int32Array {
  const requests = profile.tables.requests!;
  const { seen } = requests.columns;
  return eventsBegunIn(profile, requests, filter, (row) => seen[row] === Seen.BOTH);
}

/** The devices that have requests, each followed by those under it. */
function stackingOrder(
  { devices }: Profile,
  secondsOf: Map<number, number>,
): Map<number, { rank: number; depth: number }> {
  const below = (id: number, passed: number[] = []): number[] =>
    devices[id].members.flatMap((member) =>
      passed.includes(member) ? [] : secondsOf.has(member) ? member : below(member, [...passed, id]),
    );
  const busiestFirst = [...secondsOf.keys()].sort((a, b) => secondsOf.get(b)! - secondsOf.get(a)!);
  const covered = new Set(busiestFirst.flatMap((id) => below(id)));
  const places = new Map<number, { rank: number; depth: number }>();
  const place = (id: number, depth: number): void => {
    if (places.has(id)) return;
    places.set(id, { rank: places.size, depth });
    for (const member of below(id)) place(member, depth + 1);
  };
  for (const id of [...busiestFirst.filter((each) => !covered.has(each)), ...busiestFirst]) place(id, 0);
  return places;
}

/** The longest in all comes first. */
export function diskRows(report: IndexedReport, filter: Filter): DiskRow[] {
  const { profile } = report;
  const { devices } = profile;
  const { durationNs, queueNs, device, operation, bytes, requeues } = profile.tables.requests!.columns;
  const grouped = groupRows(
    report.remember(wholeRequests, filter),
    (row) => device[row],
    (row) => operation[row],
  );
  const { rows, groups, keys } = grouped;
  const sums = sumDurations(grouped, durationNs);
  const groupOfRow = new Int32Array(durationNs.length).fill(NONE);
  rows.forEach((row, at) => (groupOfRow[row] = groups[at]));
  const finder = new PercentileFinder(findCells(durationNs, groupOfRow, keys.count));
  finder.add(rows);
  const percentiles = finder.finish(sums.map(({ count }, group) => ({ group, size: count })));
  const extras = sums.map(() => ({ bytes: 0, queueSeconds: 0, requeues: 0 }));
  rows.forEach((row, at) => {
    const own = extras[groups[at]];
    own.bytes += bytes[row];
    own.queueSeconds += queueNs[row] / 1e9;
    own.requeues += requeues[row];
  });

  const secondsOf = new Map<number, number>();
  sums.forEach(({ seconds }, group) =>
    secondsOf.set(keys.first[group], (secondsOf.get(keys.first[group]) ?? 0) + seconds),
  );
  const places = stackingOrder(profile, secondsOf);
  const holdersOf = new Map<number, string[]>();
  for (const holder of devices) for (const member of holder.members) append(holdersOf, member, deviceLabel(holder));
  const { fromNs, toNs } = tracedRange(profile, filter);
  const all = sums.map(({ count, ...times }, group): DiskRow => {
    const id = keys.first[group];
    return {
      id,
      device: devices[id].number,
      name: devices[id].name,
      label: deviceLabel(devices[id]),
      operation: DISK_OPERATIONS[keys.second[group]],
      members: devices[id].members.map((member) => deviceLabel(devices[member])),
      holders: holdersOf.get(id) ?? [],
      ...places.get(id)!,
      requests: count,
      perSecond: (count * 1e9) / Math.max(1, toNs - fromNs),
      ...times,
      ...percentiles[group],
      ...extras[group],
    };
  });
  return all.sort((a, b) => b.seconds - a.seconds);
}

/** For each column, the mean number of the spans that are open. */
function meanOpen(
  spans: Iterable<[fromNs: number, toNs: number]>,
  fromNs: number,
  columnNs: number,
  columns: number,
): number[] {
  const means = new Array<number>(columns).fill(0);
  for (const span of spans) {
    const [start, end] = span.map((timeNs) => Math.max(0, Math.min(columns, (timeNs - fromNs) / columnNs)));
    for (let column = Math.floor(start); column < end; column++)
      means[column] += Math.min(end, column + 1) - Math.max(start, column);
  }
  return means;
}

export function diskDetail(
  report: IndexedReport,
  filter: Filter,
  id: number | null,
  wanted: DiskOperationName | null,
): DiskDetail {
  const { profile } = report;
  const { columns } = profile.tables.requests!;
  const { timeNs, durationNs, queueNs, thread, device, operation, bytes } = columns;
  const rows = report
    .remember(wholeRequests, filter)
    .filter((row) => device[row] === id && (!wanted || DISK_OPERATIONS[operation[row]] === wanted));
  const range = tracedRange(profile, filter);
  const service = spreadOf([rows], columns, range);
  const over = (span: (row: number) => [number, number]): number[] =>
    meanOpen(Array.from(rows, span), range.fromNs, service.columnSeconds * 1e9, service.bands[0]?.overTime.length ?? 0);

  const processOf = processOfEachThread(profile);
  const byProcess = groupRows(
    rows,
    (row) => processOf[thread[row]] ?? NONE,
    () => 0,
  );
  const moved = new Float64Array(byProcess.keys.count);
  rows.forEach((row, at) => (moved[byProcess.groups[at]] += bytes[row]));
  const issuers = sumDurations(byProcess, durationNs).map(({ count, seconds }, group) => {
    const process = byProcess.keys.first[group];
    return {
      ...(process === NONE ? threadTask : processTask)(profile, process),
      requests: count,
      bytes: moved[group],
      seconds,
    };
  });
  return {
    service,
    inFlight: over((row) => [timeNs[row], timeNs[row] + durationNs[row]]),
    queued: over((row) => [timeNs[row] - queueNs[row], timeNs[row]]),
    issuers: largest(issuers, MOST_ISSUERS, ({ requests }) => requests),
    issuerCount: issuers.filter(({ requests }) => requests > 0).length,
  };
}

export const disksView = declareView({ parameters: PAGE_PARAMETERS, needs: ['requests'] }, (report, query) =>
  pageOf(report.remember(diskRows, query.filter), query, DISK_TABLE),
);

export const diskView = declareView(
  {
    parameters: { disk: integerParameter(0, 2 ** 31), operation: choiceParameter(DISK_OPERATIONS) },
    needs: ['requests'],
  },
  (report, { filter, disk, operation }) => diskDetail(report, filter, disk, operation),
);
