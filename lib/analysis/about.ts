import { NONE, type Profile, type SampledEvent, type SampleTable } from '@/lib/profile/profile';
import { warningsOf, type Report } from '@/lib/profile/report';
import { createCache } from './cache';
import { cpusOf } from './cpus';
import { parseFilter } from './filter';
import type { About, Capabilities, Unavailable } from './results';
import { eventOf, unitOf } from './selection';

export function aboutView(report: Report, query: URLSearchParams): About {
  return aboutOf(report, eventOf(report.profile, parseFilter(query)));
}

export function aboutOf(report: Report, event: SampledEvent): About {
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
    impliedSamples: impliedSamples(profile, event.samples),
  };
}

const capabilities = createCache<Capabilities>(4);

export function capabilitiesOf(report: Report, { name, samples }: SampledEvent): Capabilities {
  const { profile, names } = report;
  const any = samples.length > 0;
  return capabilities(report, name, () => ({
    samples: any,
    states: any && profile.stateRule !== 'unknown' && !profile.debugger,
    times: any && samples.timeNs !== null && (profile.recording.durationNs ?? 0) > 0,
    cpus: any && samples.cpu !== null,
    threads: profile.threads.some(({ tid, name, process }) => tid !== null || name || profile.processes[process].name),
    containers: profile.processes.some(({ container }) => container),
    scheduler: (profile.scheduler?.length ?? 0) > 0,
    inlined: names.inlinedCalls.length > 0,
    lines: names.frames.file.some((file) => file !== NONE),
    gpu: profile.gpu !== null,
    debugger: profile.debugger !== null,
  }));
}

const LACKS = {
  samples: 'This report has no samples.',
  times: 'This input does not say when its samples were taken.',
  cpus: 'This input does not say which CPU each sample was taken on.',
  threads: 'This input does not say which process or thread each sample belongs to.',
  containers: 'No process in this input is known to run in a container.',
  scheduler: 'This input has no switch and wakeup records. A LinuxKI trace has them.',
} satisfies Partial<Record<keyof Capabilities, string>>;

/** Why a view that needs these cannot be shown; null if it can. */
export function lacking(has: Capabilities, ...needs: (keyof typeof LACKS)[]): Unavailable | null {
  const missing = needs.find((need) => !has[need]);
  return missing ? { unavailable: LACKS[missing] } : null;
}

function sampleCount({ count, length }: SampleTable): number {
  return count ? count.reduce((sum, value) => sum + value, 0) : length;
}

/** How many samples a CPU that was never idle would give. */
export function samplesPerCpu({ recording: { durationNs, frequencyHz } }: Profile): number | null {
  return durationNs && frequencyHz ? (durationNs / 1e9) * frequencyHz : null;
}

function impliedSamples(profile: Profile, samples: SampleTable): number | null {
  const perCpu = samplesPerCpu(profile);
  // Without CPU numbers the recording followed some processes, and not the whole machine.
  if (!perCpu || !samples.cpu || samples.length === 0) return null;
  return Math.round(perCpu * Math.max(profile.host.cpuCount ?? 0, cpusOf(profile, samples).length));
}
