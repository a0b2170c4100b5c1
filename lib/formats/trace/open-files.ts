import type { Resource } from '@/lib/profile/resources';

/** One process's part of `lsof`, which is taken after the trace. */
export interface OpenFiles {
  workingFolder?: string;
  byDescriptor: Map<number, Resource>;
}

/** COMMAND PID [TID TASKCMD] USER FD TYPE, and the rest. A lock adds a letter to the descriptor's mode. */
const ROW = /^\S+\s+(\d+)\s+(?:\S+\s+){1,3}?(cwd|\d+(?=[rwu -][A-Za-z]?\s))[rwu-]?[A-Za-z]?\s+(\w+)\s+(?!\s)(.*)$/;
/** DEVICE, SIZE/OFF and NODE come first, and any of them can be blank. */
const PATH = /^(?:[\d,xa-ft]+\s+){0,3}(\/.*?)(?: \(deleted\))?(?: \([^()\s]{1,255}:\/[^()]*\))?$/;
const CONNECTION = /\b(TCP|UDP) (\S{1,300}?)(?:->(\S{1,300}))?(?: \(\w+\))?\s*$/;

function resourceOf(type: string, rest: string): Resource | undefined {
  if (type === 'IPv4' || type === 'IPv6') {
    const [, protocol, local = null, remote = null] = CONNECTION.exec(rest) ?? [];
    return { kind: 'socket', protocol: protocol === 'TCP' ? 'tcp' : protocol === 'UDP' ? 'udp' : null, local, remote };
  }
  if (type === 'unix') {
    return {
      kind: 'socket',
      protocol: 'unix',
      local: /\s([/@].*?)(?: type=.*)?$/s.exec(rest)?.[1] ?? null,
      remote: null,
    };
  }
  if (type === 'sock') return { kind: 'socket', protocol: null, local: null, remote: null };
  if (type === 'netlink') return { kind: 'special', what: 'netlink' };
  if (type === 'a_inode') {
    const lastWord = rest.trim().split(/\s/).at(-1)!;
    return { kind: 'special', what: /[a-z_]+/.exec(lastWord)?.[0] ?? 'anonymous' };
  }
  if (type === 'unknown') return undefined;
  const path = PATH.exec(rest)?.[1];
  if (path) return { kind: 'file', path };
  return type === 'FIFO' ? { kind: 'special', what: 'pipe' } : undefined;
}

/** By process id. */
export function readOpenFiles(lsof: string[]): Map<number, OpenFiles> {
  const byPid = new Map<number, OpenFiles>();
  for (const line of lsof) {
    const [, pid, descriptor, type, rest] = ROW.exec(line.trimEnd()) ?? [];
    const resource = pid ? resourceOf(type, rest) : undefined;
    if (!resource) continue;
    const files: OpenFiles = byPid.get(Number(pid)) ?? { byDescriptor: new Map() };
    byPid.set(Number(pid), files);
    if (descriptor !== 'cwd') files.byDescriptor.set(Number(descriptor), resource);
    else if (resource.kind === 'file') files.workingFolder = resource.path;
  }
  return byPid;
}
