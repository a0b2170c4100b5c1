import { STATE_NAMES } from '@/lib/profile/profile';
import type { Names, Report } from '@/lib/profile/report';
import { capabilitiesOf, lacking } from './about';
import { createCache } from './cache';
import { NO_CONTAINER, parseFilter } from './filter';
import { baseName, functionIndexOf } from './function-index';
import { selfSums } from './function-sums';
import { pageOf, type Table } from './paging';
import type { ContainerRow, FunctionInfo, GroupRow, GroupsResult, ObjectRow } from './results';
import type { ProcessRow, ThreadRow, Unavailable } from './results';
import { measureOf, select } from './selection';
import { STATE_COUNT, stateValues, sumStates } from './state-sums';
import type { Selection } from './selection';
import { PLAIN_SHAPE, type Grouping } from './shape';
import { containerName, groupThreads, processName, type ThreadGroups } from './thread-groups';
import { totalByClass, weighTree } from './weighed-tree';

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
  return sumGroups(selection, 'process').map(({ row, group: { process }, threads }) => ({
    ...row,
    filter: idFilter('pid', process.pid, process.name),
    pid: process.pid,
    commandLine: process.commandLine ?? null,
    user: process.user ?? null,
    container: containerName(process),
    threads,
  }));
}

export function threadRows(selection: Selection): ThreadRow[] {
  return sumGroups(selection, 'thread').map(({ row, group: { thread, process } }) => ({
    ...row,
    filter: idFilter('tid', thread.tid, thread.name || process.name),
    pid: process.pid,
    tid: thread.tid,
    process: processName(process),
  }));
}

function containerRows(selection: Selection): ContainerRow[] {
  return sumGroups(selection, 'container').map(({ row, group: { process }, processes }) => ({
    ...row,
    filter: { container: containerName(process) ?? NO_CONTAINER },
    id: process.container?.id ?? null,
    processes: processes.size,
  }));
}

function idFilter(parameter: string, id: number | null, name: string): GroupRow['filter'] {
  if (id !== null) return { [parameter]: String(id) };
  return name ? { comm: name } : null;
}

interface GroupSums {
  row: Omit<GroupRow, 'filter'>;
  group: ThreadGroups['groups'][number];
  threads: number;
  processes: Set<number>;
}

function sumGroups(selection: Selection, grouping: Grouping): GroupSums[] {
  const { profile } = selection.report;
  const { groups, ofThread } = groupThreads(profile, grouping);
  const { byThread, namedByThread } = selection.tallies;
  const sums = new Map<number, GroupSums>();
  for (let thread = 0; thread < ofThread.length; thread++) {
    const value = sumStates(byThread, thread, selection.shownStates);
    if (value === 0) continue;
    const group = groups[ofThread[thread]];
    let sum = sums.get(ofThread[thread]);
    if (!sum) {
      const row = {
        key: group.key,
        name: group.name,
        value: 0,
        named: 0,
        states: { USER: 0, SYS: 0, INTR: 0, IDLE: 0 },
      };
      sums.set(ofThread[thread], (sum = { row, group, threads: 0, processes: new Set() }));
    }
    sum.row.value += value;
    sum.row.named += sumStates(namedByThread, thread, selection.shownStates);
    for (let state = 0; state < selection.shownStates; state++) {
      sum.row.states[STATE_NAMES[state]] += byThread[thread * STATE_COUNT + state];
    }
    sum.threads++;
    sum.processes.add(profile.threads[thread].process);
  }
  return [...sums.values()];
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
