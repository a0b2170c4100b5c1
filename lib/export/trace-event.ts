// The timeline as Trace Event JSON, which Perfetto and chrome://tracing open. docs/exports.md gives the layout.
import type { Readable } from 'node:stream';
import { UsageError } from '@/lib/base/errors';
import { markThreads } from '@/lib/query/filter-marks';
import type { Selection } from '@/lib/query/selection';
import type { Track } from '@/lib/views/tracks/track-ids';
import { filteredTracks, groupOf, whyNoTimeline } from '@/lib/views/tracks/track-list';
import { textStream } from './chunks';
import { terminalSafeJson } from './json-text';
import { TraceSlices, type TraceSlice } from './trace-slices';

/** The format knows only processes and threads. Other tracks get numbers from here on, which Linux gives to no task. */
const FIRST_MADE_UP_ID = 5_000_000;

interface Place {
  pid: number;
  tid: number;
}

/** Gives a task its own id, unless it has none or an earlier one had the same. */
class Ids {
  private readonly taken = new Set<string>();
  private next = FIRST_MADE_UP_ID;

  take(kind: keyof Place, own?: number | null): number {
    const id = own && own > 0 && !this.taken.has(`${kind}${own}`) ? own : this.next++;
    this.taken.add(`${kind}${id}`);
    return id;
  }
}

/** Times are in microseconds. */
function eventOfSlice({ name, category: cat, startNs, endNs, args }: TraceSlice, { pid, tid }: Place): object {
  const ts = startNs / 1000;
  return endNs > startNs
    ? { ph: 'X', name, cat, pid, tid, ts, dur: (endNs - startNs) / 1000, args }
    : { ph: 'i', s: 't', name, cat, pid, tid, ts, args };
}

function* traceEvents({ report, filter }: Selection, tracks: Track[]): Iterable<object> {
  const slices = new TraceSlices(report, filter);
  const ids = new Ids();
  const pidOfGroup = new Map<string, number>();
  const placeOfThread = new Map<number, Place>();
  for (const track of tracks) {
    const group = groupOf(report, track);
    if (!pidOfGroup.has(group.id)) {
      pidOfGroup.set(group.id, ids.take('pid', group.pid));
      yield { ph: 'M', name: 'process_name', pid: pidOfGroup.get(group.id), args: { name: group.name } };
    }
    for (const row of slices.rowsOf(track)) {
      const ownTid = track.kind === 'thread' ? report.profile.threads[track.index].tid : null;
      const place = { pid: pidOfGroup.get(group.id)!, tid: ids.take('tid', ownTid) };
      if (track.kind === 'thread') placeOfThread.set(track.index, place);
      yield { ph: 'M', name: 'thread_name', ...place, args: { name: row.name } };
      for (const slice of row.slices) yield eventOfSlice(slice, place);
    }
  }

  // An arrow's ends attach to slices, so they must follow those of the same moment.
  let id = 0;
  for (const [sleeper, place] of placeOfThread) {
    for (const { waker, timeNs } of slices.wakeupsOf(sleeper)) {
      if (!placeOfThread.has(waker)) continue;
      const flow = { name: 'wakeup', cat: 'wakeup', id: ++id, ts: timeNs / 1000 };
      yield { ph: 's', ...flow, ...placeOfThread.get(waker) };
      yield { ph: 'f', bp: 'e', ...flow, ...place };
    }
  }
}

export function traceEventFile(selection: Selection): Readable {
  const { report, filter } = selection;
  const why = whyNoTimeline(report, filter);
  if (why) throw new UsageError(`There is no timeline to write as trace-event. ${why.unavailable}`);
  // A CPU's track is of every thread that ran on it.
  const isOfSomeThreads = markThreads(report.profile, filter) !== null;
  const tracks = filteredTracks(report, filter).filter(({ kind }) => kind !== 'cpu' || !isOfSomeThreads);
  function* pieces(): Iterable<string> {
    let separator = '';
    yield '{"traceEvents":[';
    for (const event of traceEvents(selection, tracks)) {
      yield `${separator}\n${terminalSafeJson(event)}`;
      separator = ',';
    }
    yield '\n],"displayTimeUnit":"ns"}\n';
  }
  return textStream(pieces());
}
