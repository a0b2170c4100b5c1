import { pipeline, Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import { PbfWriter } from 'pbf';
import { unitOf, type Selection } from '@/lib/analysis/selection';
import { containerName } from '@/lib/analysis/thread-groups';
import { baseName } from '@/lib/base/format';
import { frameToText } from '@/lib/profile/frame-text';
import { STATE_NAMES } from '@/lib/profile/profile';
import { CHUNK_SIZE } from './chunks';
import { markedName, printable } from './plain-text';
import { exportedStacks, textFrameOf, type ExportedStack, type FunctionLabel } from './stacks';

/** Field numbers of pprof's Profile message. */
const Field = {
  SAMPLE_TYPE: 1,
  SAMPLE: 2,
  MAPPING: 3,
  LOCATION: 4,
  FUNCTION: 5,
  STRING: 6,
  TIME: 9,
  DURATION: 10,
  COMMENT: 13,
  DEFAULT_SAMPLE_TYPE: 14,
} as const;

class ProfileWriter {
  pbf = new PbfWriter();
  readonly strings = new Map([['', 0]]);

  /** Hands over what has been written. The fields of a message may be cut apart anywhere between them. */
  take(): Uint8Array {
    const written = this.pbf.finish();
    this.pbf = new PbfWriter();
    return written;
  }

  string(text: string): number {
    return this.strings.get(text) ?? this.strings.set(text, this.strings.size).size - 1;
  }

  /** A message of numbers and strings by field number, followed by whatever `writeRest` writes. */
  message(field: number, values: Record<number, number | string>, writeRest?: () => void): void {
    const write = (): void => {
      for (const [number, value] of Object.entries(values)) {
        this.pbf.writeVarintField(Number(number), typeof value === 'string' ? this.string(value) : value);
      }
      writeRest?.();
    };
    this.pbf.writeMessage(field, write, null);
  }
}

export function pprofProfile(selection: Selection, query: URLSearchParams): Readable {
  // A failure destroys the stream that is returned, and so reaches its reader.
  return pipeline(Readable.from(profileParts(selection, query), { objectMode: false }), createGzip(), () => {});
}

/** A location for each function. Its `name` is for people, and its `system_name` carries all that Tickscope reads back. */
function* profileParts(selection: Selection, query: URLSearchParams): Iterable<Uint8Array> {
  const { event, samples } = selection;
  const { threads, recording } = selection.report.profile;
  const writer = new ProfileWriter();
  const types = [['samples', 'count']];
  if (samples.weight) types.push([event.name === 'samples' ? 'weight' : event.name, unitOf(event)]);
  for (const [type, unit] of types) writer.message(Field.SAMPLE_TYPE, { 1: type, 2: unit });

  const { functions, stacks } = exportedStacks(selection, query, Int32Array.from(threads.keys()));
  for (const stack of stacks) {
    writer.message(Field.SAMPLE, {}, () => writeSample(writer, selection, stack));
    if (writer.pbf.pos >= CHUNK_SIZE) yield writer.take();
  }

  const mappings = new Map<string, number>();
  for (const [index, func] of functions.entries()) {
    const id = index + 1;
    // pprof takes the first mapping for the program, and would make one up for a location that had none.
    const file = printable(func.object ?? `[${func.space}]`);
    if (!mappings.has(file)) {
      mappings.set(file, mappings.size + 1);
      writer.message(Field.MAPPING, { 1: mappings.size, 5: file, 7: 1 });
    }
    writer.message(Field.LOCATION, { 1: id, 2: mappings.get(file)! }, () => writer.message(4, { 1: id }));
    writer.message(Field.FUNCTION, { 1: id, 2: printable(nameOf(func)), 3: frameToText(textFrameOf(func)) });
  }

  const { pbf } = writer;
  if (recording.startedAtMs) pbf.writeVarintField(Field.TIME, Math.round(recording.startedAtMs * 1e6));
  if (recording.durationNs) pbf.writeVarintField(Field.DURATION, Math.round(recording.durationNs));
  pbf.writeVarintField(Field.COMMENT, writer.string('tickscope'));
  pbf.writeVarintField(Field.DEFAULT_SAMPLE_TYPE, writer.string(types.at(-1)![0]));
  for (const text of writer.strings.keys()) pbf.writeStringField(Field.STRING, text);
  yield writer.take();
}

function writeSample(writer: ProfileWriter, { report, samples }: Selection, stack: ExportedStack): void {
  const thread = report.profile.threads[stack.thread];
  const process = report.profile.processes[thread.process];
  writer.pbf.writePackedVarint(1, stack.calls.map((call) => call + 1).reverse());
  writer.pbf.writePackedVarint(2, (samples.weight ? [stack.count, stack.value] : [stack.count]).map(Math.round));
  const labels = {
    state: STATE_NAMES[stack.state],
    comm: process.name,
    thread: thread.name,
    container: containerName(process),
    pid: process.pid,
    tid: thread.tid,
  };
  for (const [key, value] of Object.entries(labels)) {
    if (value) writer.message(3, { 1: key, [typeof value === 'string' ? 2 : 3]: value });
  }
}

/** pprof merges functions by name, so each UNKNOWN says whose it is. */
function nameOf(func: FunctionLabel): string {
  return func.reason
    ? `${func.name} [${func.reason}] ${func.object ? baseName(func.object) : func.space}`
    : markedName(func);
}
