// Profilers' formats that are known but not read, and the way from each to one that is.
import { PbfReader } from 'pbf';
import type { Member } from '@/lib/archive/member';
import { jsonHead } from './common/json';

type Start = Pick<Member, 'head' | 'isText'>;

const OTLP =
  'an OpenTelemetry (OTLP) profile, which is not pprof and is not read. Have the profiler write pprof or folded stacks, as with: asprof -o collapsed';
const THROUGH_SPEEDSCOPE = 'open it in speedscope and export it from there';

/** Protocol buffers' keys for fields 1 and 2 where they hold messages. */
const [FIRST_MESSAGE, SECOND_MESSAGE] = [0x0a, 0x12];

/** Moves into the first message with this key, past others of fields 1 and 2. Returns its end, or -1. */
function enter(pbf: PbfReader, end: number, wanted: number): number {
  while (pbf.pos < Math.min(end, pbf.length)) {
    const key = pbf.readVarint();
    if (key !== FIRST_MESSAGE && key !== SECOND_MESSAGE) return -1;
    const fieldEnd = pbf.readVarint() + pbf.pos;
    if (fieldEnd > end) return -1;
    if (key === wanted) return fieldEnd;
    pbf.pos = fieldEnd;
  }
  return -1;
}

/** It nests resources, scopes and profiles in field 1, where pprof has only numbers. */
export function isOtlp(head: Uint8Array): boolean {
  const pbf = new PbfReader(head);
  try {
    return [FIRST_MESSAGE, SECOND_MESSAGE, SECOND_MESSAGE].reduce((end, key) => enter(pbf, end, key), Infinity) >= 0;
  } catch {
    return false;
  }
}

const startsWith = (magic: string) => (start: Start) => start.head.toString('latin1', 0, magic.length) === magic;
const jsonWith =
  (...patterns: RegExp[]) =>
  (start: Start): boolean =>
    patterns.every((pattern) => pattern.test(jsonHead(start)));

const UNREAD_FORMATS: [matches: (start: Start) => boolean, description: string][] = [
  [
    startsWith('FLR\0'),
    'a Java Flight Recorder (JFR) recording, which is not read. Convert it with async-profiler’s tool: jfrconv --cpu -o collapsed recording.jfr stacks.folded',
  ],
  [({ head }) => isOtlp(head), OTLP],
  [jsonWith(/"resource(Profiles|_profiles)"/), OTLP],
  [
    jsonWith(/"meta"\s*:/, /"(preprocessedProfileVersion|stackwalk|markerSchema|stackTable)"/),
    `a Firefox Profiler profile, which is not read. Upload the perf.data or perf script text that it was made from, or ${THROUGH_SPEEDSCOPE}`,
  ],
  [jsonWith(/"traceEvents"/), `a Chrome trace, which is not read. To convert it, ${THROUGH_SPEEDSCOPE}`],
  [jsonWith(/"callFrame"/, /"selfSize"/), `a V8 heap profile, which is not read. To convert it, ${THROUGH_SPEEDSCOPE}`],
];

/** Completes "The file is …". Null for any other file. */
export function describeUnreadFormat(start: Start): string | null {
  return UNREAD_FORMATS.find(([matches]) => matches(start))?.[1] ?? null;
}
