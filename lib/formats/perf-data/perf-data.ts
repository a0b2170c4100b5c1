import type { ByteSource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import { formatPercent, plural } from '@/lib/base/format';
import { createProfile } from '@/lib/profile/create';
import { defaultEvent, NONE, type Process, type Profile, type Recording } from '@/lib/profile/profile';
import type { Importer, Reader } from '../importer';
import { linesIn, readHostFacts, type LinesOf } from '../linuxki/host-facts';
import { readProcessList } from '../linuxki/process-list';
import { unitOfEvent } from '../common/perf-conventions';
import { NO_CPU_SAMPLES, noSamples } from '../tracepoints/perf-choices';
import { Field, type EventAttributes } from './attributes';
import { Clock } from './clock';
import { isPerfData, openPerfFile, type PerfFile } from './header';
import { forEachRecord } from './records';
import { SampleReader } from './sample-reader';
import { SideRecords } from './side-records';

export const perfDataImporter: Importer = {
  description: 'perf.data',
  begin(): Reader {
    const recordings: ReadRecording[] = [];
    return {
      accepts: (member) => isPerfData(member.head),
      async read(member) {
        recordings.push(await readRecords(await member.seekable(), member.path, member.name));
      },
      finish: (companionsOf) =>
        recordings.map((each) => ({ profile: profileOf(each, linesIn(companionsOf(each.path))), path: each.path })),
    };
  },
};

/** Of a recording that comes alone. */
export async function readPerfData(source: ByteSource, path: string, name: string): Promise<Profile> {
  return profileOf(await readRecords(source, path, name), () => []);
}

const YEAR_NS = 365 * 86_400e9;

interface ReadRecording {
  path: string;
  name: string;
  file: PerfFile;
  clock: Clock;
  side: SideRecords;
  reader: SampleReader;
  damage: string[];
}

/** Two passes: first the history of processes and their mappings, then the samples against it. */
async function readRecords(source: ByteSource, path: string, name: string): Promise<ReadRecording> {
  const file = openPerfFile(source, path);
  const clock = new Clock(file.events);
  const side = new SideRecords(file, clock);
  const sideDamage = await forEachRecord(file.records, (type, misc, body) => side.read(type, misc, body));
  if (file.events.sampling.length === 0 && !side.hasSwitches) {
    throw new InputError(`${path}: this perf recording describes no sampled event. Record it again with perf record.`);
  }
  const reader = new SampleReader(file, clock, side);
  const sampleDamage = await forEachRecord(file.records, (type, misc, body) => reader.read(type, misc, body));
  if (reader.count === 0 && file.features.isFolder) {
    throw new InputError(
      `${path}: perf record --threads spread this recording over several files. ` +
        'Join them with: perf inject -i perf.data -o joined.data',
    );
  }
  return { path, name, file, clock, side, reader, damage: [...new Set([...sideDamage, ...sampleDamage])] };
}

/** runki and Tickscope's collector pack the same files beside a recording, and `linesOf` gives those. */
function profileOf({ path, name, file, clock, side, reader, damage }: ReadRecording, linesOf: LinesOf): Profile {
  const host = { ...readHostFacts(linesOf), ...file.features.host };
  const traced = reader.trace.finish(
    { fromNs: reader.firstTime, toNs: reader.lastTime },
    damage.length > 0,
    host,
    linesOf,
  );
  const { fromNs: firstNs, toNs: lastNs } = traced.span;
  const hasTimes = lastNs >= firstNs;
  const events = reader.events(hasTimes ? firstNs : 0);
  const shown = events.length > 0 ? reader.joined[events.indexOf(defaultEvent({ events }))].parts[0] : undefined;

  // From Linux 6.0, perf repeats the count of lost records as lost samples at the end.
  const lostRecords = Math.max(side.lostRecords, side.lostSamples);
  const recording: Recording = {
    durationNs: hasTimes ? lastNs - firstNs : null,
    commandNs: side.commandNs(),
    frequencyHz: shown && frequencyOf(shown),
    records: side.count,
    lostRecords,
    command: file.features.command,
    ...traced.recording,
  };
  if (file.features.clock && hasTimes) {
    const { wallNs, sampleNs } = file.features.clock;
    recording.startedAtMs = Math.round((wallNs + clock.baseNs + firstNs - sampleNs) / 1e6);
  }
  const isTimed = clock.timed && hasTimes;
  if (isTimed && (shown ?? file.events.all[0]).isMonotonic) recording.monotonicStartNs = clock.baseNs + firstNs;
  side.describeFiles(isTimed ? firstNs : null);
  const tasks = reader.tasks.finish();
  describeProcesses(tasks.processes, linesOf);
  const notes = [...sampleNotes(shown, reader), ...kernelNotes(side, reader, lostRecords), ...traced.notes];
  if (lastNs - firstNs > YEAR_NS) notes.push('its samples span more than a year, so some of their times are damaged.');
  return createProfile({
    format: 'perf-data',
    name,
    host,
    recording,
    warnings: [
      ...file.warnings,
      ...damage,
      ...notes.map((note) => `${path}: ${note}`),
      ...reader.userStacks.warnings(path),
    ],
    events: events.length > 0 ? events : [noSamples()],
    stateRule: 'from-stack',
    ...reader.chains.builder.finish(),
    ...tasks,
    ...traced.parts,
    kernel: side.kernelLayout(),
    savedStacks: reader.userStacks.builder.finish(),
  });
}

function describeProcesses(processes: Process[], linesOf: LinesOf): void {
  const listed = readProcessList(linesOf).processes;
  // The lists were taken afterwards, so they describe the last program that had each id.
  for (const process of new Map(processes.map((known) => [known.pid, known])).values()) {
    const { commandLine, user, container } = listed.get(process.pid ?? NONE) ?? {};
    Object.assign(process, { commandLine, user, container });
  }
}

function frequencyOf({ frequencyHz, period, name, tracepointId }: EventAttributes): number | undefined {
  if (tracepointId !== null) return undefined;
  if (period > 0) return unitOfEvent(name) === 'nanoseconds' ? 1e9 / period : undefined;
  return frequencyHz || undefined;
}

/** About the event that the report opens on. */
function sampleNotes(shown: EventAttributes | undefined, { count, trace, joined }: SampleReader): string[] {
  if (joined.every(({ parts }) => parts[0].tracepointId !== null) && (count > 0 || !trace.isEmpty))
    return [NO_CPU_SAMPLES];
  const notes: string[] = [];
  if (count === 0) notes.push('it holds no samples. Record for longer, or at a higher rate with -F.');
  else if (shown && !(shown.sampleType & Field.CALLCHAIN))
    notes.push('it has no call chains. Record with -g to see callers.');
  if (shown?.excludesKernel) notes.push('only user code was sampled, so there is no SYS, INTR or IDLE time.');
  return notes;
}

/** About what the kernel left out. */
function kernelNotes(side: SideRecords, { count, trace }: SampleReader, lost: number): string[] {
  const notes: string[] = [];
  if (lost > 0) {
    const share = formatPercent(lost, lost + count);
    notes.push(
      trace.isEmpty
        ? `perf lost ${plural(lost, 'sample')} (${share}). Lower the rate with -F, or raise the buffer with -m.`
        : `perf lost ${plural(lost, 'record')} (${share}). What was under way there is not counted. Raise the buffer with -m.`,
    );
  }
  if (side.throttled > 0) {
    notes.push(
      `the kernel paused sampling ${plural(side.throttled, 'time')}, as it cost too much. Lower the rate with -F.`,
    );
  }
  if (side.deferredCallchains > 0) {
    notes.push('kernel samples lack their user callers, which were deferred. Record without the defer option.');
  }
  return notes;
}
