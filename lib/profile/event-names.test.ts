import { expect, test } from 'vitest';
import { splitByCore } from './event-names';
import { defaultEvent, type SampleTable } from './profile';

test.each([
  ['cpu_atom/cycles/P', 'cycles:P'],
  ['cpu_core/cycles:ppp/', 'cycles:ppp'],
  ['cpu_lowpower/instructions/', 'instructions'],
  ['cpu_core/mem-loads,ldlat=30/P', 'mem-loads/ldlat=30/P'],
  ['armv8_cortex_a53/cycles/u', 'cycles:u'],
  ['apple_firestorm_pmu/cycles/', 'cycles'],
  ['cpu_core/event=0x3c,umask=1/', undefined],
  ['cpu_atom/r1a/', undefined],
  ['uncore_imc_0/clockticks/', undefined],
  ['cycles:P', undefined],
])('%s is, on every kind of core, %s', (name, shared) => {
  expect(splitByCore(name)?.event).toBe(shared);
});

test.each([
  [{ 'page-faults': 900, 'cpu-clock:u': 5 }, 'cpu-clock:u'],
  [{ 'sched:sched_switch': 900, 'cycles/period=1000/': 5 }, 'cycles/period=1000/'],
  [{ instructions: 900, 'cpu_core/cpu-cycles/P': 5 }, 'cpu_core/cpu-cycles/P'],
  [{ 'stalled-cycles-frontend': 900, 'task-clock': 5 }, 'task-clock'],
  [{ 'cycles:k': 2, 'cycles:u': 90 }, 'cycles:u'],
  [{ cycles: 9, 'cpu-clock': 9 }, 'cycles'],
  [{ cycles: 0, 'sched:sched_switch': 900, 'cache-misses:u': 1 }, 'cache-misses:u'],
  [{ 'branch-misses': 1, 'cache-misses': 70 }, 'cache-misses'],
  [{ cycles: 0, 'block:block_rq_issue': 3 }, 'block:block_rq_issue'],
])('a recording of %j opens on %s', (lengths, expected) => {
  const events = Object.entries(lengths).map(([name, length]) => ({
    name,
    weightUnit: null,
    samples: { length } as SampleTable,
  }));
  expect(defaultEvent({ events }).name).toBe(expected);
});
