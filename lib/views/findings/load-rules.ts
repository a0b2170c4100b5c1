import { formatCount, formatDuration, formatList, formatPercent, plural } from '@/lib/base/format';
import { measuresCpuTime } from '@/lib/profile/event-names';
import { State } from '@/lib/profile/profile';
import { formatCpuList, NO_FILTER } from '@/lib/query/filter';
import { largest } from '@/lib/query/paging';
import { sumOf } from '@/lib/query/state-sums';
import { threadRows, topCommands, type ThreadRow } from '../cpu/groups';
import { samplesPerCpu } from '../overview/about';
import { cpuRows } from '../overview/overview';
import { isMostlyKnown, threadClocks } from '../waiting/thread-times';
import { timedThreads } from '../waiting/waiting';
import { LEAST_HITS, LEAST_SAMPLES, type Trace, type Verdict } from './trace';

const FULL = 0.9;
const HALF = 0.5;
const MOSTLY_ASLEEP = 0.25;
/** More samples than this many CPUs give cannot be one thread's: the input has merged several under one id. */
const MOST_PLAUSIBLE = 1.5;
/** A burst that fills a shorter recording says little about load. */
const LEAST_SECONDS = 1;

const percent = (share: number): string => formatPercent(share, 1, 0);

function secondsOf({ report }: Trace): number {
  return (report.profile.recording.durationNs ?? 0) / 1e9;
}

/**
 * How busy each CPU was, from 0 to 1. Idle CPUs log few samples, so their number is set against what the rate implies.
 * Late ticks make that too low, and so does a thread that never switches for the scheduler's records: the larger holds.
 */
function cpuLoads(trace: Trace): { cpu: number; load: number; isUnrecorded?: true }[] {
  const { profile } = trace.report;
  const perCpu = samplesPerCpu(profile);
  if (trace.isApartFromCpu || trace.counts.total < LEAST_SAMPLES || secondsOf(trace) < LEAST_SECONDS) return [];
  const busyNs = profile.tables.scheduler && threadClocks(trace.report, NO_FILTER).busyNs;
  if (!perCpu && !busyNs) return [];
  return cpuRows(trace.counts).map((row) => {
    const sampled = perCpu ? (sumOf(row) - row.IDLE) / Math.max(perCpu, sumOf(row)) : 0;
    return { ...row, load: Math.max(sampled, (busyNs?.[row.cpu] ?? 0) / 1e9 / secondsOf(trace)) };
  });
}

function meanLoad(loads: { load: number }[]): number {
  return loads.length > 0 ? loads.reduce((sum, { load }) => sum + load, 0) / loads.length : 0;
}

export function saturatedCpus(trace: Trace): Verdict {
  const loads = cpuLoads(trace);
  // A CPU that is known only from a loss of its records is in no row, and may have had room.
  const isListed = new Set(loads.map(({ cpu }) => cpu));
  if (meanLoad(loads) < FULL || trace.report.profile.recording.losses?.some(({ cpu }) => !isListed.has(cpu)))
    return null;
  const users = topCommands(trace.selection, 3).map(({ name, pid, processes, value }) => {
    const which = processes > 1 ? `${formatCount(processes)} processes, ` : pid === null ? '' : `pid ${pid}, `;
    return `${name} (${which}${trace.percent(value)})`;
  });
  return {
    severity: 'critical',
    title: 'The CPUs are saturated',
    evidence: `${plural(loads.length, 'CPU was', 'CPUs were')} busy for ${percent(meanLoad(loads))} of the recorded time. The largest ${users.length > 1 ? 'shares' : 'share'} of that went to ${formatList(users)}.`,
    remedy: 'Work has to queue for a CPU. Cut the top functions of the busiest processes, move load away, or add CPUs.',
    link: { tab: 'processes', query: { by: 'commands' } },
  };
}

function peggedThreads(trace: Trace): (ThreadRow & { load: number })[] {
  const { profile } = trace.report;
  if (trace.isApartFromCpu || secondsOf(trace) < LEAST_SECONDS || meanLoad(cpuLoads(trace)) >= FULL) return [];
  const perCpu = samplesPerCpu(profile) ?? Infinity;
  const ran = new Map(timedThreads(trace.report, NO_FILTER).map((row) => [row.tid, row.runSeconds / secondsOf(trace)]));
  return threadRows(trace.counts)
    .filter(({ tid, value }) => tid !== null && tid > 0 && value >= LEAST_SAMPLES)
    .filter(({ value }) => value / perCpu <= MOST_PLAUSIBLE)
    .map((row) => ({ ...row, load: Math.min(1, Math.max(row.value / perCpu, ran.get(row.tid) ?? 0)) }))
    .filter(({ load }) => load >= FULL)
    .sort((a, b) => b.value - a.value);
}

export function peggedThread(trace: Trace): Verdict {
  const threads = peggedThreads(trace);
  if (threads.length === 0) return null;
  const list = threads.map(({ name, tid, load }) => `${name} (thread ${tid}, ${percent(load)})`);
  return {
    severity: 'warning',
    title:
      threads.length === 1
        ? 'One thread uses a whole CPU'
        : `${formatCount(threads.length)} threads each use a whole CPU`,
    evidence: `${formatList(list, 3)} ran for nearly all of the ${secondsOf(trace).toFixed(1)} s.`,
    remedy:
      'A thread cannot use more than one CPU, so more CPUs will not speed it up. ' +
      'Check whether it is polling; if not, cut its top functions or split its work.',
    link: { tab: 'flame', query: { tid: String(threads[0].tid) } },
  };
}

export function peggedCpu(trace: Trace): Verdict {
  const loads = cpuLoads(trace);
  // A CPU only seems to have room where its records, or those of its other threads, are missing.
  if (trace.report.profile.recording.limitedTo === 'threads') return null;
  const pegged = loads.filter(({ load }) => load >= FULL);
  const others = loads.filter(({ load, isUnrecorded }) => load < FULL && !isUnrecorded);
  if (pegged.length === 0 || others.length < pegged.length || meanLoad(others) > HALF) return null;
  // A thread that stays on its CPU has a finding of its own, which says more.
  if (peggedThreads(trace).length >= pegged.length) return null;
  const cpus = formatCpuList(pegged.map(({ cpu }) => cpu));
  return {
    severity: 'warning',
    title: `${pegged.length === 1 ? 'One CPU is' : `${pegged.length} CPUs are`} pegged while the others have room`,
    evidence: `CPU ${cpus} was busy for ${percent(meanLoad(pegged))} of the recorded time, and the other ${plural(others.length, 'CPU')} for ${percent(meanLoad(others))}.`,
    remedy: 'Something ties the work to that CPU. Check thread affinity (taskset -p), cpusets and /proc/interrupts.',
    link: { tab: 'flame', query: { cpu: cpus } },
  };
}

export function runQueueWaits(trace: Trace): Verdict {
  const all = timedThreads(trace.report, NO_FILTER);
  // A thread that runs on a CPU whose records are missing seems to wait all that time.
  const threads = all.filter(isMostlyKnown);
  const sum = (field: 'runSeconds' | 'runQueueSeconds' | 'switches'): number =>
    threads.reduce((total, row) => total + row[field], 0);
  if (sum('switches') < LEAST_SAMPLES || secondsOf(trace) < LEAST_SECONDS) return null;
  const delayed = threads.filter(
    (row) => row.runQueueSeconds >= secondsOf(trace) * 0.1 && row.runQueueSeconds >= row.runSeconds * 0.25,
  );
  const [worst] = largest(delayed, 1, (row) => (row.switches >= LEAST_HITS ? row.runQueueSeconds : 0));
  if (!worst) return null;
  const areAllKnown = threads.length === all.length;
  return {
    severity: areAllKnown && sum('runQueueSeconds') >= sum('runSeconds') ? 'critical' : 'warning',
    title: 'Threads wait long for a CPU',
    evidence:
      `${areAllKnown ? 'Threads' : 'The threads whose records are whole'} waited ${sum('runQueueSeconds').toFixed(1)} s in run queues, against ${sum('runSeconds').toFixed(1)} s of running. ` +
      `The longest was ${worst.name} (thread ${worst.tid}): ${worst.runQueueSeconds.toFixed(1)} s of waiting for ${worst.runSeconds.toFixed(1)} s of running.`,
    remedy:
      'More threads want to run than there are CPUs for them. Shrink thread pools or add CPUs; ' +
      'if some CPUs are idle meanwhile, check affinity and the cgroup’s CPU quota (cpu.max).',
    link: { tab: 'waiting', query: { sort: 'runQueueSeconds' } },
  };
}

/** Samples show nothing of a command that is not running. With the scheduler's events, the Waiting view does. */
export function mostlySlept({ report }: Trace): Verdict {
  const { recording, tables, events } = report.profile;
  const { commandNs = 0, frequencyHz } = recording;
  const event = events.find(({ name }) => measuresCpuTime(name));
  if (!event || !frequencyHz || tables.scheduler || commandNs < LEAST_SECONDS * 1e9 || recording.lostRecords)
    return null;
  const ranNs = (event.samples.length / frequencyHz) * 1e9;
  // At a very low rate, a command can run for long between two samples.
  if (ranNs >= commandNs * MOSTLY_ASLEEP || (commandNs / 1e9) * frequencyHz < LEAST_SAMPLES / 2) return null;
  const isUserOnly =
    /:[a-zA-Z]*u|\/(?=[a-zA-Z]*u)[a-zA-Z]+$/.test(event.name) && !event.samples.state.includes(State.SYS);
  return {
    severity: 'warning',
    title: isUserOnly ? 'The command mostly slept, or ran in the kernel' : 'The command mostly slept',
    evidence:
      `It took ${formatDuration(commandNs)}, and its ${plural(event.samples.length, 'sample')} ` +
      `${event.samples.length === 1 ? 'stands' : 'stand'} for ${percent(ranNs / commandNs)} of that. ` +
      'Samples show nothing of the time in which it slept or waited for a CPU.',
    remedy: 'Record what it waits for with the collector’s -w: sudo sh tickscope-collect.sh -w COMMAND',
  };
}

export function highInterruptTime(trace: Trace): Verdict {
  const { selection, counts, report } = trace;
  const perCpu = samplesPerCpu(report.profile) ?? 0;
  const [busiest] = largest(cpuRows(counts), 1, (row) => row.INTR);
  const onBusiest = busiest ? busiest.INTR / Math.max(perCpu, sumOf(busiest)) : 0;
  // On a quiet host, the timer's own interrupts are a large share of the little that there is.
  const matters = busiest ? onBusiest >= 0.05 : selection.states.INTR >= sumOf(selection.states) * 0.05;
  if (!matters || !trace.reaches(selection.states.INTR, onBusiest >= HALF && perCpu > 0 ? 0 : 0.1)) return null;
  const where = busiest ? ` CPU ${busiest.cpu} has the most: ${percent(onBusiest)} of its time.` : '';
  return {
    severity: 'warning',
    title: 'Much time goes to interrupts',
    evidence: `Hard and soft interrupts take ${trace.amount(selection.states.INTR)}.${where}`,
    remedy:
      'Find the source in /proc/interrupts and /proc/softirqs. Spread it over more CPUs (irqbalance, RSS or RPS), ' +
      'or have the device coalesce its interrupts (ethtool -C).',
    link: { tab: 'flame', query: { state: 'INTR' } },
  };
}
