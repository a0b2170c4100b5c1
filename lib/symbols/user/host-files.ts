import type { Profile } from '@/lib/profile/profile';
import type { CodeObject } from '@/lib/profile/report';
import type { Evidence } from '../evidence';

/** What maps say of the traced host's own files, as against those of its containers. */
export class HostFiles {
  private readonly containerPids = new Set<number | null>();
  private rootDevices: Set<string> | undefined;
  private byPath: Map<string, Set<string>> | undefined;

  constructor(
    private readonly profile: Profile,
    private readonly evidence: Evidence,
  ) {
    for (const { pid, container } of profile.processes) if (container) this.containerPids.add(pid);
  }

  /** Whether the object is the file that the host has at its path. `process` is one that maps it. */
  isHostFile(object: CodeObject, process: number | undefined): 'yes' | 'no' | 'unknown' {
    const contained = process !== undefined && !!this.profile.processes[process].container;
    if (object.inode === undefined) return contained ? 'unknown' : 'yes';
    if (!contained && this.isOnRootDevice(object.device)) return 'yes';
    const outside = [...(this.identitiesOutsideContainers().get(object.path ?? '') ?? [])];
    const isThis = (identity: string): boolean => identity === `${object.device} ${object.inode}`;
    if (outside.length === 0) return contained ? 'unknown' : 'yes';
    // Several: some are in containers that nothing lists. Their overlays have no block device, so their major is 0.
    const narrowed = [
      outside.filter((identity) => this.isOnRootDevice(identity.split(' ')[0])),
      outside.filter((identity) => !/^0+:/.test(identity)),
      outside,
    ].find((identities) => identities.length > 0)!;
    return !narrowed.some(isThis) ? 'no' : narrowed.length === 1 ? 'yes' : 'unknown';
  }

  /** Process 1 runs from the host's own root. A device without a major can be many file systems, and says less. */
  private isOnRootDevice(device: string | undefined): boolean {
    this.rootDevices ??= new Set(
      this.evidence
        .all('maps')
        .flatMap(({ content }) => content.codeOf(1) ?? [])
        .flatMap((mapping) => (mapping.device && !/^0+:/.test(mapping.device) ? [mapping.device] : [])),
    );
    return this.rootDevices.has(device ?? '');
  }

  private identitiesOutsideContainers(): Map<string, Set<string>> {
    if (this.byPath) return this.byPath;
    const byPath = (this.byPath = new Map<string, Set<string>>());
    const { processes, addressSpaces } = this.profile;
    const lists = addressSpaces
      .filter(({ process, basis }) => !basis && !processes[process].container)
      .map(({ mappings }) => mappings);
    for (const { content } of this.evidence.all('maps')) {
      for (const pid of content.pids) if (!this.containerPids.has(pid)) lists.push(content.codeOf(pid)!);
    }
    for (const mappings of lists) {
      for (const { executable, deleted, path, device, inode } of mappings ?? []) {
        if (!executable || deleted || inode === undefined) continue;
        byPath.set(path, (byPath.get(path) ?? new Set<string>()).add(`${device} ${inode}`));
      }
    }
    return byPath;
  }
}
