import type { AddressSpace, Mapping, Process, Profile, Thread } from '@/lib/profile/profile';

export type TaskTables = Pick<Profile, 'threads' | 'processes' | 'addressSpaces'>;

/** Numbers a profile's threads, processes and address spaces. The `add…` methods always add; the others find an equal one. */
export class TaskTable {
  readonly threads: Thread[] = [];
  readonly processes: Process[] = [];
  readonly addressSpaces: AddressSpace[] = [];
  private readonly indexes = new Map<string, number>();
  private readonly newestOfPid = new Map<number | null, number>();

  addProcess(process: Process): number {
    this.newestOfPid.set(process.pid, this.processes.length);
    return this.processes.push(process) - 1;
  }

  addThread(thread: Thread): number {
    return this.threads.push(thread) - 1;
  }

  addSpace(process: number, mappings: Mapping[] | null): number {
    return this.addressSpaces.push({ process, mappings }) - 1;
  }

  process(pid: number | null, name = '', container?: string): number {
    const process: Process = container ? { pid, name, container: { id: container, name: container } } : { pid, name };
    return this.indexOf(`process ${pid} ${container} ${name}`, () => this.addProcess(process));
  }

  /** The newest process with this id, or a new nameless one. */
  processWithPid(pid: number): number {
    return this.newestOfPid.get(pid) ?? this.process(pid);
  }

  thread(process: number, tid: number | null, name = ''): number {
    return this.indexOf(`thread ${process} ${tid} ${name}`, () => this.addThread({ tid, name, process }));
  }

  /** The process's address space of which nothing is known. A maps file may fill it in later. */
  unknownSpace(process: number): number {
    return this.indexOf(`space ${process}`, () => this.addSpace(process, null));
  }

  /** An address space of the process with this one mapping. */
  spaceWith(process: number, mapping: Mapping): number {
    const key = `space ${process} ${Object.values(mapping).join(' ')}`;
    return this.indexOf(key, () => this.addSpace(process, [mapping]));
  }

  processOf(thread: number): number {
    return this.threads[thread].process;
  }

  rename(process: number, name: string): void {
    this.processes[process].name = name;
  }

  finish(): TaskTables {
    return { threads: this.threads, processes: this.processes, addressSpaces: this.addressSpaces };
  }

  private indexOf(key: string, add: () => number): number {
    let index = this.indexes.get(key);
    if (index === undefined) this.indexes.set(key, (index = add()));
    return index;
  }
}
