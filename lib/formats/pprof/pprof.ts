import type { Member } from '@/lib/archive/member';
import { InputError } from '@/lib/base/errors';
import { formatBytes, plural } from '@/lib/base/format';
import { limit, limitExceeded } from '@/lib/base/limits';
import { createProfile } from '@/lib/profile/create';
import { NONE, type Profile, type Recording } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { stateUnknownWarning } from '../common/named-stacks';
import { stateOfSample } from '../common/perf-conventions';
import { TaskTable } from '../common/task-table';
import { singleMemberImporter } from '../importer';
import { contextOf, type SampleContext } from './labels';
import { Locations } from './locations';
import { looksLikePprof, readMessage, readSample, type PprofMessage, type PprofSample } from './message';
import { countOf, sampleTypesOf } from './sample-types';

export const pprofImporter = singleMemberImporter({
  description: 'pprof profiles',
  accepts: (member) => looksLikePprof(member.head),
  read: readPprof,
});

/** Protocol buffers' own limit. */
const LARGEST_BYTES = 2 ** 31 - 1;
/** Each is a table of all samples. */
const MOST_SAMPLE_TYPES = 64;
const OWN_COMMENT = 'tickscope';

async function readPprof(member: Member): Promise<Profile> {
  const { path } = member;
  const source = await member.seekable();
  if (source.size > LARGEST_BYTES)
    throw new InputError(`${path}: a pprof profile cannot pass ${formatBytes(LARGEST_BYTES)}.`);
  const bytes = source.read(0, source.size);
  const message = readMessage(bytes);
  const { sampleTypes, sampleExtents, strings } = message;
  if (sampleTypes.length === 0 || sampleTypes.length > MOST_SAMPLE_TYPES || strings.length === 0) {
    throw new InputError(`${path}: this pprof profile is cut short or damaged: its sample types cannot be read.`);
  }

  const comments = message.comments.map((index) => strings[index] ?? '');
  const reader = new PprofSamples(message, comments.includes(OWN_COMMENT), path);
  for (let at = 0; at < sampleExtents.length; at += 2) {
    reader.add(readSample(bytes.subarray(sampleExtents[at], sampleExtents[at + 1])));
  }
  const comment = comments.filter((text) => text !== OWN_COMMENT).join('\n') || undefined;
  return createProfile({
    format: 'pprof',
    name: member.name,
    recording: { ...recordingOf(message), comment },
    ...reader.finish(),
  });
}

function recordingOf({ durationNs, timeNs, period, periodType, strings }: PprofMessage): Recording {
  return {
    durationNs: durationNs > 0 ? durationNs : null,
    startedAtMs: timeNs > 0 ? Math.round(timeNs / 1e6) : undefined,
    frequencyHz: period > 1 && strings[periodType.unit] === 'nanoseconds' ? 1e9 / period : undefined,
  };
}

class PprofSamples {
  private readonly tasks = new TaskTable();
  private readonly locations: Locations;
  private readonly types;
  private readonly contexts = new Map<string, SampleContext>();
  private readonly deepest = limit('stackDepth');
  private sawKernel = false;
  private allHaveState = true;
  private allHaveCpu = true;
  private damaged = 0;
  private negative = 0;

  constructor(
    private readonly message: PprofMessage,
    isOwnExport: boolean,
    private readonly file: string,
  ) {
    this.locations = new Locations(message, this.tasks, isOwnExport);
    this.types = sampleTypesOf(message, isOwnExport).map((type) => ({
      ...type,
      rows: new SampleBuilder({ cpu: true, count: true, weight: type.weightUnit !== null }),
    }));
  }

  add(sample: PprofSample | null): void {
    const isWhole =
      sample?.values.length === this.message.sampleTypes.length &&
      sample.locations.every((id) => this.message.locations.has(id));
    if (!isWhole) {
      this.damaged++;
      return;
    }
    const context = this.contextOf(sample);
    const process = this.tasks.processOf(context.thread);
    let stack = NONE;
    let depth = 0;
    let leafInKernel = false;
    for (let index = sample.locations.length - 1; index >= 0; index--) {
      const { frames, inKernel } = this.locations.framesOf(sample.locations[index], process, index > 0);
      if ((depth += frames.length) > this.deepest) throw limitExceeded('stackDepth', this.file);
      for (const frame of frames) stack = this.locations.builder.stack(stack, frame);
      this.sawKernel ||= inKernel;
      leafInKernel = inKernel;
    }
    this.allHaveState &&= context.state !== null;
    this.allHaveCpu &&= context.cpu !== null;
    const state = context.state ?? stateOfSample(leafInKernel, context.tid);
    if (sample.values.some((value) => value < 0)) this.negative++;
    for (const type of this.types) {
      const weight = sample.values[type.value];
      const count = countOf(type, sample.values);
      if (weight < 0 || count < 0 || (weight === 0 && (count === 0 || type.count === null))) continue;
      type.rows.add(state, stack, context.thread, 0, context.cpu ?? 0, weight, count);
    }
  }

  finish(): Partial<Profile> {
    const { file } = this;
    const stateRule = this.allHaveState ? 'recorded' : this.sawKernel ? 'from-stack' : 'unknown';
    const warnings: string[] = [];
    if (this.message.isDamaged) warnings.push(`${file} is cut short or damaged. The report holds what could be read.`);
    if (this.damaged > 0) warnings.push(`${file}: ${plural(this.damaged, 'damaged sample')} left out.`);
    if (this.negative > 0) {
      warnings.push(
        `${file}: the negative values of ${plural(this.negative, 'sample')} are left out. To see a difference, compare two reports.`,
      );
    }
    if (stateRule === 'unknown') warnings.push(stateUnknownWarning(file));
    const events = this.types.map(({ name, weightUnit, rows }) => {
      const samples = rows.finish();
      return { name, weightUnit, samples: this.allHaveCpu && samples.length > 0 ? samples : { ...samples, cpu: null } };
    });
    return {
      warnings,
      events,
      stateRule,
      kernel: this.locations.kernelLayout(),
      ...this.locations.builder.finish(),
      ...this.tasks.finish(),
    };
  }

  private contextOf(sample: PprofSample): SampleContext {
    const key = sample.labels.map(({ key, text, amount }) => `${key} ${text} ${amount}`).join();
    let context = this.contexts.get(key);
    if (!context) this.contexts.set(key, (context = contextOf(sample, this.message.strings, this.tasks)));
    return context;
  }
}
