import type { Sample } from 'pprof-format';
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
import { isOtlp } from '../unread-formats';
import { contextOf, type SampleContext } from './labels';
import { Locations } from './locations';
import { looksLikePprof, readMessage, readSample, signed, type PprofMessage } from './message';
import { countOf, sampleTypesOf } from './sample-types';

export const pprofImporter = singleMemberImporter({
  description: 'pprof profiles',
  accepts: (member) => looksLikePprof(member.head) && !isOtlp(member.head),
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
  const message = readMessage(source.read(0, source.size));
  const { fields, strings } = message;
  if (fields.sampleType.length === 0 || fields.sampleType.length > MOST_SAMPLE_TYPES || strings.length <= 1) {
    throw new InputError(`${path}: this pprof profile is cut short or damaged: its sample types cannot be read.`);
  }

  const comments = fields.comment.map((index) => strings[Number(index)] ?? '');
  const reader = new PprofSamples(message, comments.includes(OWN_COMMENT), path);
  for (const bytes of message.samples) reader.add(readSample(bytes));
  const comment = comments.filter((text) => text !== OWN_COMMENT).join('\n') || undefined;
  return createProfile({
    format: 'pprof',
    name: member.name,
    recording: { ...recordingOf(message), comment },
    ...reader.finish(),
  });
}

function recordingOf({ fields, strings }: PprofMessage): Recording {
  const [durationNs, timeNs, period] = [fields.durationNanos, fields.timeNanos, fields.period].map(signed);
  return {
    durationNs: durationNs > 0 ? durationNs : null,
    startedAtMs: timeNs > 0 ? Math.round(timeNs / 1e6) : undefined,
    frequencyHz: period > 1 && strings[Number(fields.periodType?.unit)] === 'nanoseconds' ? 1e9 / period : undefined,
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

  add(sample: Sample | null): void {
    const isWhole =
      sample?.value.length === this.message.fields.sampleType.length &&
      sample.locationId.every((id) => this.locations.has(id));
    if (!isWhole) {
      this.damaged++;
      return;
    }
    const context = this.contextOf(sample);
    const process = this.tasks.processOf(context.thread);
    let stack = NONE;
    let depth = 0;
    let leafInKernel = false;
    for (let index = sample.locationId.length - 1; index >= 0; index--) {
      const { frames, inKernel } = this.locations.framesOf(sample.locationId[index], process, index > 0);
      if ((depth += frames.length) > this.deepest) throw limitExceeded('stackDepth', this.file);
      for (const frame of frames) stack = this.locations.builder.stack(stack, frame);
      this.sawKernel ||= inKernel;
      leafInKernel = inKernel;
    }
    this.allHaveState &&= context.state !== null;
    this.allHaveCpu &&= context.cpu !== null;
    const state = context.state ?? stateOfSample(leafInKernel, context.tid);
    const values = sample.value.map(signed);
    if (values.some((value) => value < 0)) this.negative++;
    for (const type of this.types) {
      const weight = values[type.value];
      const count = countOf(type, values);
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
    const events = this.types.map(({ name, weightUnit, isPreferred, rows }) => {
      const samples = rows.finish();
      const hasCpus = this.allHaveCpu && samples.length > 0;
      return { name, weightUnit, isPreferred, samples: hasCpus ? samples : { ...samples, cpu: null } };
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

  private contextOf(sample: Sample): SampleContext {
    const key = sample.label.map(({ key, str, num }) => `${key} ${str} ${num}`).join();
    let context = this.contexts.get(key);
    if (!context) this.contexts.set(key, (context = contextOf(sample, this.message.strings, this.tasks)));
    return context;
  }
}
