import type { ByteSource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import { formatPercent, plural } from '@/lib/base/format';
import { createProfile } from '@/lib/profile/create';
import { defaultEvent, NONE, type Profile, type Recording } from '@/lib/profile/profile';
import type { Capture, Importer, Reader } from '../importer';
import { linesIn, readHostFacts, type LinesOf } from '../linuxki/host-facts';
import { readProcessList } from '../linuxki/process-list';
import { unitOfEvent } from '../common/perf-conventions';
import { Field, type EventAttributes } from './attributes';
import { Clock } from './clock';
import { isPerfData, openPerfFile } from './header';
import { forEachRecord } from './records';
import { SampleReader } from './sample-reader';
import { SideRecords } from './side-records';

export const perfDataImporter: Importer = {
  description: 'perf.data',
  begin(): Reader {
    const captures: Capture[] = [];
    return {
      accepts: (member) => isPerfData(member.head),
      async read(member) {
        captures.push({
          profile: await readPerfData(await member.seekable(), member.path, member.name),
          path: member.path,
        });
      },
      finish(companionsOf) {
        for (const { profile, path } of captures) addCompanionFacts(profile, linesIn(companionsOf(path)));
        return captures;
      },
    };
  },
};

const YEAR_NS = 365 * 86_400e9;

/** runki and Tickscope's collector pack the same files beside a recording. */
function addCompanionFacts(profile: Profile, linesOf: LinesOf): void {
  profile.host = { ...readHostFacts(linesOf), ...profile.host };
  const listed = readProcessList(linesOf).processes;
  // The lists were taken afterwards, so they describe the last program that had each id.
  for (const process of new Map(profile.processes.map((known) => [known.pid, known])).values()) {
    const { commandLine, user, container } = listed.get(process.pid ?? NONE) ?? {};
    Object.assign(process, { commandLine, user, container });
  }
}

/** Two passes: first the history of processes and their mappings, then the samples against it. */
export async function readPerfData(source: ByteSource, path: string, name: string): Promise<Profile> {
  const file = openPerfFile(source, path);
  const clock = new Clock(file.events);
  const side = new SideRecords(file, clock);
  const sideDamage = await forEachRecord(file.records, (type, misc, body) => side.read(type, misc, body));
  if (file.events.sampling.length === 0) {
    throw new InputError(`${path}: this perf recording describes no sampled event. Record it again with perf record.`);
  }
  const reader = new SampleReader(file, clock, side);
  const sampleDamage = await forEachRecord(file.records, (type, misc, body) => reader.read(type, misc, body));

  const events = reader.events();
  const samples = events.reduce((sum, event) => sum + event.samples.length, 0);
  if (samples === 0 && file.features.isFolder) {
    throw new InputError(
      `${path}: perf record --threads spread this recording over several files. ` +
        'Join them with: perf inject -i perf.data -o joined.data',
    );
  }
  const [shown] = reader.joined[events.indexOf(defaultEvent({ events }))].parts;
  // From Linux 6.0, perf repeats the count of lost records as lost samples at the end.
  const lostRecords = Math.max(side.lostRecords, side.lostSamples);
  const recording: Recording = {
    durationNs: reader.lastTime >= reader.firstTime ? reader.lastTime - reader.firstTime : null,
    frequencyHz: frequencyOf(shown),
    records: side.count,
    lostRecords,
    command: file.features.command,
  };
  if (file.features.clock && recording.durationNs !== null) {
    const { wallNs, sampleNs } = file.features.clock;
    recording.startedAtMs = Math.round((wallNs + clock.baseNs + reader.firstTime - sampleNs) / 1e6);
  }
  const isTimed = clock.timed && recording.durationNs !== null;
  if (isTimed && shown.isMonotonic) recording.monotonicStartNs = clock.baseNs + reader.firstTime;
  side.describeFiles(isTimed ? reader.firstTime : null);
  return createProfile({
    format: 'perf-data',
    name,
    host: file.features.host,
    recording,
    warnings: [
      ...file.warnings,
      ...new Set([...sideDamage, ...sampleDamage]),
      ...recordingNotes(shown, side, samples, lostRecords).map((note) => `${path}: ${note}`),
      ...((recording.durationNs ?? 0) > YEAR_NS
        ? [`${path}: its samples span more than a year, so some of their times are damaged.`]
        : []),
      ...reader.userStacks.warnings(path),
    ],
    events,
    stateRule: 'from-stack',
    ...reader.chains.builder.finish(),
    ...reader.tasks.finish(),
    kernel: side.kernelLayout(),
    savedStacks: reader.userStacks.builder.finish(),
  });
}

function frequencyOf({ frequencyHz, period, name }: EventAttributes): number | undefined {
  if (period > 0) return unitOfEvent(name) === 'nanoseconds' ? 1e9 / period : undefined;
  return frequencyHz || undefined;
}

function recordingNotes(event: EventAttributes, side: SideRecords, samples: number, lost: number): string[] {
  const notes: string[] = [];
  if (samples === 0) notes.push('it holds no samples. Record for longer, or at a higher rate with -F.');
  else if (!(event.sampleType & Field.CALLCHAIN)) notes.push('it has no call chains. Record with -g to see callers.');
  if (lost > 0) {
    const share = formatPercent(lost, lost + samples);
    notes.push(`perf lost ${plural(lost, 'sample')} (${share}). Lower the rate with -F, or raise the buffer with -m.`);
  }
  if (side.throttled > 0) {
    notes.push(
      `the kernel paused sampling ${plural(side.throttled, 'time')}, as it cost too much. Lower the rate with -F.`,
    );
  }
  if (side.deferredCallchains > 0) {
    notes.push('kernel samples lack their user callers, which were deferred. Record without the defer option.');
  }
  if (event.excludesKernel) notes.push('only user code was sampled, so there is no SYS, INTR or IDLE time.');
  return notes;
}
