// A track is a thread, a CPU or a disk. (The runs of samples in lib/query/tracks are another thing.)
import { UsageError } from '@/lib/base/errors';
import { deviceLabel } from '@/lib/profile/resources';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { threadName } from '@/lib/query/thread-groups';
import { cpusOf } from './event-rows';

export interface Track {
  /** For addresses: a thread's id, `cpu3` or `disk0`. The second thread to have the id 70 is `70.2`. */
  id: string;
  kind: 'thread' | 'cpu' | 'disk';
  /** An index into the profile's threads or devices, or a CPU's number. */
  index: number;
  name: string;
}

interface AllTracks {
  /** By index into the profile's threads. */
  threads: Track[];
  cpus: Track[];
  disks: Track[];
  byId: Map<string, Track>;
}

function listTracks(report: IndexedReport): AllTracks {
  const { profile } = report;
  const uses = new Map<number | null, number>();
  const threads = profile.threads.map((thread, index): Track => {
    const use = (uses.get(thread.tid) ?? 0) + 1;
    uses.set(thread.tid, use);
    const id = thread.tid === null ? `thread${use}` : use === 1 ? `${thread.tid}` : `${thread.tid}.${use}`;
    return { id, kind: 'thread', index, name: threadName(profile, thread) };
  });
  const cpus = cpusOf(report).map((index): Track => ({ id: `cpu${index}`, kind: 'cpu', index, name: `CPU ${index}` }));
  const disks = profile.devices.map((device, index): Track => ({
    id: `disk${index}`,
    kind: 'disk',
    index,
    name: deviceLabel(device),
  }));
  return { threads, cpus, disks, byId: new Map([...threads, ...cpus, ...disks].map((track) => [track.id, track])) };
}

export function allTracks(report: IndexedReport): AllTracks {
  return report.remember(listTracks);
}

export function trackWithId(report: IndexedReport, id: string): Track {
  const track = allTracks(report).byId.get(id);
  if (track) return track;
  throw new UsageError(`This recording has no track "${id}". A track is a thread’s id, or such as cpu0 or disk0.`);
}
