import { baseName } from '@/lib/base/format';
import { STATE_NAMES } from '@/lib/profile/profile';
import type { Names, Report } from '@/lib/profile/report';
import { capabilitiesOf, lacking } from './about';
import { createCache } from './cache';
import { totalByClass } from './class-totals';
import { NO_CONTAINER, parseFilter } from './filter';
import { functionIndexOf } from './function-index';
import { selfSums } from './function-sums';
import { largest, pageOf, type Table } from './paging';
import type { ContainerRow, FunctionInfo, GroupRow, GroupsResult, ObjectRow } from './results';
import type { ProcessRow, ThreadRow, Unavailable } from './results';
import { measureOf, select } from './selection';
import { STATE_COUNT, stateValues, sumStates } from './state-sums';
import type { Selection } from './selection';
import { PLAIN_SHAPE, type Grouping } from './shape';
import { byNaming } from './tallies';
import { containerName, groupThreads, processName, type ThreadGroups } from './thread-groups';
import { weighTree } from './weighed-tree';

type AnyRow = GroupRow &
  Partial<Pick<ThreadRow & ProcessRow & ObjectRow, 'pid' | 'tid' | 'total' | 'commandLine' | 'object'>>;

const GROUP_TABLE: Table<AnyRow> = {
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

function tableView<Row extends AnyRow>(
  rowsOf: (selection: Selection) => Row[],
  need: 'threads' | 'containers' | 'samples',
) {
  return (report: Report, query: URLSearchParams): GroupsResult<Row> | Unavailable => {
    const selection = select(report, parseFilter(query));
    return (
      lacking(capabilitiesOf(report, selection.event), 'samples', need) ?? {
        measure: measureOf(selection),
        ...pageOf<Row>(rowsOf(selection), query, GROUP_TABLE),
      }
    );
  };
}

export const processesView = tableView(processRows, 'threads');
export const threadsView = tableView(threadRows, 'threads');
export const containersView = tableView(containerRows, 'containers');
export const objectsView = tableView(objectRows, 'samples');

export function processRows(selection: Selection): ProcessRow[] {
  return sumGroups(selection, 'process').map(processRow);
}

export function topProcesses(selection: Selection, count: number): ProcessRow[] {
  return largest(sumGroups(selection, 'process'), count, ({ value }) => value).map(processRow);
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

function containerRows(selection: Selection): ContainerRow[] {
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
}

/** Field by field, since spreading is ten times slower. */
function groupRow({ group: { key, name }, value, named, states }: GroupSums, filter: GroupRow['filter']): GroupRow {
  return { key, name, value, named, states, filter };
}

function sumGroups(selection: Selection, grouping: Grouping): GroupSums[] {
  const { report, samples, shownStates } = selection;
  const { groups, ofThread } = groupThreads(report.profile, grouping);
  const pairs = selection.sums(byNaming(report, samples));
  const byGroup = new Float64Array(groups.length * STATE_COUNT);
  const named = new Float64Array(groups.length);
  const [threads, processes] = [new Int32Array(groups.length), new Int32Array(groups.length)];
  const isCounted = new Uint8Array(report.profile.processes.length);
  const busyGroups: number[] = [];
  for (let thread = 0; thread < ofThread.length; thread++) {
    const group = ofThread[thread];
    let value = 0;
    for (let state = 0, at = thread * STATE_COUNT * 2; state < shownStates; state++, at += 2) {
      value += pairs[at] + pairs[at + 1];
      byGroup[group * STATE_COUNT + state] += pairs[at] + pairs[at + 1];
      named[group] += pairs[at + 1];
    }
    if (value === 0) continue;
    if (threads[group]++ === 0) busyGroups.push(group);
    const { process } = report.profile.threads[thread];
    processes[group] += 1 - isCounted[process];
    isCounted[process] = 1;
  }
  return busyGroups.map((at) => ({
    group: groups[at],
    value: sumStates(byGroup, at),
    named: named[at],
    states: stateValues(byGroup, at),
    threads: threads[at],
    processes: processes[at],
  }));
}

interface Objects {
  objects: { key: string; info: FunctionInfo; unverified: boolean }[];
  objectOf: Int32Array;
}

const objectsOfNames = createCache<Objects>();

function objectsOf(names: Names): Objects {
  return objectsOfNames(names, '', () => {
    const objects: Objects['objects'] = [];
    const byKey = new Map<string, number>();
    const objectOf = Int32Array.from(functionIndexOf(names).infos, (info) => {
      const key = `${info.space}|${info.object ?? info.objectKind ?? ''}`;
      if (!byKey.has(key)) byKey.set(key, objects.push({ key, info, unverified: false }) - 1);
      objects[byKey.get(key)!].unverified ||= info.unverified;
      return byKey.get(key)!;
    });
    return { objects, objectOf };
  });
}

export function objectRows(selection: Selection): ObjectRow[] {
  const { report } = selection;
  const { infos } = functionIndexOf(report.names);
  const { objects, objectOf } = objectsOf(report.names);
  const total = totalByClass(weighTree(report, selection, PLAIN_SHAPE), objectOf, objects.length);
  const [self, named] = [new Float64Array(total.length), new Float64Array(objects.length)];
  const byFunction = selfSums(selection);
  for (let func = 0; func < infos.length; func++) {
    for (let state = 0; state < STATE_COUNT; state++) {
      self[objectOf[func] * STATE_COUNT + state] += byFunction[func * STATE_COUNT + state];
    }
    if (!infos[func].unknown) named[objectOf[func]] += sumStates(byFunction, func);
  }
  return objects
    .map(({ key, info, unverified }, index) => ({
      key,
      name: info.object ? baseName(info.object) : info.objectKind === 'jit' ? 'JIT code' : `Unknown ${info.space} code`,
      filter: null,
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
