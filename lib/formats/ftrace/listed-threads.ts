import { TaskTable } from '../common/task-table';
import type { LinesOf } from '../linuxki/host-facts';
import { readProcessList, type ProcessList } from '../linuxki/process-list';
import type { Width } from '../tracepoints/call-numbers';
import type { MentionedThread } from '../tracepoints/thread-lives';

/** ftrace logs no process ids. `ps` gives those of the threads that outlived the trace; any other stands alone. */
export class ListedThreads {
  readonly table = new TaskTable();
  private readonly list: ProcessList;
  private readonly processOfPid = new Map<number, number>();
  private widths: Map<number, Width> | undefined;

  constructor(private readonly linesOf: LinesOf) {
    this.list = readProcessList(linesOf);
  }

  add({ tid, name: recordedName, isLast }: MentionedThread): number {
    const { table, list } = this;
    const pid = isLast ? list.pidOfThread.get(tid) : undefined;
    const name = recordedName || (isLast && list.threadNames.get(tid)) || '';
    if (pid === undefined) return table.addThread({ tid, name, process: table.addProcess({ pid: tid, name }) });

    if (!this.processOfPid.has(pid))
      this.processOfPid.set(pid, table.addProcess({ name, ...list.processes.get(pid), pid }));
    const process = this.processOfPid.get(pid)!;
    if (name && tid === pid) table.rename(process, name);
    return table.addThread({ tid, name: name || table.processes[process].name, process });
  }

  /** By where `maps` has the process's stack. */
  widthOf(thread: number): Width | undefined {
    const process = this.table.processOf(thread);
    const pid = this.table.processes[process].pid!;
    if (this.processOfPid.get(pid) !== process) return undefined;
    return (this.widths ??= widthsIn(this.linesOf('maps'))).get(pid);
  }
}

function widthsIn(maps: string[]): Map<number, Width> {
  const widths = new Map<number, Width>();
  let pid = NaN;
  for (const line of maps) {
    if (line.startsWith('/proc/')) pid = parseInt(line.slice('/proc/'.length));
    else if (line.endsWith(' [stack]')) widths.set(pid, parseInt(line, 16) < 2 ** 32 ? 32 : 64);
  }
  return widths;
}
