// The build ids in a recording's header are those of whatever perf found at each path when the recording ended.
// Only the mappings' devices, inodes and generations can show that some other file ran.
import type { Mapping } from '@/lib/profile/profile';
import type { TaskChange } from './process-history';

/** One file of the traced host. A later one may take its inode number, and then has another generation. */
interface MappedFile {
  device: string;
  inode: string;
  /** 0 until the kernel gives it: perf cannot, for what was mapped before the recording. */
  generation: number;
  firstMappedAt: number;
  programs: Set<Program>;
}

/** A process from one exec to the next. */
interface Program {
  /** It sees other files than the first programs of the recording do, as in a container. */
  isElsewhere: boolean;
  hasEnded: boolean;
}

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/'));
const isLibrary = (path: string): boolean => /\.so(\.\d+)*$/.test(path);
/** Each container has its own overlay, a device without a major, through which it sees the same files of an image. */
const diskOf = (device: string): string => (device.startsWith('00:') ? 'overlay' : device);

/** Which files were at each path during a recording. */
export class MappedFiles {
  private readonly byPath = new Map<string, MappedFile[]>();
  private readonly byMapping = new Map<Mapping, MappedFile>();
  private readonly deviceOfFolder = new Map<string, string>();

  /** `changes` are in order of time. */
  constructor(changes: TaskChange[], generations: Map<Mapping, number>) {
    const running = new Map<number, Program>();
    for (const change of changes) {
      const { pid } = change;
      if (change.kind === 'mmap') {
        if (!running.has(pid)) running.set(pid, { isElsewhere: false, hasEnded: false });
        this.add(change.mapping, generations.get(change.mapping) ?? 0, change.time, running.get(pid)!);
      } else if ((change.kind === 'exit' && change.tid === pid) || (change.kind === 'comm' && change.exec)) {
        const program = running.get(pid);
        if (program) program.hasEnded = true;
        running.delete(pid);
      }
    }
  }

  firstMappedAt(mapping: Mapping): number | undefined {
    return this.byMapping.get(mapping)?.firstMappedAt;
  }

  /** Whether the file at the mapping's path may have been another one when the recording ended. */
  isContested(mapping: Mapping): boolean {
    const file = this.byMapping.get(mapping);
    if (!file) return false;
    const isAnother = (other: MappedFile): boolean =>
      other !== file &&
      (other.inode !== file.inode || other.device === file.device || diskOf(other.device) !== diskOf(file.device));
    if (this.byPath.get(mapping.path)!.some(isAnother)) return true;
    // perf looks into a container only through a process that still runs, and otherwise takes the host's file.
    for (const { isElsewhere, hasEnded } of file.programs) if (!isElsewhere || !hasEnded) return false;
    return true;
  }

  private add(mapping: Mapping, generation: number, time: number, program: Program): void {
    const { path, device, inode } = mapping;
    if (device === undefined || inode === undefined || mapping.deleted) return;
    const files = this.byPath.get(path) ?? [];
    this.byPath.set(path, files);
    let file = files.find(
      (known) =>
        known.device === device &&
        known.inode === inode &&
        (known.generation === generation || known.generation === 0 || generation === 0),
    );
    if (!file) files.push((file = { device, inode, generation, firstMappedAt: time, programs: new Set() }));
    file.generation ||= generation;
    file.programs.add(program);
    this.byMapping.set(mapping, file);

    const folder = folderOf(path);
    if (!this.deviceOfFolder.has(folder)) this.deviceOfFolder.set(folder, device);
    if (this.deviceOfFolder.get(folder) !== device || (isLibrary(path) && file !== files[0]))
      program.isElsewhere = true;
  }
}
