import { constants } from 'node:buffer';
import type { Member } from '@/lib/archive/member';
import { asBuffer } from '@/lib/base/byte-source';
import { InputError, messageOf } from '@/lib/base/errors';
import { formatBytes, plural } from '@/lib/base/format';
import { UnreadLines } from '@/lib/base/lines';
import { createProfile } from '@/lib/profile/create';
import type { Profile } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { NamedStacks, type NamedFrame } from '../common/named-stacks';
import { singleMemberImporter } from '../importer';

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
const JSON_START = /^[ \t]*\{\s*"/m;

type Fields = Record<string, unknown>;

function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? (value as Fields) : {};
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function isAmount(value: unknown): value is number {
  return typeof value === 'number' && value >= 0 && Number.isFinite(value);
}

function isSpeedscope({ head, isText }: Member): boolean {
  if (!isText) return false;
  const hallmark = /speedscope\.app\\?\/file-format-schema|"shared"\s*:\s*\{\s*"frames"|"type"\s*:\s*"sampled"/;
  return JSON_START.test(head.toString('latin1', 0, 4096)) && hallmark.test(head.toString('latin1', 0, 65_536));
}

/** The JSON, without any lines of a terminal that were saved around it. */
async function readJson(member: Member, unread: UnreadLines): Promise<Fields> {
  const source = await member.seekable();
  if (source.size > constants.MAX_STRING_LENGTH) {
    throw new InputError(
      `${member.path}: speedscope JSON can be read up to ${formatBytes(constants.MAX_STRING_LENGTH)}. Export folded stacks instead.`,
    );
  }
  const text = asBuffer(source.read(0, source.size)).toString();
  const [start, end] = [text.search(JSON_START), text.lastIndexOf('}') + 1];
  const countUnread = (noise: string, firstLine: () => number): void =>
    noise.split('\n').forEach((line, index) => line.trim() && unread.add(line, firstLine() + index));
  try {
    const json: unknown = JSON.parse(text.slice(start, end));
    let lastLine: number | undefined;
    countUnread(text.slice(0, start), () => 1);
    countUnread(text.slice(end), () => (lastLine ??= text.slice(0, end).split('\n').length));
    return fieldsOf(json);
  } catch (error) {
    throw new InputError(
      `${member.path}: this speedscope file is cut short or is not valid JSON (${messageOf(error)}).`,
    );
  }
}

function frameOf(value: unknown): NamedFrame {
  const { name, file, line } = fieldsOf(value);
  return {
    name: typeof name === 'string' ? name : '',
    file: typeof file === 'string' && file !== '' ? file : undefined,
    line: isAmount(line) ? Math.floor(line) : undefined,
  };
}

/** The format has no unit for cycles and the like, so Tickscope's own exports add one. */
function otherUnitOf({ unit, weightUnit }: Fields): string | null {
  if (unit === 'bytes') return unit;
  return typeof weightUnit === 'string' && /^[\w.-]+$/.test(weightUnit) ? weightUnit : null;
}

async function readSpeedscope(member: Member): Promise<Profile> {
  const { path } = member;
  const unread = new UnreadLines(path);
  const json = await readJson(member, unread);
  const frames = listOf(fieldsOf(json.shared).frames).map(frameOf);
  const profiles = listOf(json.profiles).map(fieldsOf);
  const sampled = profiles.filter((profile) => profile.type === 'sampled');
  if (sampled.length === 0) {
    throw new InputError(`${path}: this speedscope file has no sampled profile. Evented profiles are not read.`);
  }

  const stacks = new NamedStacks(path);
  /** An event for each kind of weight. Without a unit, weights are counts of samples. */
  const tables = new Map<string | null, SampleBuilder>();
  let damaged = 0;
  for (const profile of sampled) {
    const scale = NANOSECONDS_IN.get(String(profile.unit));
    const unit = scale ? 'nanoseconds' : otherUnitOf(profile);
    const table = tables.get(unit) ?? new SampleBuilder({ count: true, weight: unit !== null });
    tables.set(unit, table);
    const threadName = typeof profile.name === 'string' ? profile.name : '';
    const weights = listOf(profile.weights);
    // Tickscope's own exports say how many samples each weight stands for.
    const counts = listOf(profile.counts);
    listOf(profile.samples).forEach((sample, row) => {
      const stackFrames = listOf(sample).map((index) => (typeof index === 'number' ? frames[index] : undefined));
      const weight = weights[row];
      const count = counts[row] ?? (unit === null ? weight : 1);
      if (!Array.isArray(sample) || !isAmount(weight) || !isAmount(count) || stackFrames.includes(undefined)) damaged++;
      else if (count > 0) {
        const { state, stack, thread } = stacks.add(stackFrames as NamedFrame[], threadName);
        table.add(state, stack, thread, 0, 0, weight * (scale ?? 1), count);
      }
    });
  }

  if (damaged > 0 && [...tables.values()].every((table) => table.length === 0)) {
    throw new InputError(
      `${path}: no sample of this speedscope file has both a list of frame numbers and a numeric weight.`,
    );
  }

  const parts = stacks.finish();
  parts.warnings.push(...unread.warnings());
  if (damaged > 0)
    parts.warnings.push(`${path}: ${plural(damaged, 'sample')} left out, for want of a frame or a weight.`);
  if (sampled.length < profiles.length) {
    parts.warnings.push(`${path}: ${plural(profiles.length - sampled.length, 'evented profile')} left out.`);
  }
  const events = [...tables].map(([weightUnit, table]) => ({
    name: weightUnit === 'nanoseconds' ? 'time' : (weightUnit ?? 'samples'),
    weightUnit,
    samples: table.finish(),
  }));
  return createProfile({ format: 'speedscope', name: member.name, events, ...parts });
}
