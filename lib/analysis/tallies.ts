import type { Profile, SampleTable } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import type { Cells } from './cells';
import { cpusOf } from './cpus';
import { addByKey, addByTime, worthOf, type Buckets, type Worth } from './lane-sums';
import type { Lane } from './lanes';
import { namingKeysOf } from './leaves';
import { STATE_COUNT } from './state-sums';

/** One way to sum a table's rows. Two with the same `owner` and `name` are the same. */
export interface Tally {
  owner: object;
  name: string;
  size: number;
  add(sums: Float64Array, lanes: Lane[], worth: Worth): void;
}

export function sumLanes(tally: Tally, lanes: Lane[], worth: Worth, sums = new Float64Array(tally.size)): Float64Array {
  tally.add(sums, lanes, worth);
  return sums;
}

function eachLane(add: (sums: Float64Array, lane: Lane, worth: Worth) => void): Tally['add'] {
  return (sums, lanes, worth) => lanes.forEach((lane) => add(sums, lane, worth));
}

export function byState(samples: SampleTable): Tally {
  const add = eachLane((sums, lane, worth) => (sums[lane.state] += worthOf(lane, worth)));
  return { owner: samples, name: 'state', size: STATE_COUNT, add };
}

/** By CPU number and state. */
export function byCpu(profile: Profile, samples: SampleTable): Tally {
  const size = ((cpusOf(profile, samples).at(-1)?.cpu ?? 0) + 1) * STATE_COUNT;
  const add = eachLane((sums, lane, worth) => (sums[lane.cpu * STATE_COUNT + lane.state] += worthOf(lane, worth)));
  return { owner: samples, name: 'cpu', size, add };
}

/** All the buckets of one state, then those of the next. */
export function byTime(samples: SampleTable, buckets: Buckets): Tally {
  const { count } = buckets;
  const add = eachLane((sums, lane, worth) =>
    addByTime(sums, lane, worth, samples.timeNs!, buckets, lane.state * count),
  );
  return { owner: samples, name: JSON.stringify(buckets), size: count * STATE_COUNT, add };
}

/** By thread and state, in pairs: the rows whose leaf has no name, and those whose leaf has one. */
export function byNaming(report: Report, samples: SampleTable): Tally {
  return byKey(namingKeysOf(report, samples), report.profile.threads.length * STATE_COUNT * 2);
}

export function byCell({ ofRow, length }: Cells): Tally {
  return byKey(ofRow, length);
}

/** `keys` has an entry for each row, below `size`. */
export function byKey(keys: Int32Array, size: number): Tally {
  return { owner: keys, name: '', size, add: (sums, lanes, worth) => addByKey(sums, lanes, worth, keys) };
}
