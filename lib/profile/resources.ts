// What system calls and block requests act on.

export interface OpenFile {
  kind: 'file';
  /** Relative where the trace does not tell the folder that it starts from. */
  path: string;
  /** What the call was given, where that was relative and `path` is not. */
  passedPath?: string;
}

export interface Socket {
  kind: 'socket';
  protocol: 'tcp' | 'udp' | 'unix' | null;
  /** Such as `127.0.0.1:7000`, `[::1]:80`, or a Unix socket's path. */
  local: string | null;
  remote: string | null;
}

/** A descriptor that has no path. */
export interface SpecialFile {
  kind: 'special';
  /** Such as `pipe`, `eventpoll` or `timerfd`. */
  what: string;
}

export const UNNAMED_REASONS = {
  unlisted: 'It was not opened by a call whose path the trace holds, and no list of open files shows it afterwards.',
  closed: 'It was opened before the trace and closed during it, so a later list of open files says nothing of it.',
  'lost-records': 'Records are missing, in which it may have been closed and opened again.',
};

export interface UnnamedDescriptor {
  kind: 'unnamed';
  descriptor: number;
  reason: keyof typeof UNNAMED_REASONS;
}

/** The word that a futex call is about. Its name, if it has one, is in the report's `names.locks`. */
export interface Lock {
  kind: 'lock';
  /** Index into `processes`. */
  process: number;
  /** Null where a share link hides addresses. */
  address: number | null;
}

export type Resource = OpenFile | Socket | SpecialFile | UnnamedDescriptor | Lock;

export interface Device {
  /** `major:minor`, in decimal. */
  number: string;
  /** The kernel's, such as `sda` or `dm-3`. */
  name: string | null;
  /** The device mapper's, such as `mpatha` or `vg0-data`. */
  mapperName?: string;
  /** The devices that it is stacked on: indexes into `devices`. Its requests repeat theirs. */
  members: number[];
}

export function deviceLabel({ number, name, mapperName }: Device): string {
  return mapperName ?? name ?? number;
}

/** In a few words. A lock's name comes from symbols: see `nameOfResource` in ./report. */
export function resourceLabel(resource: Resource): string {
  switch (resource.kind) {
    case 'file':
      return resource.path;
    case 'socket':
      return resource.remote ?? resource.local ?? `${resource.protocol ?? 'unnamed'} socket`;
    case 'special':
      return resource.what;
    case 'unnamed':
      return `descriptor ${resource.descriptor}`;
    case 'lock':
      return resource.address === null ? 'a lock' : `0x${resource.address.toString(16)}`;
  }
}
