import { UsageError } from '@/lib/base/errors';
import { formatCpuList } from '@/lib/base/format';
import { STATE_NAMES, type StateName } from '@/lib/profile/profile';
import {
  readParameters,
  singleParameter,
  SWITCH,
  textParameter,
  textsParameter,
  type Parameter,
  type ParameterSet,
  type ValuesOf,
} from './parameters';

export { formatCpuList };

const SECONDS = singleParameter('plain', parseSeconds);

/** The query parameters that select samples, in every view, export and command. */
export const FILTER_PARAMETERS = {
  state: listParameter((text) => [parseState(text)]),
  pid: listParameter(parseId),
  tid: listParameter(parseId),
  cpu: listParameter(parseCpuRange),
  // A name can hold commas and spaces itself, so these lists are split only when names are matched.
  comm: textsParameter('name'),
  container: textsParameter('name'),
  object: textsParameter('name'),
  from: SECONDS,
  to: SECONDS,
  event: textParameter('name'),
  idle: SWITCH,
};

export const FILTER_NAMES = Object.keys(FILTER_PARAMETERS) as (keyof typeof FILTER_PARAMETERS)[];

/** Null selects everything. A sample must pass every field, and match any one value of a list. */
export interface Filter {
  states: StateName[] | null;
  pids: number[] | null;
  tids: number[] | null;
  cpus: number[] | null;
  /** Whole names of processes or threads. */
  comms: string[] | null;
  /** Names or ids of containers; NO_CONTAINER selects the processes outside any. */
  containers: string[] | null;
  /** Paths or file names of the objects that a sample's leaf may be in. Like `states`, it says nothing of other events. */
  objects: string[] | null;
  /** Seconds from the start of the recording. `from` is included and `to` is not. */
  from: number | null;
  to: number | null;
  event: string | null;
  /** Whether idle samples count in shares, tables and flame graphs. Null leaves it to `showsIdle`. */
  idle: boolean | null;
}

export const NO_CONTAINER = '(host)';
/** What is shown for a process without a name. It selects nothing. */
export const NAMELESS = '(no name)';

const HIGHEST_CPU = 0xffff;
const MOST_PARTS_OF_NAME = 8;

export function parseFilter(query: URLSearchParams): Filter {
  const { state, pid, tid, cpu, comm, container, object, from, to, event, idle } = readParameters(
    FILTER_PARAMETERS,
    query,
  );
  if (to !== null && to <= (from ?? 0)) throw new UsageError(`to (${to}) must be later than from (${from ?? 0}).`);
  const [comms, containers, objects] = [comm, container, object].map((names) => (names.length > 0 ? names : null));
  return { states: state, pids: pid, tids: tid, cpus: cpu, comms, containers, objects, from, to, event, idle };
}

/** The filter, and the values of the declared parameters. */
export type Query<Declared extends ParameterSet> = ValuesOf<Declared> & { filter: Filter };

export function readQuery<Declared extends ParameterSet>(
  declared: Declared,
  query = new URLSearchParams(),
): Query<Declared> {
  return { filter: parseFilter(query), ...readParameters(declared, query) };
}

export const NO_FILTER: Filter = parseFilter(new URLSearchParams());

/** A value of `comm`, `container` or `object` is a list with commas, unless it is itself a name in the report. */
export function namesListedIn(value: string, isName: (text: string) => boolean): string[] {
  const parts = value.split(',');
  const names: string[] = [];
  while (parts.length > 0) {
    // A name in the list may hold commas too, or spaces at its ends.
    const joined = parts.slice(0, MOST_PARTS_OF_NAME).map((_, last) => parts.slice(0, last + 1).join(','));
    const last = Math.max(
      0,
      joined.findLastIndex((text) => isName(text) || isName(text.trim())),
    );
    names.push(isName(joined[last]) ? joined[last] : joined[last].trim());
    parts.splice(0, last + 1);
  }
  return isName(value) ? [value] : names.filter(Boolean);
}

/** Idle samples are left out of shares unless the switch is on or the filter asks for them by name. */
export function showsIdle(filter: Filter): boolean {
  return filter.idle === true || (filter.states?.includes('IDLE') ?? false);
}

/** Such as "state SYS, CPU 0-3, from 2 s". Empty when nothing is filtered. */
export function describeFilter(filter: Filter): string {
  const parts = [
    filter.states && `state ${filter.states.join(',')}`,
    filter.pids && `pid ${filter.pids.join(',')}`,
    filter.tids && `tid ${filter.tids.join(',')}`,
    filter.cpus && `CPU ${formatCpuList(filter.cpus)}`,
    filter.comms && `name ${filter.comms.join(',')}`,
    filter.containers && `container ${filter.containers.join(',')}`,
    filter.objects && `object ${filter.objects.join(',')}`,
    filter.from !== null && `from ${filter.from} s`,
    filter.to !== null && `to ${filter.to} s`,
    filter.event && `event ${filter.event}`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** Written with commas, or by repeating the parameter. Null where it is empty. */
function listParameter<Value>(parse: (text: string, name: string) => Value[]): Parameter<Value[] | null> {
  const read = (lists: string[], name: string): Value[] | null => {
    const texts = new Set(lists.flatMap((list) => list.split(',')).map((text) => text.trim()));
    const values = new Set<Value>();
    for (const text of texts) for (const value of text ? parse(text, name) : []) values.add(value);
    return values.size > 0 ? [...values] : null;
  };
  return { holds: 'plain', read };
}

function parseState(text: string): StateName {
  const state = STATE_NAMES.find((name) => name === text.toUpperCase());
  if (!state) throw new UsageError(`state must be one of ${STATE_NAMES.join(', ')}, not "${text}".`);
  return state;
}

function parseId(text: string, name: string): number[] {
  if (!/^-?\d{1,10}$/.test(text)) throw new UsageError(`${name} must be a number or a list of numbers, not "${text}".`);
  return [Number(text)];
}

/** Such as `8` or `0-3`. */
function parseCpuRange(text: string): number[] {
  const match = /^(\d+)(?:-(\d+))?$/.exec(text);
  const first = Number(match?.[1]);
  const last = Number(match?.[2] ?? first);
  if (!(first <= last && last <= HIGHEST_CPU)) {
    throw new UsageError(`cpu must be numbers and ranges such as 0-3,8, not "${text}".`);
  }
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

function parseSeconds(written: string, name: string): number | null {
  const text = written.trim();
  if (!text) return null;
  const seconds = /^(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?s?$/.test(text) ? parseFloat(text) : NaN;
  if (Number.isFinite(seconds)) return seconds;
  throw new UsageError(`${name} must be seconds from the start of the recording, such as 2.5, not "${text}".`);
}
