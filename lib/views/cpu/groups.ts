import { baseName } from '@/lib/base/format';
import { append } from '@/lib/base/lists';
import { STATE_NAMES, type Process, type SpaceName } from '@/lib/profile/profile';
import type { ObjectKind } from '@/lib/profile/report';
import { totalByClass } from '@/lib/query/class-totals';
import { NO_CONTAINER, type Query } from '@/lib/query/filter';
import type { FunctionInfo } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { objectNameOf } from '@/lib/query/objects';
import { largest, PAGE_PARAMETERS, pageOf, type Page, type SortedTable } from '@/lib/query/paging';
import { textParameter } from '@/lib/query/parameters';
import { measureOf, select, type Measure, type Selection } from '@/lib/query/selection';
import { PLAIN_SHAPE, type Grouping } from '@/lib/query/shape';
import { STATE_COUNT, stateValues, sumStates, type StateValues } from '@/lib/query/state-sums';
import { byNaming } from '@/lib/query/tallies';
import { containerName, processName, type ThreadGroups } from '@/lib/query/thread-groups';
import { weighTree } from '@/lib/query/weighed-tree';
import { isProfile } from '../capabilities';
import { declareView } from '../view';
import { selfSums } from './function-sums';

/** A command, process, thread, container or object. */
export interface GroupRow {
  key: string;
  name: string;
  /** The query parameters that select it; null where the format has no ids or names. */
  filter: Record<string, string> | null;
  /** The value that counts in shares. For an object, of the samples whose leaf is in it. */
  value: number;
  states: StateValues;
  /** The part of `value` whose leaf has a name. */
  named: number;
}

export interface ProcessRow extends GroupRow {
  pid: number | null;
  commandLine: string | null;
  user: string | null;
  container: string | null;
  /** Threads with samples. */
  threads: number;
}

/** The processes that share a name. */
export interface CommandRow extends GroupRow {
  /** Null for several. */
  pid: number | null;
  /** Processes and threads with samples. */
  processes: number;
  threads: number;
}

export interface ThreadRow extends GroupRow {
  pid: number | null;
  tid: number | null;
  process: string;
}

export interface ContainerRow extends GroupRow {
  id: string | null;
  processes: number;
}

export interface ObjectRow extends GroupRow {
  /** Null for JIT code, and for code in no known file. */
  object: string | null;
  kind: ObjectKind | null;
  space: SpaceName;
  /** Of the samples that have it anywhere in their stack. */
  total: number;
  unverified: boolean;
}

export interface GroupsResult<Row> extends Page<Row> {
  measure: Measure;
}

type AnyRow = GroupRow &
  Partial<Pick<ThreadRow & ProcessRow & ObjectRow, 'pid' | 'tid' | 'total' | 'commandLine' | 'object'>>;

export const GROUP_TABLE: SortedTable<AnyRow> = {
  sorts: {
    value: (row) => row.value,
    name: (row) => row.name.toLowerCase(),
    named: (row) => (row.value > 0 ? row.named / row.value : -1),
    pid: (row) => row.pid ?? -1,
    tid: (row) => row.tid ?? -1,
    total: (row) => row.total ?? row.value,
    ...Object.fromEntries(STATE_NAMES.map((state) => [state, (row: AnyRow) => row.states[state]])),
  },
  texts: (row) => [row.name, row.object ?? null, row.commandLine ?? null, `${row.pid ?? ''}`, `${row.tid ?? ''}`],
};

function pageOfGroups<Row extends AnyRow>(rowsOf: (selection: Selection) => Row[]) {
  return (report: IndexedReport, query: Query<typeof PAGE_PARAMETERS>): GroupsResult<Row> => {
    const selection = select(report, query.filter);
    return { measure: measureOf(selection), ...pageOf<Row>(rowsOf(selection), query, GROUP_TABLE) };
  };
}

const parameters = PAGE_PARAMETERS;

export const processesView = declareView(
  {
    parameters,
    needs: ['samples', 'threads'],
    tab: { id: 'processes', label: 'Processes', shownWhen: isProfile, parameters: { by: textParameter('plain') } },
  },
  pageOfGroups(processRows),
);
export const commandsView = declareView({ parameters, needs: ['samples', 'threads'] }, pageOfGroups(commandRows));
export const threadsView = declareView({ parameters, needs: ['samples', 'threads'] }, pageOfGroups(threadRows));
export const containersView = declareView(
  { parameters, needs: ['samples', 'containers'] },
  pageOfGroups(containerRows),
);
export const objectsView = declareView(
  { parameters, needs: ['samples'], tab: { id: 'objects', label: 'Objects', shownWhen: isProfile } },
  pageOfGroups(objectRows),
);

export function processRows(selection: Selection): ProcessRow[] {
  return sumGroups(selection, 'process').map(processRow);
}

function processRow(sums: GroupSums): ProcessRow {
  const { process } = sums.group;
  return Object.assign(groupRow(sums, idFilter('pid', process.pid, process.name)), {
    pid: process.pid,
    commandLine: process.commandLine ?? null,
    user: process.user ?? null,
    container: containerName(process),
    threads: sums.threads,
  });
}

export function commandRows(selection: Selection): CommandRow[] {
  return sumGroups(selection, 'command').map((sums) => commandRow(selection.report, sums));
}

export function topCommands(selection: Selection, count: number): CommandRow[] {
  const top = largest(sumGroups(selection, 'command'), count, ({ value }) => value);
  return top.map((sums) => commandRow(selection.report, sums));
}

function commandRow(report: IndexedReport, sums: GroupSums): CommandRow {
  const { processes, threads, busyProcess } = sums;
  const pid = processes === 1 ? busyProcess.pid : null;
  const pidsOfNamesake = report.remember(pidsOfSharedNames).get(busyProcess.name);
  const filter =
    pid === null && pidsOfNamesake ? { pid: pidsOfNamesake.join(',') } : idFilter('pid', pid, busyProcess.name);
  return Object.assign(groupRow(sums, filter), { pid, processes, threads });
}

/** The processes of each command whose name a thread of another command has too: `comm` would also select that thread. */
function pidsOfSharedNames({ profile: { threads, processes } }: IndexedReport): Map<string, number[]> {
  const shared = new Set(
    threads.flatMap(({ name, process }) => (name && name !== processes[process].name ? name : [])),
  );
  const pids = new Map<string, number[]>();
  for (const { name, pid } of processes) {
    if (pid === null || !shared.has(name)) continue;
    append(pids, name, pid);
  }
  return pids;
}

export function threadRows(selection: Selection): ThreadRow[] {
  return sumGroups(selection, 'thread').map((sums) => {
    const { thread, process } = sums.group;
    return Object.assign(groupRow(sums, idFilter('tid', thread.tid, thread.name || process.name)), {
      pid: process.pid,
      tid: thread.tid,
      process: processName(process),
    });
  });
}

export function containerRows(selection: Selection): ContainerRow[] {
  return sumGroups(selection, 'container').map((sums) => {
    const { process } = sums.group;
    return Object.assign(groupRow(sums, { container: containerName(process) ?? NO_CONTAINER }), {
      id: process.container?.id ?? null,
      processes: sums.processes,
    });
  });
}

function idFilter(parameter: string, id: number | null, name: string): GroupRow['filter'] {
  if (id !== null) return { [parameter]: String(id) };
  return name ? { comm: name } : null;
}

interface GroupSums extends Pick<GroupRow, 'value' | 'named' | 'states'> {
  group: ThreadGroups['groups'][number];
  threads: number;
  /** Right only for groups of whole processes. */
  processes: number;
  /** The first of them. */
  busyProcess: Process;
}

/** Field by field, since spreading is ten times slower. */
function groupRow({ group: { key, name }, value, named, states }: GroupSums, filter: GroupRow['filter']): GroupRow {
  return { key, name, value, named, states, filter };
}

function sumGroups(selection: Selection, grouping: Grouping): GroupSums[] {
  const { report, shownStates } = selection;
  const { groups, ofThread } = report.threadGroups(grouping);
  const pairs = selection.sums(byNaming);
  const byGroup = new Float64Array(groups.length * STATE_COUNT);
  const named = new Float64Array(groups.length);
  const [threads, processes] = [new Int32Array(groups.length), new Int32Array(groups.length)];
  const isCounted = new Uint8Array(report.profile.processes.length);
  const busyGroups: { at: number; process: number }[] = [];
  for (let thread = 0; thread < ofThread.length; thread++) {
    const group = ofThread[thread];
    let value = 0;
    for (let state = 0, at = thread * STATE_COUNT * 2; state < shownStates; state++, at += 2) {
      value += pairs[at] + pairs[at + 1];
      byGroup[group * STATE_COUNT + state] += pairs[at] + pairs[at + 1];
      named[group] += pairs[at + 1];
    }
    if (value === 0) continue;
    const { process } = report.profile.threads[thread];
    if (threads[group]++ === 0) busyGroups.push({ at: group, process });
    processes[group] += 1 - isCounted[process];
    isCounted[process] = 1;
  }
  return busyGroups.map(({ at, process }) => ({
    group: groups[at],
    value: sumStates(byGroup, at),
    named: named[at],
    states: stateValues(byGroup, at),
    threads: threads[at],
    processes: processes[at],
    busyProcess: report.profile.processes[process],
  }));
}

interface Objects {
  objects: { key: string; info: FunctionInfo; unverified: boolean }[];
  objectOf: Int32Array;
}

function listObjects(report: IndexedReport): Objects {
  const objects: Objects['objects'] = [];
  const byKey = new Map<string, number>();
  const objectOf = Int32Array.from(report.functions.infos, (info) => {
    const key = objectNameOf(info);
    if (!byKey.has(key)) byKey.set(key, objects.push({ key, info, unverified: false }) - 1);
    objects[byKey.get(key)!].unverified ||= info.unverified && !info.unknown;
    return byKey.get(key)!;
  });
  return { objects, objectOf };
}

export function objectRows(selection: Selection): ObjectRow[] {
  const { report } = selection;
  const { infos } = report.functions;
  const { objects, objectOf } = report.remember(listObjects);
  const total = totalByClass(weighTree(selection, PLAIN_SHAPE), objectOf, objects.length);
  const [self, named] = [new Float64Array(total.length), new Float64Array(objects.length)];
  const byFunction = selfSums(selection);
  for (let func = 0; func < infos.length; func++) {
    if (infos[func].code) continue;
    for (let state = 0; state < STATE_COUNT; state++) {
      self[objectOf[func] * STATE_COUNT + state] += byFunction[func * STATE_COUNT + state];
    }
    if (!infos[func].unknown) named[objectOf[func]] += sumStates(byFunction, func);
  }
  return objects
    .map(({ key, info, unverified }, index) => ({
      key,
      name: baseName(key),
      filter: { object: key },
      value: sumStates(self, index),
      states: stateValues(self, index),
      named: named[index],
      object: info.object,
      kind: info.objectKind,
      space: info.space,
      total: sumStates(total, index),
      unverified,
    }))
    .filter(({ total }) => total > 0);
}
