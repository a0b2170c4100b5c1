import { UsageError } from '@/lib/base/errors';
import { STATE_NAMES, type Profile, type SampleTable } from '@/lib/profile/profile';
import { namesListedIn, NO_CONTAINER, type Filter } from './filter';

/** A CPU's number has 16 bits. */
export const CPU_NUMBERS = 0x10000;

/** Refuses a filter by something that the input lacks. */
export function checkFilter(profile: Profile, { length, timeNs, cpu }: SampleTable, filter: Filter): void {
  if (filter.states?.includes('USER') === false && profile.stateRule === 'unknown') throw lacking('states', 'state');
  // A report without samples may have other data, such as GPU dispatches, that the filter is meant for.
  if (length === 0) return;
  if ((filter.from ?? filter.to) !== null && !timeNs) throw lacking('times', 'from and to');
  if (filter.cpus && !cpu) throw lacking('CPU numbers', 'cpu');
  checkThreadFilter(profile, filter);
}

/** The filter's time range in nanoseconds. Rounded, so that 0.3 s is the same instant as a bucket's edge. */
export function rangeNs({ from, to }: Filter): { fromNs: number; toNs: number } {
  return { fromNs: from === null ? -Infinity : Math.round(from * 1e9), toNs: Math.round((to ?? Infinity) * 1e9) };
}

/** A flag for each state. */
export function markStates({ states }: Filter): Uint8Array | null {
  return states && Uint8Array.from(STATE_NAMES, (name) => Number(states.includes(name)));
}

/** A flag for each CPU number. */
export function markCpus({ cpus }: Filter): Uint8Array | null {
  if (!cpus) return null;
  const marks = new Uint8Array(CPU_NUMBERS);
  for (const cpu of cpus) marks[cpu] = 1;
  return marks;
}

/** A flag for each thread that passes the filter; null when all do. */
export function markThreads(profile: Profile, filter: Filter): Uint8Array | null {
  const { pids, tids, comms, containers } = filter;
  if (!pids && !tids && !comms && !containers) return null;
  checkThreadFilter(profile, filter);
  const { threads, processes } = profile;
  const pidSet = pids && new Set<number | null>(pids);
  const tidSet = tids && new Set<number | null>(tids);
  const names = comms && namesIn(comms, [...threads, ...processes]);
  const containerNames =
    containers &&
    namesIn(
      containers,
      processes.flatMap(({ container }) => container ?? []),
    );
  return Uint8Array.from(threads, (thread) => {
    const { pid, name, container } = processes[thread.process];
    const spellings = container ? [container.name, container.id, container.id.slice(0, 12)] : [NO_CONTAINER];
    const passes =
      (!pidSet || pidSet.has(pid)) &&
      (!tidSet || tidSet.has(thread.tid)) &&
      (!names || names.has(thread.name) || names.has(name)) &&
      (!containerNames || spellings.some((text) => containerNames.has(text)));
    return passes ? 1 : 0;
  });
}

function checkThreadFilter({ threads, processes }: Profile, { pids, tids, comms, containers }: Filter): void {
  if (pids && processes.every(({ pid }) => pid === null)) throw lacking('process ids', 'pid');
  if (tids && threads.every(({ tid }) => tid === null)) throw lacking('thread ids', 'tid');
  if (comms && [...threads, ...processes].every(({ name }) => !name)) throw lacking('process names', 'comm');
  if (containers && processes.every(({ container }) => !container)) throw lacking('containers', 'container');
}

function namesIn(values: string[], known: { name: string }[]): Set<string> {
  const names = new Set(known.map(({ name }) => name));
  return new Set(values.flatMap((value) => namesListedIn(value, (text) => names.has(text))));
}

function lacking(what: string, parameter: string): UsageError {
  return new UsageError(`This input has no ${what}, so it cannot be filtered by ${parameter}.`);
}
