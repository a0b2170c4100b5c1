import type { Profile } from './profile';
import { SampleBuilder } from './sample-builder';
import { StackBuilder } from './stack-builder';

/** A profile with the given parts, and nothing in the rest. */
export function createProfile(parts: Pick<Profile, 'format' | 'name'> & Partial<Profile>): Profile {
  return {
    host: {},
    recording: { durationNs: null },
    warnings: [],
    events: [{ name: 'samples', weightUnit: null, samples: new SampleBuilder({}).finish() }],
    collector: null,
    stateRule: 'recorded',
    ...new StackBuilder().finish(),
    threads: [],
    processes: [],
    addressSpaces: [],
    kernel: { modules: [] },
    tables: {},
    resources: [],
    devices: [],
    savedStacks: null,
    gpu: null,
    debugger: null,
    ...parts,
  };
}
