// What there is to say of one slice, by the kind of its lane.
import { formatDuration, plural } from '@/lib/base/format';
import { SchedulerKind, Seen } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { eventOf } from '@/lib/query/selection';
import { argumentsText, resultText } from '../syscalls/call-text';
import { Status, stretchesOf } from '../waiting/stretches';
import { Tone, TONES, WHY_UNKNOWN, type LaneName } from './describe';
import { findOnTrack, placeOf, type FoundSlice } from './find-slice';
import { nearestSlice, slicesAround } from './lane';
import { laneOf } from './lanes';
import { stackWhileOff } from './stack-lane';
import { allTracks, type Track } from './track-ids';

type Related = [role: string, found: FoundSlice | null];

export interface SliceFacts {
  facts: [name: string, value: string | null][];
  note?: string;
  /** An index into the profile's stacks, and how it relates to the slice. */
  stack?: { title: string; index: number };
  /** Other slices that explain this one. */
  related?: Related[];
  /** Whose wakeups explain it: those of the sleep that the thread was in at that moment, or had last been in. */
  sleep?: { title: string; thread: number; atNs: number };
}

/** The slice under question, and a way to look at other lanes at the same time. */
interface Subject extends FoundSlice {
  report: IndexedReport;
  filter: Filter;
  source: number;
  startNs: number;
  endNs: number;
  tone: number;
  /** The selected moment, which lies within the slice. */
  atNs: number;
}

function meanwhile(
  { report, filter, atNs }: Subject,
  track: Track | undefined,
  laneName: LaneName,
  whenNs = atNs,
): FoundSlice | null {
  return track ? findOnTrack(report, filter, track, { atNs: whenNs, laneName, withinNs: null }) : null;
}

function cpuTrack({ report }: Subject, cpu: number): Track | undefined {
  return allTracks(report).byId.get(`cpu${cpu}`);
}

function threadTrack({ report }: Subject, thread: number): Track | undefined {
  return report.profile.threads[thread]?.tid === 0 ? undefined : allTracks(report).threads[thread];
}

/** A run has no stack of its own. The nearest sample in it is the best there is, and failing that, where it ended. */
function stackOfRun(subject: Subject): SliceFacts['stack'] {
  const { report, filter, track, source, startNs, endNs, atNs } = subject;
  const samples = laneOf(report, filter, track, 'samples');
  const [first, end] = slicesAround(samples, startNs, endNs);
  if (end > first) {
    const nearest = Math.min(end - 1, Math.max(first, nearestSlice(samples, atNs)));
    const title = end - first === 1 ? 'Its one sample' : `The nearest of its ${plural(end - first, 'sample')}`;
    return { title, index: eventOf(report.profile, filter).samples.stack[samples.source[nearest]] };
  }
  return { title: 'Where it then left the CPU', index: stackWhileOff(report, source + 1) };
}

function threadState(subject: Subject): SliceFacts {
  const { report, track, source: stretch, tone, atNs } = subject;
  if (WHY_UNKNOWN[TONES[tone]]) return { facts: [] };
  const { cpu, status, event } = stretchesOf(report);
  const call: Related = ['In the call', meanwhile(subject, track, 'calls')];
  const lastSleep = { title: 'Last woken by', thread: track.index, atNs };
  if (tone === Tone.running) {
    return { facts: [['CPU', `${cpu[stretch]}`]], stack: stackOfRun(subject), related: [call], sleep: lastSleep };
  }
  const stack = { title: 'Where it left the CPU', index: stackWhileOff(report, stretch) };
  const runsNext = status[stretch + 1] === Status.RUNNING;
  const sleep = { ...lastSleep, title: 'Woken by' };
  if (tone !== Tone.queued) {
    const note = 'No wakeup is recorded, so the end of this sleep may have been spent waiting for a CPU.';
    return { facts: [], note: runsNext ? note : undefined, stack, related: [call], sleep };
  }
  const wasWoken = report.profile.tables.scheduler!.columns.kind[event[stretch]] === SchedulerKind.WAKEUP;
  const holder = runsNext ? meanwhile(subject, cpuTrack(subject, cpu[stretch]), 'state') : null;
  return {
    facts: [['After', wasWoken ? 'being woken' : 'being preempted']],
    stack,
    related: [call, [`On CPU ${cpu[stretch]}, where it ran next`, holder]],
    sleep: wasWoken ? sleep : lastSleep,
  };
}

function cpuState(subject: Subject): SliceFacts {
  const run = subject.tone === Tone.running ? meanwhile(subject, threadTrack(subject, subject.source), 'state') : null;
  const { stack, sleep } = (run && factsOf(subject.report, subject.filter, run, subject.atNs)) ?? {};
  return { facts: [], stack, sleep, related: [['On its own track', run]] };
}

/** The longest time off the CPU inside a call, which is what its stack and its wakeups are taken from. */
function longestWaitIn(report: IndexedReport, filter: Filter, { track, lane, slice }: FoundSlice): FoundSlice | null {
  const states = laneOf(report, filter, track, 'state');
  const [first, end] = slicesAround(states, lane.startNs[slice], lane.endNs[slice]);
  const lengthOf = (state: number): number => states.endNs[state] - states.startNs[state];
  let longest = NONE;
  for (let state = first; state < end; state++) {
    const isSleep = states.tone[state] === Tone.asleep || states.tone[state] === Tone.uninterruptible;
    const isInside = states.startNs[state] >= lane.startNs[slice] && states.endNs[state] <= lane.endNs[slice];
    if (isSleep && isInside && (longest === NONE || lengthOf(state) > lengthOf(longest))) longest = state;
  }
  return longest === NONE ? null : { track, laneName: 'state', lane: states, slice: longest };
}

function noteOnRecords(seen: number, subject: Subject): string | undefined {
  if (seen === Seen.EXIT) return 'Only its end is in the trace, so its length is not known.';
  if (seen === Seen.BOTH) return undefined;
  return subject.endNs > subject.startNs
    ? 'It was still under way when the trace ended.'
    : 'Only its start is in the trace, so its length is not known.';
}

function systemCall(subject: Subject): SliceFacts {
  const { report, filter, source } = subject;
  const sleep = longestWaitIn(report, filter, subject);
  return {
    facts: [
      ['Arguments', argumentsText(report, source)],
      ['Result', subject.tone === Tone.lost ? null : resultText(report, source)],
    ],
    note: noteOnRecords(report.profile.tables.syscalls!.columns.seen[source], subject),
    stack: sleep
      ? { title: 'Where it slept longest', index: stackWhileOff(report, sleep.lane.source[sleep.slice]) }
      : undefined,
    sleep: sleep ? { title: 'Woken by', thread: subject.track.index, atNs: placeOf(sleep).atNs } : undefined,
    related: [['Its longest sleep', sleep]],
  };
}

function sample(subject: Subject): SliceFacts {
  const { samples, name } = eventOf(subject.report.profile, subject.filter);
  const { source } = subject;
  return {
    facts: [
      ['Event', name],
      ['Thread', subject.track.kind === 'cpu' ? allTracks(subject.report).threads[samples.thread[source]].name : null],
      ['CPU', samples.cpu && `${samples.cpu[source]}`],
    ],
    stack: { title: 'Stack', index: samples.stack[source] },
  };
}

function chartedStack(subject: Subject): SliceFacts {
  const { source, tone, track, report, filter, atNs } = subject;
  if (tone < Tone.USER) return factsOf(report, filter, meanwhile(subject, track, 'state')!, atNs);
  const note = 'A sample is one moment. It is drawn as wide as the time that it stands for.';
  return { facts: [], note, stack: { title: 'Stack', index: source } };
}

function interrupt(subject: Subject): SliceFacts {
  const { number, nestedNs } = subject.report.profile.tables.interrupts!.columns;
  const { source } = subject;
  return {
    facts: [
      ['Number', `${number[source]}`],
      ['In hard interrupts', nestedNs[source] > 0 ? formatDuration(nestedNs[source]) : null],
    ],
    related: [['It interrupted', meanwhile(subject, subject.track, 'state')]],
  };
}

function request(subject: Subject): SliceFacts {
  const { queueNs, thread, requeues, seen } = subject.report.profile.tables.requests!.columns;
  const { source, startNs } = subject;
  const queuer = meanwhile(subject, threadTrack(subject, thread[source]), 'state', startNs - queueNs[source]);
  return {
    facts: [
      ['Queued before', queueNs[source] > 0 ? formatDuration(queueNs[source]) : null],
      ['Handed back', requeues[source] > 0 ? plural(requeues[source], 'time') : null],
    ],
    note: noteOnRecords(seen[source], subject),
    related: [['Queued by', seen[source] === Seen.EXIT ? null : queuer]],
  };
}

export function factsOf(report: IndexedReport, filter: Filter, found: FoundSlice, atNs: number): SliceFacts {
  const { track, laneName, lane, slice } = found;
  const [startNs, endNs] = [lane.startNs[slice], lane.endNs[slice]];
  const subject: Subject = {
    ...found,
    report,
    filter,
    startNs,
    endNs,
    source: lane.source[slice],
    tone: lane.tone[slice],
    atNs: atNs >= startNs && atNs < endNs ? atNs : (startNs + endNs) / 2,
  };
  if (track.kind === 'disk') return request(subject);
  if (laneName === 'state') return track.kind === 'cpu' ? cpuState(subject) : threadState(subject);
  if (laneName === 'calls') return systemCall(subject);
  if (laneName === 'chart') return chartedStack(subject);
  return laneName === 'samples' ? sample(subject) : interrupt(subject);
}
