import {
  State,
  type HostFacts,
  type Profile,
  type Recording,
  type SampledEvent,
  type SampleTable,
} from '@/lib/profile/profile';
import { warningsOf } from '@/lib/profile/report';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { samplesOf } from '@/lib/query/sample-index';
import { unitOf } from '@/lib/query/selection';
import { capabilitiesOf, type Capabilities } from '../capabilities';

/** What no filter changes, apart from `event`. */
export interface About {
  format: string;
  name: string;
  host: HostFacts;
  recording: Recording;
  warnings: string[];
  has: Capabilities;
  event: string;
  events: { name: string; samples: number; unit: string }[];
  /** Of the event, unfiltered. */
  heldSamples: number;
  /** What the duration, rate and number of CPUs imply; null where one is unknown, or only some threads were followed. */
  impliedSamples: number | null;
}

export function aboutOf(report: IndexedReport, event: SampledEvent): About {
  const { profile } = report;
  return {
    format: profile.format,
    name: profile.name,
    host: profile.host,
    recording: profile.recording,
    warnings: warningsOf(report),
    has: capabilitiesOf(report, event),
    event: event.name,
    events: profile.events.map((each) => ({ name: each.name, samples: sampleCount(each.samples), unit: unitOf(each) })),
    heldSamples: sampleCount(event.samples),
    impliedSamples: impliedSamples(report, event),
  };
}

function sampleCount({ count, length }: SampleTable): number {
  return count ? count.reduce((sum, value) => sum + value, 0) : length;
}

/** How many samples a CPU that was never idle would give. */
export function samplesPerCpu({ recording: { durationNs, sampledNs, frequencyHz } }: Profile): number | null {
  return durationNs && frequencyHz ? (Math.min(durationNs, sampledNs ?? Infinity) / 1e9) * frequencyHz : null;
}

function impliedSamples(report: IndexedReport, event: SampledEvent): number | null {
  const { profile } = report;
  const { samples } = event;
  const perCpu = samplesPerCpu(profile);
  const scope = scopeOf(profile, samples);
  if (!perCpu || !samples.cpu || samples.length === 0 || scope === 'threads') return null;
  if (scope === 'cpus') return Math.round(perCpu * new Set(samples.cpu).size);
  return Math.round(perCpu * Math.max(profile.host.cpuCount ?? 0, samplesOf(report, event).cpus.length));
}

/** What the recording followed. Threads give samples only while they run, which no figure foretells. */
export function scopeOf({ collector, recording }: Profile, samples: SampleTable): 'host' | 'cpus' | 'threads' {
  if (collector === 'linuxki') return recording.limitedTo ?? 'host';
  // perf can note the CPU of each sample also when it follows threads.
  const [options] = (recording.command ?? '').split(' -- ');
  const has = (letters: string, names: string): boolean =>
    new RegExp(` -[agsTdz]*[${letters}]| --(${names})( |=|$)`).test(options);
  if (has('ptuG', 'pid|tid|uid|cgroup')) return 'threads';
  if (has('C', 'cpu')) return 'cpus';
  return has('a', 'all-cpus') || samples.state.includes(State.IDLE) ? 'host' : 'threads';
}
