import type { Member } from '@/lib/archive/member';
import { InputError } from '@/lib/base/errors';
import { formatCount, formatCpuList, formatList, formatPercent, plural } from '@/lib/base/format';
import { createProfile } from '@/lib/profile/create';
import { SchedulerKind, type SchedulerEvents } from '@/lib/profile/event-kinds';
import { isLinuxAtLeast } from '@/lib/profile/kernel-release';
import { Spans } from '@/lib/profile/losses';
import type { CallGap, HostFacts, Loss, Profile, Recording } from '@/lib/profile/profile';
import { syscallNames } from '@/lib/profile/syscall-names';
import { measuredRateHz } from '../common/tick-rate';
import { readFtrace, type FtraceFile } from '../ftrace/ftrace';
import type { Companion, Importer, Reader } from '../importer';
import { folderOf, isTraceName, tagOf } from '../tags';
import { readHostCounters } from './host-counters';
import { linesIn, readHostFacts, readRunFacts } from './host-facts';
import { FILTERS, startsLikeFtrace, startsLikeLiki } from './layout';
import { readProcessList } from './process-list';
import { EXIT_ON_OLD_KERNELS, Records } from './records';
import { readTraceFile } from './trace-file';

/** The trace files that share a folder and a tag. */
interface Run {
  path: string;
  tag: string | null;
  records: Records;
  /** Of `runki -f`. They are read last, since what describes their records comes after them. */
  ftraceFiles: FtraceFile[];
  warnings: string[];
}

function isFtrace({ head, name }: Member): boolean {
  return startsLikeFtrace(head, isTraceName(name) ? 1 : 3);
}

function settleExits({ columns: { kind } }: SchedulerEvents, host: HostFacts): void {
  const meaning = isLinuxAtLeast(host, 4, 14) === false ? SchedulerKind.EXIT : SchedulerKind.SLEEP;
  for (let at = kind.indexOf(EXIT_ON_OLD_KERNELS); at >= 0; at = kind.indexOf(EXIT_ON_OLD_KERNELS, at))
    kind[at] = meaning;
}

function filtersOf({ features }: Records): string[] {
  return Object.entries(FILTERS).flatMap(([subject, bits]) => (features & bits ? [subject] : []));
}

function limitOf({ features }: Records): Recording['limitedTo'] {
  if (features & (FILTERS.threads | FILTERS.processes)) return 'threads';
  return features & FILTERS.CPUs ? 'cpus' : undefined;
}

/** The host's CPUs of which the trace has no record. A trace file that comes alone gives them away by its wakeups. */
function untracedCpus({ sequences, wokenOnto }: Records, { cpuCount = 0 }: HostFacts): number[] {
  const traced = sequences.lostByCpu();
  const untraced = [...wokenOnto.keys()].filter((cpu) => wokenOnto[cpu] && !traced.has(cpu));
  // CPUs need not be numbered without holes, so of the others only the count is sure.
  for (let cpu = 0; traced.size + untraced.length < cpuCount; cpu++) {
    if (!traced.has(cpu) && !wokenOnto[cpu]) untraced.push(cpu);
  }
  return untraced;
}

/** In order of time, counted from `startNs`. */
function lossesOf(records: Records, host: HostFacts, startNs: number): Loss[] {
  const untraced = untracedCpus(records, host);
  const breaks = [...records.breaks, ...untraced.map((cpu) => ({ cpu, fromNs: startNs }))];
  const losses = [...records.sequences.gaps(), ...breaks.map((each) => ({ ...each, toNs: records.lastNs }))];
  return losses
    .map(({ cpu, fromNs, toNs }) => ({ cpu, fromNs: Math.max(fromNs - startNs, 0), toNs: Math.max(toNs - startNs, 0) }))
    .sort((a, b) => a.fromNs - b.fromNs);
}

/** In order of time. The paths of 32-bit calls are not logged, and a filter can leave out calls at any time. */
function callGaps(records: Records, losses: Loss[], endNs: number): CallGap[] {
  const always = { fromNs: 0, toNs: Math.max(endNs, 0) };
  if (!records.hasCalls || filtersOf(records).length > 0) return [always];
  const { starts, ends } = new Spans(losses);
  const lost = starts.map((fromNs, at) => ({ fromNs, toNs: ends[at] }));
  return [...[...records.narrowPids].map((pid) => ({ ...always, pid })), ...lost];
}

function coverageWarnings({ records }: Run, host: HostFacts, lostRecords: number, tracedCpus: number): string[] {
  const warnings: string[] = [];
  if (records.ticks.samples.length === 0) {
    warnings.push('The trace holds no hardclock samples. Collect again with runki’s default events, without -e or -s.');
  }
  const filters = filtersOf(records);
  if (filters.length > 0) {
    warnings.push(
      `runki limited this trace to some ${formatList(filters)}, so it does not show all that the host did.`,
    );
  }
  if (lostRecords > 0) {
    const share = formatPercent(lostRecords, lostRecords + records.count);
    warnings.push(
      `${plural(lostRecords, 'record')} (${share}) are missing from the trace, so counts and times are low.`,
    );
  }
  if (host.cpuCount && tracedCpus > 0 && tracedCpus < host.cpuCount) {
    warnings.push(`The trace covers ${formatCount(tracedCpus)} of the host’s ${plural(host.cpuCount, 'CPU')}.`);
  } else if (tracedCpus > 0 && untracedCpus(records, host).length > 0) {
    warnings.push(
      `The trace lacks CPU ${formatCpuList(untracedCpus(records, host))}, onto which it shows threads woken.`,
    );
  }
  return warnings;
}

function profileOf(run: Run, companions: Companion[]): Profile {
  const { records } = run;
  const linesOf = linesIn(companions);
  const host = readHostFacts(linesOf);
  const archiveHost = [...run.path.matchAll(/ki_all\.([^/]+)\.\d{4}_\d{4}/g)].at(-1)?.[1];
  if (archiveHost) host.hostname ??= archiveHost;
  const name = [host.hostname, run.tag].filter(Boolean).join('.') || 'ki.bin';
  if (run.ftraceFiles.length > 0 && records.count === 0) {
    const traced = readFtrace({
      files: run.ftraceFiles,
      tag: run.tag,
      host,
      companions: companions.map(({ name }) => name),
      linesOf,
    });
    const { command, comment } = readRunFacts(linesOf);
    return createProfile({
      format: 'linuxki',
      name,
      host,
      hostCounters: readHostCounters(linesOf, new Map()),
      events: [{ name: 'hardclock', weightUnit: null, samples: records.ticks.samples.finish() }],
      collector: 'linuxki',
      stateRule: 'logged',
      ...traced,
      recording: { durationNs: null, command, comment, ...traced.recording },
    });
  }

  const startNs = records.count > 0 ? records.firstNs : 0;
  const scheduler = records.events.scheduler.inTimeOrder(startNs);
  if (scheduler) {
    records.tasks.settleWakeups(scheduler);
    settleExits(scheduler, host);
  }
  // A container's cpuinfo can list its own CPUs alone, while the trace is of the whole host.
  host.cpuCount &&= Math.max(host.cpuCount, records.sequences.sureCpuCount());
  const lostByCpu = records.sequences.lostByCpu();
  const lostRecords = [...lostByCpu.values()].reduce((sum, lost) => sum + lost, 0);
  const architecture = host.architecture ?? records.syscalls.architecture;
  if (architecture) host.architecture = architecture;
  const endNs = records.lastNs - startNs;
  const losses = records.count > 0 ? lossesOf(records, host, startNs) : [];
  const gaps = callGaps(records, losses, endNs);
  const list = readProcessList(linesOf);
  const replacedPids = records.tasks.renamedPids(list);
  for (const pid of replacedPids) gaps.push({ fromNs: endNs, toNs: endNs, pid });
  const tasks = records.tasks.finish(list);
  records.devices.settleOperations(host);
  const lacksSomeCalls = (records.features & FILTERS['system calls']) !== 0;
  const facts = { ...tasks, startNs, architecture, losses, lacksSomeCalls, linesOf, replacedPids };

  const samples = records.ticks.samples.finish(startNs);
  const warnings = [...new Set(run.warnings), ...coverageWarnings(run, host, lostRecords, lostByCpu.size)];
  const movedToSys = records.stacks.hasKernelFrames ? 0 : records.ticksInCalls.moveToSys(samples, startNs, gaps);
  if (movedToSys > 0) {
    warnings.push(
      'The collector could not unwind the kernel, and logged ticks in system calls as USER. ' +
        `By the trace’s own system call records, ${plural(movedToSys, 'sample')} moved from USER to SYS.`,
    );
  }
  const asked = readRunFacts(linesOf);
  return createProfile({
    format: 'linuxki',
    name,
    host,
    hostCounters: readHostCounters(linesOf, records.steal.byCpu(endNs)),
    recording: {
      durationNs: records.count > 0 ? records.lastNs - startNs : null,
      ...(records.wallClockMs ? { startedAtMs: Math.round(records.wallClockMs + startNs / 1e6) } : {}),
      ...(records.count > 0 ? { records: records.count, lostRecords } : {}),
      ...(losses.length > 0 && { losses }),
      ...(syscallNames(architecture).length > 0 && records.hasCalls ? { callGaps: gaps } : {}),
      ...asked,
      frequencyHz: measuredRateHz(samples) ?? asked.frequencyHz,
      limitedTo: limitOf(records),
    },
    warnings,
    events: [{ name: 'hardclock', weightUnit: null, samples }],
    collector: 'linuxki',
    stateRule: 'logged',
    ...records.stacks.builder.finish(),
    ...tasks,
    ...records.events.finish(facts, scheduler),
  });
}

export const linuxkiImporter: Importer = {
  description: 'a LinuxKI archive (ki_all.HOST.TAG.tgz) or its ki.bin files',
  begin(): Reader {
    const runs = new Map<string, Run>();
    return {
      // By name too, so that a trace whose first chunk is damaged still gives the rest.
      accepts: (member) =>
        !member.isText && (startsLikeLiki(member.head) || isFtrace(member) || isTraceName(member.name)),

      async read(member) {
        const tag = tagOf(member.name);
        const key = `${folderOf(member.path)}${tag ?? ''}`;
        const run = runs.get(key) ?? { path: member.path, tag, records: new Records(), ftraceFiles: [], warnings: [] };
        if (!startsLikeLiki(member.head) && isFtrace(member)) {
          run.ftraceFiles.push({ name: member.name, source: await member.seekable(), wasCut: member.wasCut() });
        } else {
          const countBefore = run.records.count;
          const warnings = await readTraceFile(member, run.records);
          if (run.records.count === countBefore && !startsLikeLiki(member.head)) {
            throw new InputError(
              `${member.path}: named like a LinuxKI trace, but it holds no records that can be read.`,
            );
          }
          run.warnings.push(...warnings);
        }
        runs.set(key, run);
      },

      finish: (companionsOf) =>
        [...runs.values()].map((run) => ({ profile: profileOf(run, companionsOf(run.path)), path: run.path })),
    };
  },
};
