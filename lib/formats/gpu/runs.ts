import { posix } from 'node:path';
import { group } from 'd3-array';
import type { Table, TableFile } from './read-tables';

/** The files of one capture. */
export interface Run {
  name: string;
  files: TableFile[];
  /** A rocprofiler-compute or omniperf folder. */
  isWorkload: boolean;
}

const WORKLOAD_FILE = /^(?:(?:results_)?pmc_perf(?:_\d+)?|timestamps|sysinfo)\.csv$/i;
const REPORT_SUFFIX =
  /(?:\.stats|_results(?=\.db$)|[_.]?(?:kernel_trace|counter_collection|kernel_stats|cuda_gpu_kern_sum|cuda_gpu_trace|gpukernsum|gputrace))?(?:\.(?:csv|tsv|txt|db))?$/i;
/** rocprofv3 gives each counter pass a folder. */
const PASS_FOLDER = /^(?:(.*)\/)?((?:pmc|pass)_\d+)(?:\/|$)/;

export function isCeilingsFile(file: TableFile): boolean {
  return file.tables.length > 0 ? file.tables[0].kind === 'ceilings' : /^roofline\b/i.test(file.name);
}

function isSystemFile(file: TableFile): boolean {
  return file.tables.length > 0 ? file.tables[0].kind === 'system' : /^sysinfo\b/i.test(file.name);
}

function folderOf(file: TableFile): string {
  return file.path.slice(0, Math.max(0, file.path.lastIndexOf('/')));
}

function kernelNames(table: Table | undefined): Set<string> {
  return new Set(table?.kind === 'dispatches' ? table.names : table?.kind === 'summary' ? table.kernels.keys() : []);
}

/** A trace, its counters and its summary belong together whatever they were renamed to. */
function areViewsOfOneRun(files: TableFile[]): boolean {
  const tables = files.map((file) => file.tables[0] as Table | undefined);
  const roles = tables.map((table) =>
    table?.kind === 'dispatches' ? `counters ${table.counters.size > 0}` : table?.kind,
  );
  if (new Set(roles).size < roles.length) return false;
  const [fullest, ...others] = tables.map(kernelNames).sort((a, b) => b.size - a.size);
  return others.every((names) => [...names].every((name) => fullest.has(name)));
}

function runsInFolder(folder: string, files: TableFile[]): Run[] {
  const context = files.filter((file) => isCeilingsFile(file) || isSystemFile(file));
  const tables = files.filter((file) => !context.includes(file));
  const stemOf = (file: TableFile): string => file.name.replace(REPORT_SUFFIX, '');
  const pathOf = (stem: string, file: TableFile): string => posix.join(folder, stem).replace(/^\.$/, file.name);
  if (tables.length === 0 || files.some((file) => WORKLOAD_FILE.test(file.name) || isSystemFile(file))) {
    return [{ name: folder || stemOf(tables[0] ?? files[0]), files, isWorkload: true }];
  }
  const groups = areViewsOfOneRun(tables) ? [tables] : [...group(tables, stemOf).values()];
  return groups.map((ofRun) => ({
    name: pathOf(stemOf(ofRun[0]), ofRun[0]),
    files: [...ofRun, ...context],
    isWorkload: false,
  }));
}

/** Joins the runs of `pmc_1`, `pmc_2`…, unless a pass has several, as for MPI ranks, that cannot be paired. */
function withPassesJoined(runs: Run[]): Run[] {
  const passOf = (run: Run): RegExpExecArray | null =>
    run.isWorkload ? null : PASS_FOLDER.exec(folderOf(run.files[0]));
  const families = group(runs.filter(passOf), (run) => passOf(run)![1] ?? '');
  const joined = [...families].flatMap(([parent, passes]) =>
    new Set(passes.map((run) => passOf(run)![2])).size < passes.length
      ? passes
      : [{ name: parent || 'counters', files: passes.flatMap((run) => run.files), isWorkload: false }],
  );
  return [...runs.filter((run) => !passOf(run)), ...joined];
}

/** Shortens each path to the fewest last parts that tell the runs apart. `workloads/NAME/GPU` keeps two. */
function withShortNames(runs: Run[]): Run[] {
  const paths = runs.map((run) => run.name.split('/'));
  const counts = new Map<string, number>();
  const tails = paths.map((parts) => parts.map((_, at) => parts.slice(-at - 1).join('/')));
  for (const tail of tails.flat()) counts.set(tail, (counts.get(tail) ?? 0) + 1);
  return runs.map((run, at) => {
    const candidates = tails[at].slice(paths[at].at(-3) === 'workloads' ? 1 : 0);
    return { ...run, name: candidates.find((tail) => counts.get(tail) === 1) ?? run.name };
  });
}

/** Sorts an upload's GPU files into runs. A workload folder is one run; elsewhere, files that share a stem are. */
export function groupIntoRuns(files: TableFile[]): Run[] {
  const sorted = files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const runs = [...group(sorted, folderOf)].flatMap(([folder, inFolder]) => runsInFolder(folder, inFolder));
  return withShortNames(withPassesJoined(runs));
}
