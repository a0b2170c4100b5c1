import { pipeline, Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import { emptyTableToken, Profile, StringTable, type ProfileInput, type SampleInput } from 'pprof-format';
import { baseName } from '@/lib/base/format';
import { markedName } from '@/lib/profile/marks';
import { NONE } from '@/lib/profile/profile';
import type { FlameLabel } from '@/lib/query/prune';
import { unitOf, type Selection } from '@/lib/query/selection';
import { containerName } from '@/lib/query/thread-groups';
import { exportedGraph } from './graphs';
import { printable } from './plain-text';
import type { ExportQuery } from './query';
import { exportedStacks, textOfLabel, type ExportedStack } from './stacks';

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
  const { threads, recording } = selection.report.profile;
  const strings = new StringTable();
  const types = valueTypes(selection, query);
  const { parts } = exportedGraph(selection, query);
  yield part({ sampleType: types.map(({ type, unit }) => ({ type: strings.dedup(type), unit: strings.dedup(unit) })) });

  const { labels, stacks } = exportedStacks(selection, query, Int32Array.from(threads.keys()));
  const waiting: SampleInput[] = [];
  for (const stack of stacks) {
    waiting.push({
      locationId: stack.calls.map((call) => call + 1).reverse(),
      value: types.map(({ of }) => Math.round(of(stack))),
      label: labelsOf(selection, stack.thread, parts[stack.state], strings),
    });
    if (waiting.length === SAMPLES_IN_A_PART) yield part({ sample: waiting.splice(0) });
  }

  // pprof takes the first mapping for the program, and would make one up for a location that had none.
  const files = labels.map((label) =>
    printable(label.kind === 'function' ? (label.object ?? `[${label.space}]`) : `[${label.kind}]`),
  );
  const mappingIds = new Map([...new Set(files)].map((file, at) => [file, at + 1]));
  yield part({
    sample: waiting,
    mapping: [...mappingIds].map(([file, id]) => ({ id, filename: strings.dedup(file), hasFunctions: true })),
    location: files.map((file, at) => ({
      id: at + 1,
      mappingId: mappingIds.get(file),
      line: [{ functionId: at + 1 }],
    })),
    function: labels.map((label, at) => ({
      id: at + 1,
      name: strings.dedup(printable(nameOf(label))),
      systemName: strings.dedup(textOfLabel(label)),
    })),
    timeNanos: Math.round((recording.startedAtMs ?? 0) * 1e6),
    durationNanos: Math.round(recording.durationNs ?? 0),
    comment: [strings.dedup('tickscope')],
    defaultSampleType: strings.dedup(types.at(-1)!.type),
    stringTable: strings,
  });
}

interface ValueType {
  type: string;
  unit: string;
  of(stack: ExportedStack): number;
}

function valueTypes({ event, samples }: Selection, { graph }: ExportQuery): ValueType[] {
  if (graph) return [{ type: graph, unit: 'nanoseconds', of: ({ value }) => value }];
  // The format has only whole numbers, and a count of 0.4 must not vanish.
  if (!samples.weight && samples.count?.some((count) => !Number.isInteger(count))) {
    return [{ type: 'weight', unit: 'millionths', of: ({ count }) => count * 1e6 }];
  }
  const counts: ValueType = { type: 'samples', unit: 'count', of: ({ count }) => count };
  if (!samples.weight) return [counts];
  return [
    counts,
    { type: event.name === 'samples' ? 'weight' : event.name, unit: unitOf(event), of: ({ value }) => value },
  ];
}

function labelsOf(
  { report: { profile } }: Selection,
  threadIndex: number,
  state: string,
  strings: StringTable,
): SampleInput['label'] {
  const thread = threadIndex === NONE ? null : profile.threads[threadIndex];
  const process = thread && profile.processes[thread.process];
  const labels = process
    ? {
        state,
        comm: process.name,
        thread: thread.name,
        container: containerName(process),
        pid: process.pid,
        tid: thread.tid,
      }
    : { waiting: state };
  return Object.entries(labels).flatMap(([name, value]) => {
    if (!value) return [];
    const key = strings.dedup(name);
    return typeof value === 'string' ? { key, str: strings.dedup(value) } : { key, num: value };
  });
}

/** pprof merges functions by name, so each UNKNOWN says whose it is. */
function nameOf(func: FlameLabel): string {
  if (func.kind !== 'function') return func.name;
  return func.reason
    ? `${func.name} [${func.reason}] ${func.object ? baseName(func.object) : func.space}`
    : markedName(func.name, func);
}
