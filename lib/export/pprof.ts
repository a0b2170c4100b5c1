import { pipeline, Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import { emptyTableToken, Profile, StringTable, type ProfileInput, type SampleInput } from 'pprof-format';
import { baseName } from '@/lib/base/format';
import { frameToText } from '@/lib/profile/frame-text';
import { markedName } from '@/lib/profile/marks';
import { STATE_NAMES } from '@/lib/profile/profile';
import { unitOf, type Selection } from '@/lib/query/selection';
import { containerName } from '@/lib/query/thread-groups';
import { printable } from './plain-text';
import type { ExportQuery } from './query';
import { exportedStacks, textFrameOf, type ExportedStack, type FunctionLabel } from './stacks';

const SAMPLES_IN_A_PART = 5000;

/** Messages written one after another read as one, so a profile is written in parts, of which the last has the strings. */
function part(fields: ProfileInput): Uint8Array {
  return new Profile({ stringTable: new StringTable(emptyTableToken), ...fields }).encode();
}

export function pprofProfile(selection: Selection, query: ExportQuery): Readable {
  // A failure destroys the stream that is returned, and so reaches its reader.
  return pipeline(Readable.from(profileParts(selection, query), { objectMode: false }), createGzip(), () => {});
}

/** A location for each function. Its `name` is for people, and its `system_name` carries all that Tickscope reads back. */
function* profileParts(selection: Selection, query: ExportQuery): Iterable<Uint8Array> {
  const { event, samples } = selection;
  const { threads, recording } = selection.report.profile;
  const strings = new StringTable();
  const types = [['samples', 'count']];
  if (samples.weight) types.push([event.name === 'samples' ? 'weight' : event.name, unitOf(event)]);
  yield part({ sampleType: types.map(([type, unit]) => ({ type: strings.dedup(type), unit: strings.dedup(unit) })) });

  const { functions, stacks } = exportedStacks(selection, query, Int32Array.from(threads.keys()));
  const waiting: SampleInput[] = [];
  for (const stack of stacks) {
    waiting.push(sampleOf(selection, stack, strings));
    if (waiting.length === SAMPLES_IN_A_PART) yield part({ sample: waiting.splice(0) });
  }

  // pprof takes the first mapping for the program, and would make one up for a location that had none.
  const files = functions.map((func) => printable(func.object ?? `[${func.space}]`));
  const mappingIds = new Map([...new Set(files)].map((file, at) => [file, at + 1]));
  yield part({
    sample: waiting,
    mapping: [...mappingIds].map(([file, id]) => ({ id, filename: strings.dedup(file), hasFunctions: true })),
    location: files.map((file, at) => ({
      id: at + 1,
      mappingId: mappingIds.get(file),
      line: [{ functionId: at + 1 }],
    })),
    function: functions.map((func, at) => ({
      id: at + 1,
      name: strings.dedup(printable(nameOf(func))),
      systemName: strings.dedup(frameToText(textFrameOf(func))),
    })),
    timeNanos: Math.round((recording.startedAtMs ?? 0) * 1e6),
    durationNanos: Math.round(recording.durationNs ?? 0),
    comment: [strings.dedup('tickscope')],
    defaultSampleType: strings.dedup(types.at(-1)![0]),
    stringTable: strings,
  });
}

function sampleOf({ report, samples }: Selection, stack: ExportedStack, strings: StringTable): SampleInput {
  const thread = report.profile.threads[stack.thread];
  const process = report.profile.processes[thread.process];
  const labels = {
    state: STATE_NAMES[stack.state],
    comm: process.name,
    thread: thread.name,
    container: containerName(process),
    pid: process.pid,
    tid: thread.tid,
  };
  return {
    locationId: stack.calls.map((call) => call + 1).reverse(),
    value: (samples.weight ? [stack.count, stack.value] : [stack.count]).map(Math.round),
    label: Object.entries(labels).flatMap(([name, value]) => {
      if (!value) return [];
      const key = strings.dedup(name);
      return typeof value === 'string' ? { key, str: strings.dedup(value) } : { key, num: value };
    }),
  };
}

/** pprof merges functions by name, so each UNKNOWN says whose it is. */
function nameOf(func: FunctionLabel): string {
  return func.reason
    ? `${func.name} [${func.reason}] ${func.object ? baseName(func.object) : func.space}`
    : markedName(func.name, func);
}
