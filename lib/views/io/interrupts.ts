import { allRows, rowsWhere } from '@/lib/base/columns';
import { INTERRUPT_KINDS, InterruptKind, SOFT_INTERRUPTS, type InterruptKindName } from '@/lib/profile/event-kinds';
import { eventsBegunIn, tracedRange } from '@/lib/query/events';
import type { Filter } from '@/lib/query/filter';
import { CPU_NUMBERS, markCpus } from '@/lib/query/filter-marks';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { groupRows, sumDurations } from '@/lib/query/latencies';
import { PAGE_PARAMETERS, pageOf, sortsBy, type SortedTable } from '@/lib/query/paging';
import { declareView } from '../view';

export interface InterruptRow {
  kind: InterruptKindName;
  number: number;
  name: string | null;
  count: number;
  /** A soft interrupt's includes the hard ones that fell inside it. */
  seconds: number;
  maxSeconds: number;
  /** The busiest first. */
  cpus: { cpu: number; count: number; seconds: number }[];
}

/** What the records say that interrupts took, with nothing counted twice. */
export interface InterruptTime {
  seconds: number;
  /** The time and the CPUs that the filter leaves of the trace. */
  spanSeconds: number;
  cpuCount: number;
  /** The busiest first. */
  cpus: { cpu: number; seconds: number }[];
}

export const INTERRUPT_TABLE: SortedTable<InterruptRow> = {
  sorts: {
    ...sortsBy<InterruptRow>('seconds', 'count', 'kind', 'number', 'maxSeconds'),
    name: ({ name }) => name?.toLowerCase() ?? '',
  },
  texts: ({ name, kind, number }) => [name, kind, `${number}`],
};

/** A filter by thread keeps the interrupts that fell on that thread. */
function selectInterrupts({ profile }: IndexedReport, filter: Filter): Int32Array {
  return eventsBegunIn(profile, profile.tables.interrupts!, filter, () => true);
}

/** The longest in all comes first. */
export function interruptRows(report: IndexedReport, filter: Filter): InterruptRow[] {
  const { columns, texts } = report.profile.tables.interrupts!;
  const { durationNs, cpu, kind, number, name } = columns;
  const grouped = groupRows(
    report.remember(selectInterrupts, filter),
    (row) => number[row],
    (row) => cpu[row] * INTERRUPT_KINDS.length + kind[row],
  );
  const { rows, groups, keys } = grouped;
  // Devices can share a line, and each has its own handler.
  const handlers = Array.from({ length: keys.count }, () => new Set<number>());
  for (let at = 0; at < rows.length; at++) if (name[rows[at]] >= 0) handlers[groups[at]].add(name[rows[at]]);

  const bySource = new Map<string, InterruptRow & { handlers: Set<string> }>();
  sumDurations(grouped, durationNs).forEach(({ count, seconds, maxSeconds }, group) => {
    const [vector, place] = [keys.first[group], keys.second[group]];
    const ownKind = place % INTERRUPT_KINDS.length;
    const key = `${ownKind} ${vector}`;
    const softName = ownKind === InterruptKind.SOFT ? SOFT_INTERRUPTS[vector] : undefined;
    const source = bySource.get(key) ?? {
      ...{ kind: INTERRUPT_KINDS[ownKind], number: vector, name: softName ?? null },
      ...{ count: 0, seconds: 0, maxSeconds: 0, cpus: [], handlers: new Set<string>() },
    };
    bySource.set(key, source);
    source.count += count;
    source.seconds += seconds;
    source.maxSeconds = Math.max(source.maxSeconds, maxSeconds);
    source.cpus.push({ cpu: Math.floor(place / INTERRUPT_KINDS.length), count, seconds });
    for (const handler of handlers[group]) source.handlers.add(texts.name[handler]);
  });
  const longestFirst = (a: { seconds: number }, b: { seconds: number }): number => b.seconds - a.seconds;
  return Array.from(bySource.values(), ({ handlers: names, ...source }) => ({
    ...source,
    name: [...names].sort().join(', ') || source.name,
    cpus: source.cpus.sort(longestFirst),
  })).sort(longestFirst);
}

export function interruptTime(report: IndexedReport, filter: Filter): InterruptTime {
  const { profile } = report;
  const { durationNs, nestedNs, cpu } = profile.tables.interrupts!.columns;
  const [counts, nsOfCpu] = [new Int32Array(CPU_NUMBERS), new Float64Array(CPU_NUMBERS)];
  const rows = report.remember(selectInterrupts, filter);
  for (let at = 0; at < rows.length; at++) {
    counts[cpu[rows[at]]]++;
    nsOfCpu[cpu[rows[at]]] += durationNs[rows[at]] - nestedNs[rows[at]];
  }
  const cpus = report
    .remember(tracedCpus)
    .flatMap((number) => (counts[number] > 0 ? { cpu: number, seconds: nsOfCpu[number] / 1e9 } : []))
    .sort((a, b) => b.seconds - a.seconds);
  const wanted = markCpus(filter);
  const traced = report.remember(tracedCpus).filter((number) => !wanted || wanted[number]);
  const { fromNs, toNs } = tracedRange(profile, filter);
  return {
    seconds: cpus.reduce((sum, { seconds }) => sum + seconds, 0),
    spanSeconds: (toNs - fromNs) / 1e9,
    cpuCount: traced.length,
    cpus,
  };
}

/** A quiet CPU may log switches and no interrupt. */
function tracedCpus({ profile: { tables } }: IndexedReport): number[] {
  const isSeen = new Uint8Array(CPU_NUMBERS);
  for (const cpu of [tables.interrupts, tables.scheduler].flatMap((table) => table?.columns.cpu ?? [])) {
    for (let row = 0; row < cpu.length; row++) isSeen[cpu[row]] = 1;
  }
  return Array.from(rowsWhere(allRows(CPU_NUMBERS), (cpu) => isSeen[cpu] === 1));
}

export const interruptsView = declareView({ parameters: PAGE_PARAMETERS, needs: ['interrupts'] }, (report, query) =>
  pageOf(report.remember(interruptRows, query.filter), query, INTERRUPT_TABLE),
);

export const interruptTimeView = declareView({ needs: ['interrupts'] }, (report, { filter }) =>
  report.remember(interruptTime, filter),
);
