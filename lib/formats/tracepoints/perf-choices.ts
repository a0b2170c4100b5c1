// What follows from the options that perf was given, for its recordings and for their text alike.
import { formatList } from '@/lib/base/format';
import { bareEventName } from '@/lib/profile/event-names';
import type { Loss, SampledEvent } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { meaningOf } from './meanings';
import type { Span, TracepointTables } from './tracepoint-events';

/**
 * Whether the tables say all that this tracepoint would as an event of samples, unless it has call chains. `recorded`
 * are the bare names of the tracepoints of which every firing is there.
 */
export function isToldByTables(event: string, recorded: Set<string>): boolean {
  const name = bareEventName(event);
  if (!recorded.has(name)) return false;
  if (name.startsWith('sched:')) return recorded.has('sched:sched_switch');
  const meaning = meaningOf(name)?.of;
  if (meaning === 'request') return recorded.has('block:block_rq_issue') && recorded.has('block:block_rq_complete');
  const partners = [
    name.replace(/:sys_enter/, ':sys_exit').replace(/_entry$/, '_exit'),
    name.replace(/:sys_exit/, ':sys_enter').replace(/_exit$/, '_entry'),
  ];
  return meaning !== undefined && partners.every((partner) => recorded.has(partner));
}

/** `span` is from the first record that counts to the last. */
export type PerfTables = TracepointTables & { span: Span };

export const NO_TABLES = { parts: {}, recording: {} };

/** For a recording whose every record went into the tables. */
export function noSamples(): SampledEvent {
  return { name: 'cpu-clock', weightUnit: null, samples: new SampleBuilder({ time: true, cpu: true }).finish() };
}

/** Each completes "FILE: ". */
export const NO_CPU_SAMPLES = 'it has no samples of CPU time. Record with -e cpu-clock/freq=99,call-graph=fp/ too.';

export function thinnedNote(names: string[]): string {
  return (
    `only some firings of ${formatList(names.slice(0, 3))}${names.length > 3 ? ' and others' : ''} were kept, which cannot be ` +
    'paired. -F and -c apply to every event: give a rate to one alone, as in -e cpu-clock/freq=99/.'
  );
}

/** The command line without the command that perf ran, where `--` marks that. */
export function optionsOf(command = ''): string {
  return command.split(' -- ')[0];
}

/** One loss, from start to end, for each CPU that `-C` left out. */
export function untracedCpus(command: string | undefined, cpuCount = 0, fromNs: number, toNs: number): Loss[] {
  const list = / (?:-[agsTdz]*C ?|--cpu[ =])(\d[\d,-]*)(?= |$)/.exec(optionsOf(command))?.[1];
  if (list === undefined) return [];
  const ranges = list.split(',').map((range) => range.split('-').map(Number));
  return Array.from({ length: cpuCount }, (_, cpu) => ({ cpu, fromNs, toNs })).filter(
    ({ cpu }) => !ranges.some(([first, last = first]) => cpu >= first && cpu <= last),
  );
}

/** Whether a filter may have kept some of a thread's calls out, such as the `close` of a descriptor. */
export function filtersCalls(command: string | undefined): boolean {
  return / --filter[ =]/.test(optionsOf(command));
}
