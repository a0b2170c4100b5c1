import type { Member } from '@/lib/archive/member';
import { InputError } from '@/lib/base/errors';
import { plural } from '@/lib/base/format';
import { UnreadLines } from '@/lib/base/lines';
import { createProfile } from '@/lib/profile/create';
import type { Profile, SampledEvent } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { fieldsOf, isAmount, jsonHead, listOf, readJson, type Fields } from '../common/json';
import { TaskTable } from '../common/task-table';
import { singleMemberImporter } from '../importer';
import { readCallTree, type Place } from './call-tree';

export const cpuprofileImporter = singleMemberImporter({
  description: 'V8’s .cpuprofile',
  accepts: isCpuprofile,
  read: readCpuprofile,
});

const NS_IN_MICROSECOND = 1000;

interface Samples {
  event: SampledEvent;
  durationNs: number | null;
  damaged: number;
}

function isCpuprofile(member: Member): boolean {
  const head = jsonHead(member);
  // Traces and heap profiles have such nodes too.
  if (/"(traceEvents|selfSize)"/.test(head)) return false;
  return (/"nodes"\s*:\s*\[/.test(head) && head.includes('"callFrame"')) || /"timeDeltas"\s*:\s*\[/.test(head);
}

/** Each sample weighs the time until the next. V8 can log them out of order, with a negative step between. */
function timedSamples(json: Fields, places: Map<unknown, Place>, thread: number): Samples {
  const [ids, steps] = [listOf(json.samples), listOf(json.timeDeltas)];
  const taken: { place: Place | undefined; timeNs: number }[] = [];
  let timeNs = 0;
  for (const [row, id] of ids.entries()) {
    const step = steps[row];
    if (typeof step !== 'number' || !Number.isFinite(step)) continue;
    timeNs += step * NS_IN_MICROSECOND;
    taken.push({ place: places.get(id), timeNs: Math.max(0, timeNs) });
  }
  taken.sort((a, b) => a.timeNs - b.timeNs);
  const { startTime, endTime } = json;
  const statedNs = isAmount(startTime) && isAmount(endTime) ? (endTime - startTime) * NS_IN_MICROSECOND : 0;
  const durationNs = Math.max(statedNs, taken.at(-1)?.timeNs ?? 0);

  const rows = new SampleBuilder({ time: true, weight: true });
  taken.forEach(({ place, timeNs }, row) => {
    const untilNs = taken[row + 1]?.timeNs ?? durationNs;
    if (place) rows.add(place.state, place.stack, thread, timeNs, 0, untilNs - timeNs);
  });
  const event = { name: 'time', weightUnit: 'nanoseconds', samples: rows.finish() };
  return { event, durationNs, damaged: ids.length - event.samples.length };
}

/** For a profile without the list of samples, or without their times. */
function countedSamples(json: Fields, places: Map<unknown, Place>, thread: number): Samples {
  const rows = new SampleBuilder({ count: true });
  const ids = listOf(json.samples);
  const listed = ids.flatMap((id) => places.get(id) ?? []);
  for (const { state, stack } of listed) rows.add(state, stack, thread);
  for (const { state, stack, hits } of ids.length > 0 ? [] : places.values()) {
    if (hits > 0) rows.add(state, stack, thread, 0, 0, 0, hits);
  }
  const event = { name: 'samples', weightUnit: null, samples: rows.finish() };
  return { event, durationNs: null, damaged: ids.length - listed.length };
}

async function readCpuprofile(member: Member): Promise<Profile> {
  const { path } = member;
  const unread = new UnreadLines(path);
  const whole = await readJson(member, 'V8 profile', unread);
  // The inspector answers Profiler.stop with the profile in a field.
  const json = whole.nodes ? whole : fieldsOf(whole.profile ?? fieldsOf(whole.result).profile);
  const stacks = new StackBuilder();
  const places = readCallTree(listOf(json.nodes).map(fieldsOf), stacks, path);
  if (places.size === 0) throw new InputError(`${path}: this V8 profile has no call tree in its "nodes".`);

  const tasks = new TaskTable();
  const thread = tasks.thread(tasks.process(null), null);
  const hasTimes = listOf(json.timeDeltas).length > 0;
  const { event, durationNs, damaged } = (hasTimes ? timedSamples : countedSamples)(json, places, thread);
  if (damaged > 0 && event.samples.length === 0) {
    throw new InputError(`${path}: no sample of this V8 profile has both a node of its call tree and a time.`);
  }
  const warnings = [
    `${path}: V8 samples by the clock and sees no kernel code, so all but its idle time counts as USER, even in a call that blocks.`,
    ...unread.warnings(),
  ];
  if (damaged > 0) warnings.push(`${path}: ${plural(damaged, 'sample')} left out, for want of a node or a time.`);
  return createProfile({
    format: 'cpuprofile',
    name: member.name,
    recording: { durationNs },
    warnings,
    events: [event],
    ...stacks.finish(),
    ...tasks.finish(),
  });
}
