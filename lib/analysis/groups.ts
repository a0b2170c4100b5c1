import { STATE_NAMES } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { capabilitiesOf, lacking } from './about';
import { createCache } from './cache';
import { cellsOf } from './cells';
import { NO_CONTAINER, parseFilter } from './filter';
import { baseName, functionIndexOf } from './function-index';
import { pageOf, type Table } from './paging';
import type { ContainerRow, FunctionInfo, GroupRow, GroupsResult, ObjectRow } from './results';
import type { ProcessRow, ThreadRow, Unavailable } from './results';
import { measureOf, select, STATE_COUNT, stateValues, sumStates, tally, tallyThreads } from './selection';
import type { Selection } from './selection';
import { PLAIN_SHAPE, type Grouping } from './shape';
import { containerName, groupThreads, processName, type ThreadGroups } from './thread-groups';
import { sumByClass, weighTree } from './weighed-tree';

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
  const byThread = tallyThreads(selection);
  const byNaming = tally(selection, 'naming', threadAndNaming(selection), profile.threads.length * 2);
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
    sum.row.named += sumStates(byNaming, thread * 2 + 1, selection.shownStates);
    for (let state = 0; state < selection.shownStates; state++) {
      sum.row.states[STATE_NAMES[state]] += byThread[thread * STATE_COUNT + state];
    }
    sum.threads++;
    sum.processes.add(profile.threads[thread].process);
  }
  return [...sums.values()];
}

const namingColumns = createCache<Int32Array>();

/** For each row, twice its thread, plus one if its leaf has a name. */
function threadAndNaming({ report, samples, event }: Selection): Int32Array {
  return namingColumns(report, event.name, () => {
    const { profile, names } = report;
    const cells = cellsOf(profile, samples);
    const isNamed = Uint8Array.from(names.functions, ({ unknown }) => (unknown ? 0 : 1));
    const named = new Uint8Array(cells.length);
    for (let cell = 0; cell < cells.length; cell++) {
      named[cell] = isNamed[names.frames.func[profile.stacks.frame[cells.stack[cell]]]];
    }
    const column = new Int32Array(samples.length);
    for (let row = 0; row < column.length; row++) column[row] = samples.thread[row] * 2 + named[cells.ofRow[row]];
    return column;
  });
}

export function objectRows(selection: Selection): ObjectRow[] {
  const { infos } = functionIndexOf(selection.report.names);
  const objects: { key: string; info: FunctionInfo; unverified: boolean }[] = [];
  const byKey = new Map<string, number>();
  const objectOf = Int32Array.from(infos, (info) => {
    const key = `${info.space}|${info.object ?? info.objectKind ?? ''}`;
    if (!byKey.has(key)) byKey.set(key, objects.push({ key, info, unverified: false }) - 1);
    objects[byKey.get(key)!].unverified ||= info.unverified;
    return byKey.get(key)!;
  });
  const weighed = weighTree(selection.report, selection, PLAIN_SHAPE);
  const all = sumByClass(weighed, objectOf, objects.length);
  const named = sumByClass(
    weighed,
    objectOf.map((object, func) => (infos[func].unknown ? -1 : object)),
    objects.length,
  );
  return objects
    .map(({ key, info, unverified }, index) => ({
      key,
      name: info.object ? baseName(info.object) : info.objectKind === 'jit' ? 'JIT code' : `Unknown ${info.space} code`,
      filter: null,
      value: sumStates(all.self, index),
      states: stateValues(all.self, index),
      named: sumStates(named.self, index),
      object: info.object,
      kind: info.objectKind,
      space: info.space,
      total: sumStates(all.total, index),
      unverified,
    }))
    .filter(({ total }) => total > 0);
}
