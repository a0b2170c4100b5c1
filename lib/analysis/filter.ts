import { UsageError } from '@/lib/base/errors';
import { STATE_NAMES, type StateName } from '@/lib/profile/profile';

/** The query parameters that select samples, in every view, export and command. */
export const FILTER_PARAMETERS = [
  'state',
  'pid',
  'tid',
  'cpu',
  'comm',
  'container',
  'from',
  'to',
  'event',
  'idle',
] as const;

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
  /** Seconds from the start of the recording. `from` is included and `to` is not. */
  from: number | null;
  to: number | null;
  event: string | null;
  /** Whether idle samples count in shares, tables and flame graphs. Null leaves it to `showsIdle`. */
  idle: boolean | null;
}

export const NO_CONTAINER = '(host)';

const HIGHEST_CPU = 0xffff;

/** Lists are written with commas or by repeating the parameter; CPUs also as ranges, such as `0-3,8`. */
export function parseFilter(query: URLSearchParams): Filter {
  const filter: Filter = {
    states: parseList(query, 'state', (text) => [parseState(text)]),
    pids: parseList(query, 'pid', (text) => [parseId('pid', text)]),
    tids: parseList(query, 'tid', (text) => [parseId('tid', text)]),
    cpus: parseList(query, 'cpu', parseCpuRange),
    comms: parseNames(query, 'comm'),
    containers: parseNames(query, 'container'),
    from: parseSeconds(query, 'from'),
    to: parseSeconds(query, 'to'),
    event: query.get('event') || null,
    idle: parseSwitch(query, 'idle'),
  };
  if (filter.to !== null && filter.to <= (filter.from ?? 0)) {
    throw new UsageError(`to (${filter.to}) must be later than from (${filter.from ?? 0}).`);
  }
  return filter;
}

export const NO_FILTER: Filter = parseFilter(new URLSearchParams());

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
    filter.from !== null && `from ${filter.from} s`,
    filter.to !== null && `to ${filter.to} s`,
    filter.event && `event ${filter.event}`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** [0, 1, 2, 8] → "0-2,8", as `cpu` takes it. */
export function formatCpuList(cpus: readonly number[]): string {
  const ranges: [number, number][] = [];
  for (const cpu of cpus.toSorted((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last && cpu <= last[1] + 1) last[1] = cpu;
    else ranges.push([cpu, cpu]);
  }
  return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(',');
}

export function parseSwitch(query: URLSearchParams, name: string): boolean | null {
  const text = query.get(name);
  if (!text) return null;
  if (text === '1' || text === 'true') return true;
  if (text === '0' || text === 'false') return false;
  throw new UsageError(`${name} must be 1 or 0, not "${text}".`);
}

export function parseChoice<T extends string>(query: URLSearchParams, name: string, choices: readonly T[]): T | null {
  const text = query.get(name);
  if (!text) return null;
  if (choices.includes(text as T)) return text as T;
  throw new UsageError(`${name} must be one of ${choices.join(', ')}, not "${text}".`);
}

export function parseInteger(query: URLSearchParams, name: string, least: number, most: number): number | null {
  const text = query.get(name);
  if (!text) return null;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new UsageError(`${name} must be a whole number from ${least} to ${most}, not "${text}".`);
}

function parseList<T>(query: URLSearchParams, name: string, parse: (text: string) => T[]): T[] | null {
  const values = new Set<T>();
  for (const text of new Set(query.getAll(name).flatMap((list) => list.split(',')))) {
    if (text.trim()) for (const value of parse(text.trim())) values.add(value);
  }
  return values.size > 0 ? [...values] : null;
}

/** A name can hold commas and spaces itself, so these lists are split only when names are matched. */
function parseNames(query: URLSearchParams, name: string): string[] | null {
  const names = query.getAll(name).filter(Boolean);
  return names.length > 0 ? names : null;
}

function parseState(text: string): StateName {
  const state = STATE_NAMES.find((name) => name === text.toUpperCase());
  if (!state) throw new UsageError(`state must be one of ${STATE_NAMES.join(', ')}, not "${text}".`);
  return state;
}

function parseId(name: string, text: string): number {
  if (!/^-?\d{1,10}$/.test(text)) throw new UsageError(`${name} must be a number or a list of numbers, not "${text}".`);
  return Number(text);
}

function parseCpuRange(text: string): number[] {
  const match = /^(\d+)(?:-(\d+))?$/.exec(text);
  const first = Number(match?.[1]);
  const last = Number(match?.[2] ?? first);
  if (!(first <= last && last <= HIGHEST_CPU)) {
    throw new UsageError(`cpu must be numbers and ranges such as 0-3,8, not "${text}".`);
  }
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

function parseSeconds(query: URLSearchParams, name: string): number | null {
  const text = query.get(name)?.trim();
  if (!text) return null;
  const seconds = /^(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?s?$/.test(text) ? parseFloat(text) : NaN;
  if (Number.isFinite(seconds)) return seconds;
  throw new UsageError(`${name} must be seconds from the start of the recording, such as 2.5, not "${text}".`);
}
