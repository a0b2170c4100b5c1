import type { Member } from '@/lib/archive/member';
import { InputError } from '@/lib/base/errors';
import { plural } from '@/lib/base/format';
import { UnreadLines } from '@/lib/base/lines';
import { createProfile } from '@/lib/profile/create';
import type { Profile } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import type { NamedFrame } from '../common/foreign-frames';
import { fieldsOf, isAmount, jsonHead, listOf, readJson, type Fields } from '../common/json';
import { NamedStacks, type NamedStack } from '../common/named-stacks';
import { singleMemberImporter } from '../importer';
import { eventedStretches, sampledStretches, type Call } from './stretches';

export const speedscopeImporter = singleMemberImporter({
  description: 'speedscope JSON',
  accepts: isSpeedscope,
  read: readSpeedscope,
});

const NANOSECONDS_IN = new Map([
  ['nanoseconds', 1],
  ['microseconds', 1e3],
  ['milliseconds', 1e6],
  ['seconds', 1e9],
]);

function isSpeedscope(member: Member): boolean {
  const hallmark =
    /speedscope\.app\\?\/file-format-schema|"shared"\s*:\s*\{\s*"frames"|"type"\s*:\s*"(sampled|evented)"/;
  return hallmark.test(jsonHead(member));
}

function frameOf(value: unknown): NamedFrame {
  const { name, file, line } = fieldsOf(value);
  return {
    name: typeof name === 'string' ? name : '',
    file: typeof file === 'string' && file !== '' ? file : undefined,
    line: isAmount(line) ? Math.floor(line) : undefined,
  };
}

/** Null unless the sample is a list of frame numbers. */
function framesOf(sample: unknown, frames: NamedFrame[]): NamedFrame[] | null {
  const found = listOf(sample).map((index) => (typeof index === 'number' ? frames[index] : undefined));
  return Array.isArray(sample) && found.every((frame) => frame !== undefined) ? found : null;
}

/** The format has no unit for cycles and the like, so Tickscope's own exports add one. */
function otherUnitOf({ unit, weightUnit }: Fields): string | null {
  if (unit === 'bytes') return unit;
  return typeof weightUnit === 'string' && /^[\w.-]+$/.test(weightUnit) ? weightUnit : null;
}

async function readSpeedscope(member: Member): Promise<Profile> {
  const { path } = member;
  const unread = new UnreadLines(path);
  const json = await readJson(member, 'speedscope file', unread);
  const frames = listOf(fieldsOf(json.shared).frames).map(frameOf);
  const profiles = listOf(json.profiles).map(fieldsOf);
  const known = profiles.filter((profile) => profile.type === 'sampled' || profile.type === 'evented');
  if (known.length === 0) {
    throw new InputError(`${path}: this speedscope file has no sampled or evented profile.`);
  }

  const stacks = new NamedStacks(path);
  /** An event for each kind of weight. Without a unit, weights are counts of samples. */
  const tables = new Map<string | null, SampleBuilder>();
  let damaged = 0;
  for (const profile of known) {
    const scale = NANOSECONDS_IN.get(String(profile.unit));
    const unit = scale ? 'nanoseconds' : otherUnitOf(profile);
    const table = tables.get(unit) ?? new SampleBuilder({ count: true, weight: unit !== null });
    tables.set(unit, table);
    const threadName = typeof profile.name === 'string' ? profile.name : '';
    const stretches = profile.type === 'sampled' ? sampledStretches(profile) : eventedStretches(profile);
    const stackOfCall = new Map<Call | undefined, NamedStack>();
    for (const { stack: sample, weight, count = unit === null ? weight : 1, call } of stretches) {
      let named = stackOfCall.get(call);
      // A call that was named before needs no frames.
      const stackFrames = named ? [] : framesOf(sample, frames);
      if (!stackFrames || !isAmount(weight) || !isAmount(count)) damaged++;
      else if (count > 0) {
        named ??= stacks.add(stackFrames, threadName);
        if (call) stackOfCall.set(call, named);
        table.add(named.state, named.stack, named.thread, 0, 0, weight * (scale ?? 1), count);
      }
    }
  }

  if (damaged > 0 && [...tables.values()].every((table) => table.length === 0)) {
    throw new InputError(
      `${path}: no sample of this speedscope file has both a list of frame numbers and a numeric weight.`,
    );
  }

  const events = [...tables].map(([weightUnit, table]) => ({
    name: weightUnit === 'nanoseconds' ? 'time' : (weightUnit ?? 'samples'),
    weightUnit,
    samples: table.finish(),
  }));
  const parts = stacks.finish(events.map(({ samples }) => samples));
  parts.warnings.push(...unread.warnings());
  if (damaged > 0)
    parts.warnings.push(`${path}: ${plural(damaged, 'sample')} left out, for want of a frame or a weight.`);
  if (known.length < profiles.length) {
    parts.warnings.push(`${path}: ${plural(profiles.length - known.length, 'profile')} of an unknown type left out.`);
  }
  if (known.some(({ type }) => type === 'evented')) {
    parts.warnings.push(`${path} lists calls, not samples. Each stretch of time with one stack counts as a sample.`);
  }
  return createProfile({ format: 'speedscope', name: member.name, events, ...parts });
}
