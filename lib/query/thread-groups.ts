import type { Process, Profile, Thread } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { NAMELESS, NO_CONTAINER } from './filter';
import type { Grouping } from './shape';

export interface ThreadGroups {
  ofThread: Int32Array;
  /** `thread` and `process` are of its first member. `title` has the id too. */
  groups: { key: string; name: string; title: string; thread: Thread; process: Process }[];
}

export function groupThreads({ profile }: Report, grouping: Grouping, byName: boolean): ThreadGroups {
  const groups: ThreadGroups['groups'] = [];
  const byKey = new Map<string, number>();
  const ofThread = Int32Array.from(profile.threads, (thread) => {
    const process = profile.processes[thread.process];
    const [id, name] = {
      // Nothing says that two processes without a name run the same command.
      command: [process.name ? null : process.pid, processName(process)] as const,
      process: [process.pid, processName(process)] as const,
      thread: [thread.tid, threadName(profile, thread)] as const,
      container: [process.container?.id ?? null, containerName(process) ?? NO_CONTAINER] as const,
    }[grouping];
    const key = `${grouping}|${byName ? '' : (id ?? '')}|${name}`;
    if (!byKey.has(key)) {
      const title = byName || typeof id !== 'number' ? name : `${name} (${id})`;
      byKey.set(key, groups.push({ key, name, title, thread, process }) - 1);
    }
    return byKey.get(key)!;
  });
  return { ofThread, groups };
}

export function processName({ name, pid }: Process): string {
  return name || (pid === 0 ? 'idle' : NAMELESS);
}

export function threadName(profile: Profile, thread: Thread): string {
  return thread.name || processName(profile.processes[thread.process]);
}

export function containerName({ container }: Process): string | null {
  return container ? container.name || container.id.slice(0, 12) : null;
}
