import { EVENT_KINDS, type EventKindName } from '@/lib/profile/event-kinds';
import { isApartFromCpu } from '@/lib/profile/event-names';
import { NONE, type SampledEvent } from '@/lib/profile/profile';
import { IndexedReport } from '@/lib/query/indexed-report';

/** What a report holds, for views to depend on. Each kind of event is among them. */
export type Capabilities = Record<Need | 'states' | 'inlined' | 'lines', boolean>;
export type Need = keyof typeof WHEN_MISSING | EventKindName;

const WHEN_MISSING = {
  samples: 'This report has no samples.',
  times: 'This input does not say when its samples were taken, or has them all at one instant.',
  cpus: 'This input does not say which CPU each sample was taken on.',
  threads: 'This input does not say which process or thread each sample belongs to.',
  containers: 'No process in this input is known to run in a container.',
  gpu: 'This report is not of a GPU run.',
  debugger: 'This report is not of a debugger’s log.',
};

export function whenMissing(need: Need): string {
  return need in EVENT_KINDS
    ? EVENT_KINDS[need as EventKindName].whenMissing
    : WHEN_MISSING[need as keyof typeof WHEN_MISSING];
}

export function capabilitiesOf(report: IndexedReport, event: SampledEvent): Capabilities {
  return report.rememberFor(event, 'capabilities', () => {
    const { profile, names } = report;
    const { samples } = event;
    const any = samples.length > 0;
    const kinds = Object.keys(EVENT_KINDS) as EventKindName[];
    return {
      samples: any,
      states: any && profile.stateRule !== 'unknown' && !profile.debugger && !isApartFromCpu(event.name),
      times: any && samples.timeNs !== null && (profile.recording.durationNs ?? 0) > 0,
      cpus: any && samples.cpu !== null,
      threads: profile.threads.some(
        ({ tid, name, process }) => tid !== null || name || profile.processes[process].name,
      ),
      containers: profile.processes.some(({ container }) => container),
      inlined: names.inlinedCalls.length > 0,
      lines: names.frames.file.some((file) => file !== NONE),
      gpu: profile.gpu !== null,
      debugger: profile.debugger !== null,
      ...(Object.fromEntries(kinds.map((kind) => [kind, !!profile.tables[kind]])) as Record<EventKindName, boolean>),
    };
  });
}

/** A debugger's backtraces are stacks too, but they say nothing of where time went. */
export function isProfile(has: Capabilities): boolean {
  return has.samples && !has.debugger;
}
