import type { Process } from '@/lib/profile/profile';
import type { LinesOf } from './host-facts';

/** What `ps` and the cgroup files say of the processes that were alive after the trace. */
export interface ProcessList {
  processes: Map<number, Omit<Process, 'pid'>>;
  pidOfThread: Map<number, number>;
  threadNames: Map<number, string>;
}

/** The rows of a `ps` listing, by column title. The last column keeps its spaces. */
function* psRows(lines: string[], wideColumns: Record<string, number> = {}): Generator<Record<string, string>> {
  const titleLine = lines.findIndex((line) => /(^|\s)PID\s.{0,500}\s(CMD|COMMAND)\s*$/.test(line));
  if (titleLine < 0) return;
  const titles = lines[titleLine].trim().split(/\s+/);
  const cells = titles.slice(0, -1).map((title) => `(\\S+${'\\s+\\S+'.repeat((wideColumns[title] ?? 1) - 1)})\\s+`);
  const row = new RegExp(`^\\s*${cells.join('')}(\\S.*)$`);
  for (const line of lines.slice(titleLine + 1)) {
    const match = row.exec(line);
    if (match) yield Object.fromEntries(titles.map((title, index) => [title, match[index + 1].trimEnd()]));
  }
}

function shortName(commandLine: string): string {
  return /^\[(.*)\]$/.exec(commandLine)?.[1] ?? commandLine.split(' ', 1)[0].replace(/^.*\//, '');
}

/** Container names by the first 12 digits of a container's id, or by a pod's id. */
function containerNames(linesOf: LinesOf): Map<string, string> {
  const names = new Map<string, string>();
  for (const line of linesOf('docker_ps')) {
    const match = /^([0-9a-f]{12})[0-9a-f]*\s.*\s(\S+)$/.exec(line.trimEnd());
    if (match) names.set(match[1], match[2]);
  }
  // /var/log/pods has a folder NAMESPACE_POD_ID for each.
  for (const line of linesOf('pods')) {
    const match = /^([^_\s]+)_([^_\s]+)_([0-9a-f-]{32,36})$/.exec(line.trim());
    if (match) names.set(match[3], `${match[1]}/${match[2]}`);
  }
  return names;
}

function containerIn(cgroup: string, names: Map<string, string>): Process['container'] {
  const id = /(?<!conmon-)\b([0-9a-f]{12})[0-9a-f]{52}\b/.exec(cgroup)?.[1];
  if (id) {
    const pod = /pod([0-9a-f][0-9a-f_-]{31,35})/.exec(cgroup)?.[1].replaceAll('_', '-');
    return { id, name: names.get(id) ?? names.get(pod ?? '') ?? id };
  }
  const lxc = /\/lxc(?:\.payload)?[./]([^/]+)/.exec(cgroup)?.[1];
  return lxc ? { id: lxc, name: lxc } : undefined;
}

export function readProcessList(linesOf: LinesOf): ProcessList {
  const list: ProcessList = { processes: new Map(), pidOfThread: new Map(), threadNames: new Map() };
  const processOf = (pid: number): Omit<Process, 'pid'> => {
    if (!list.processes.has(pid)) list.processes.set(pid, { name: '' });
    return list.processes.get(pid)!;
  };

  for (const row of [...psRows(linesOf('ps-eLf')), ...psRows(linesOf('ps-aux'))]) {
    const process = processOf(Number(row.PID));
    process.commandLine ??= row.CMD ?? row.COMMAND;
    process.name ||= shortName(process.commandLine);
    process.user ??= row.UID ?? row.USER;
    if (row.PPID) process.parentPid = Number(row.PPID);
    if (row.LWP) list.pidOfThread.set(Number(row.LWP), Number(row.PID));
  }
  // STARTED is a date of five words.
  for (const row of psRows(linesOf('ps-eo'), { STARTED: 5 })) {
    const [pid, tid] = [Number(row.PID), Number(row.TID ?? row.PID)];
    list.pidOfThread.set(tid, pid);
    list.threadNames.set(tid, row.COMMAND);
    if (tid === pid) processOf(pid).name = row.COMMAND;
  }

  const names = containerNames(linesOf);
  let pid = NaN;
  for (const line of linesOf('proc_cgroup')) {
    const header = /^\/proc\/([^/]+)\/cgroup\s*$/.exec(line);
    if (header) pid = Number(header[1]);
    const container = header || Number.isNaN(pid) ? undefined : containerIn(line, names);
    if (container) processOf(pid).container ??= container;
  }
  return list;
}
