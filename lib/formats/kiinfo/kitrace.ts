import type { Member } from '@/lib/archive/member';
import { plural } from '@/lib/base/format';
import { forEachLine, UnreadLines } from '@/lib/base/lines';
import { createProfile } from '@/lib/profile/create';
import { SchedulerKind, Seen } from '@/lib/profile/event-kinds';
import { isLinuxAtLeast } from '@/lib/profile/kernel-release';
import { NONE, State, STATE_NAMES, type Profile, type Recording, type StateName } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { opensWith } from '../common/head';
import { measuredRateHz } from '../common/tick-rate';
import { textImporter } from '../importer';
import { MOST_CPUS, syscallOrNone } from '../linuxki/layout';
import { readProcessList } from '../linuxki/process-list';
import { INTERRUPT_TID, TracedThreads, UNKNOWN_PID } from '../linuxki/traced-threads';
import { lossesFrom, PrintedLosses, UNPAIRED_NOTE } from '../trace/printed-losses';
import { TraceEvents } from '../trace/trace-events';
import { Banner } from './banner';
import { TraceCalls } from './trace-calls';
import { TraceStacks } from './trace-frames';

export const kitraceImporter = textImporter({
  description: 'the text of kiinfo -kitrace',
  accepts: (member) => opensWith(member, RECORD),
  read: readKitrace,
});

/** The time is in seconds, or with `fmttime` a date. */
const RECORD =
  /^\s*(?:\w{3} \w{3} +(\d+) (\d\d):(\d\d):)?(\d{1,12})[.,](\d{1,9})\s+cpu=(\d+)\s+(?:seqcnt=\d+\s+)?pid=(-?\d{1,10})\s+(?:tgid=(-?\d{1,10})\s+)?(\S+)/;
const SWITCH =
  /^(?: syscall=(\S*))? prio=\S+ state=(\S*) +next_pid=(\d{1,10})(?: next_prio=\S+)?(?: next_tgid=(\S+))?(?: +\w+= *[^\s=]+)*/;

const MISSED = /^-+ CPU\[(\d{1,4})\] Missed \d+ events/;

const LARGEST_DISORDER_NS = 50e6;

/**
 * kiinfo spells the state's bits as Linux 3 meant them. Since 4.14, `WAKEKILL` alone is an exit, and `DEAD` a thread
 * that is parked.
 */
function switchKind(state: string, deadMeansParked: boolean): number {
  const bits = state.split('|').filter(Boolean);
  if (deadMeansParked && bits.includes('DEAD')) return SchedulerKind.SLEEP;
  if (bits.length > 0 && bits.every((bit) => /^(WAKEKILL|DEAD|TASK_DEAD|ZOMBIE)$/.test(bit))) return SchedulerKind.EXIT;
  if (state === 'RUN' || state === 'n/a') return SchedulerKind.PREEMPTED;
  return bits.includes('SSLEEP') ? SchedulerKind.UNINTERRUPTIBLE : SchedulerKind.SLEEP;
}

function limitOf(command = ''): Recording['limitedTo'] {
  if (/\b(pid|tgid)=/.test(command)) return 'threads';
  return /\bcpu=/.test(command) ? 'cpus' : undefined;
}

/** Where a line's event happened. */
interface Origin {
  timeNs: number;
  cpu: number;
  tid: number;
  pid: number;
}

class TraceText {
  readonly samples = new SampleBuilder({ time: true, cpu: true });
  readonly events = new TraceEvents();
  readonly losses = new PrintedLosses();
  readonly calls = new TraceCalls(this.events, this.losses);
  readonly tasks = new TracedThreads();
  readonly stacks: TraceStacks;
  firstNs = Infinity;
  lastNs = -Infinity;
  deadMeansParked = false;
  private baseSeconds: number | null = null;
  /** Where the full trace, and with it sampling, began. */
  restartedAtNs = 0;

  constructor(file: string) {
    this.stacks = new TraceStacks(file);
  }

  /** Whether the line was understood. */
  read(line: string): boolean {
    const record = RECORD.exec(line);
    if (!record) return this.readLoss(line);
    const [start, day = 0, hour = 0, minute = 0, second, fraction, cpu, tid, pid = UNKNOWN_PID, event] = record;
    if (Number(cpu) >= MOST_CPUS) return false;
    const seconds = ((Number(day) * 24 + Number(hour)) * 60 + Number(minute)) * 60 + Number(second);
    const printedNs = (seconds - (this.baseSeconds ??= seconds)) * 1e9 + Number(fraction.padEnd(9, '0'));
    // Lines are in time order, but kiinfo sets its clock back to 0 where the full trace begins, after its start-up.
    if (printedNs + this.restartedAtNs < this.lastNs - LARGEST_DISORDER_NS)
      this.restartedAtNs = this.lastNs - printedNs;
    const timeNs = printedNs + this.restartedAtNs;
    this.firstNs = Math.min(this.firstNs, timeNs);
    this.lastNs = Math.max(this.lastNs, timeNs);
    const origin = { timeNs, cpu: Number(cpu), tid: Number(tid), pid: Number(pid) };
    const rest = line.slice(start.length);
    this.losses.noteRecord(timeNs, origin.cpu);
    if (event === 'hardclock') return this.readSample(origin, rest);
    if (event === 'sched_switch') return this.readSwitch(origin, rest);
    if (event === 'sched_wakeup' || event === 'sched_wakeup_new') return this.readWakeup(origin, rest);
    const thread = origin.tid === INTERRUPT_TID ? NONE : this.tasks.thread(origin.tid, origin.pid);
    return this.calls.read(event, rest, { timeNs, cpu: origin.cpu, thread });
  }

  private readLoss(line: string): boolean {
    const cpu = MISSED.exec(line.trim())?.[1];
    if (cpu) this.losses.noteLoss(Number(cpu));
    return cpu !== undefined;
  }

  private readSample({ timeNs, cpu, tid, pid }: Origin, text: string): boolean {
    const [field = '', name] = /^\s+state=(\w+)/.exec(text) ?? [];
    const state = STATE_NAMES.indexOf(name as StateName);
    if (state < 0) return false;
    const thread = this.tasks.thread(tid, pid);
    const stack = this.stacks.stackOf(
      text.slice(field.length),
      state === State.USER,
      this.tasks.addressSpaceOf(thread),
    );
    // A sample whose stack was cut off still counts for its state.
    this.samples.add(state, stack ?? NONE, thread, timeNs, cpu);
    return stack !== null;
  }

  private readSwitch({ timeNs, cpu, tid, pid }: Origin, text: string): boolean {
    const fields = SWITCH.exec(text);
    if (!fields) return false;
    const [start, call = '', state, nextTid, nextPid] = fields;
    const thread = this.tasks.thread(tid, pid);
    const next = this.tasks.thread(Number(nextTid), /^\d+$/.test(nextPid) ? Number(nextPid) : UNKNOWN_PID);
    const stack = this.stacks.stackOf(text.slice(start.length), false, this.tasks.addressSpaceOf(thread));
    const syscall = this.calls.numberOfName.get(call) ?? syscallOrNone(Number(/^\[(\d+)\]$/.exec(call)?.[1] ?? NONE));
    this.events.addSwitch(timeNs, cpu, thread, stack ?? NONE, switchKind(state, this.deadMeansParked), next, syscall);
    return stack !== null;
  }

  private readWakeup({ timeNs, cpu, tid, pid }: Origin, text: string): boolean {
    const target = / target_pid=(\d{1,10})/.exec(text)?.[1];
    if (target === undefined) return false;
    const waker = tid === INTERRUPT_TID ? NONE : this.tasks.thread(tid, pid);
    this.events.addWakeup(timeNs, cpu, waker, this.tasks.wokenThread(Number(target)));
    const targetCpu = / target_cpu=(\d{1,4})\b/.exec(text)?.[1];
    if (targetCpu) this.losses.noteWakeupFor(Number(targetCpu));
    return true;
  }
}

async function readKitrace(member: Member): Promise<Profile> {
  const { path } = member;
  const trace = new TraceText(path);
  const banner = new Banner();
  const unread = new UnreadLines(path);
  await forEachLine(member.chunks(), path, (line, lineNumber) => {
    if (trace.read(line)) return;
    if (!banner.read(line)) return unread.add(line, lineNumber);
    trace.deadMeansParked = isLinuxAtLeast(banner.host, 4, 14) === true;
    trace.calls.setArchitecture(banner.host.architecture);
  });

  const hasTimes = trace.lastNs >= trace.firstNs;
  const startNs = hasTimes ? trace.firstNs : 0;
  const scheduler = trace.events.scheduler.inTimeOrder(startNs);
  if (scheduler) trace.tasks.settleWakeups(scheduler);
  const tasks = trace.tasks.finish(readProcessList(() => []));
  // The text has no names of processes, but a frame in an executable shows what ran.
  for (const [space, program] of trace.stacks.programs) {
    if (space !== NONE) tasks.processes[tasks.addressSpaces[space].process].name ||= program;
  }
  for (const thread of tasks.threads) thread.name ||= tasks.processes[thread.process].name;

  const { records, lostRecords, command } = banner;
  const warnings = unread.warnings();
  if (trace.samples.length === 0)
    warnings.push(`${path} has no hardclock lines. Run kiinfo -kitrace without an event filter.`);
  if (lostRecords) warnings.push(`${path}: ${plural(lostRecords, 'record')} were missed, so counts and times are low.`);
  const limitedTo = limitOf(command);
  const announced = trace.losses.announced(trace.lastNs);
  const inferred = announced.length > 0 ? [] : trace.losses.inferred();
  if (inferred.length > 0) warnings.push(`${path}: ${UNPAIRED_NOTE}`);
  const unseen = limitedTo === 'threads' ? [] : trace.losses.unseenCpus(startNs, trace.lastNs);
  // Which CPUs were left out is not always known, but that some were is.
  if (limitedTo === 'cpus' && unseen.length === 0) unseen.push({ cpu: NONE, fromNs: startNs, toNs: trace.lastNs });
  const losses = lossesFrom(startNs, [...announced, ...inferred, ...unseen]);
  // Without their exits, all calls would seem stuck.
  if (trace.calls.sides !== Seen.BOTH) trace.events.calls.settleNumbers(() => new Int32Array());
  const facts = { ...tasks, startNs, architecture: banner.host.architecture, losses };
  const samples = trace.samples.finish(startNs);
  return createProfile({
    format: 'kitrace',
    name: member.name,
    host: banner.host,
    recording: {
      durationNs: hasTimes ? trace.lastNs - startNs : null,
      frequencyHz: measuredRateHz(samples),
      sampledNs: trace.restartedAtNs > 0 ? trace.lastNs - trace.restartedAtNs : undefined,
      limitedTo,
      ...(losses.length > 0 && { losses }),
      records,
      lostRecords,
      command,
    },
    warnings,
    events: [{ name: 'hardclock', weightUnit: null, samples }],
    collector: 'linuxki',
    stateRule: 'logged',
    ...trace.stacks.builder.finish(),
    ...tasks,
    ...trace.events.finish(facts, scheduler),
  });
}
