import type { Readable } from 'node:stream';
import { formatAddress } from '@/lib/base/format';
import type { UnnamedCode } from '@/lib/profile/report';
import { counted, unitOf, type Selection } from '@/lib/query/selection';
import { sumOf } from '@/lib/query/state-sums';
import { byThread } from '@/lib/query/tallies';
import { threadName } from '@/lib/query/thread-groups';
import { functionRows, unknownLeaves, unnamedCodeRows } from '@/lib/views/cpu/functions';
import { findingsOf } from '@/lib/views/findings/findings';
import { aboutOf } from '@/lib/views/overview/about';
import { cpuRows } from '@/lib/views/overview/overview';
import { shownTimes } from '@/lib/views/waiting/thread-times';
import { timedThreads } from '@/lib/views/waiting/waiting';
import { textStream } from './chunks';
import { debuggerJson } from './debugger';
import { eventsJson } from './events-json';
import { gpuJson } from './gpu';
import { jsonLines } from './json-text';
import type { ExportQuery } from './query';

const SCHEMA_VERSION = 1;

/** The fields are listed in docs/exports.md. Scripts rely on them: add freely, but never rename or remove. */
export function jsonReport(selection: Selection, query: ExportQuery): Readable {
  const { report, event, samples } = selection;
  const about = aboutOf(report, event);
  const counts = counted(selection);
  const weighted = samples.weight !== null;
  const rows = functionRows(selection, { byState: true });
  const lines = jsonLines({
    schemaVersion: SCHEMA_VERSION,
    format: about.format,
    capture: about.name,
    host: about.host,
    durationSeconds: about.recording.durationNs === null ? null : about.recording.durationNs / 1e9,
    event: event.name,
    events: about.events,
    weightUnit: weighted ? unitOf(event) : undefined,
    samples: sumOf(counts.states),
    impliedSamples: about.impliedSamples,
    states: counts.states,
    stateWeights: weighted ? selection.states : undefined,
    cpus: cpuRows(counts).map(({ cpu, USER, SYS, INTR, IDLE }) => ({ cpu, USER, SYS, INTR, IDLE })),
    functions: rows.map((row) => ({
      state: row.state,
      space: row.space,
      object: row.object,
      name: row.name,
      self: row.selfSamples,
      total: row.totalSamples,
      selfWeight: weighted ? row.self : undefined,
      totalWeight: weighted ? row.total : undefined,
      unverified: row.unverified || undefined,
      doubt: row.doubt,
      otherNames: row.otherNames,
    })),
    unknown: unknownLeaves(selection).map(({ state, reason, object, samples, value, remedy }) => ({
      state,
      reason,
      object,
      samples,
      weight: weighted ? value : undefined,
      remedy: remedy.summary,
      commands: remedy.commands,
    })),
    unnamedCode: unnamedCodeOf(selection),
    threads: about.has.threads ? threadsOf(counts) : [],
    ...eventsJson(report, selection.filter),
    findings: findingsOf(report).map(({ id, severity, title, evidence, remedy }) => ({
      id,
      severity,
      title,
      evidence,
      remedy,
    })),
    warnings: about.warnings,
    gpu: gpuJson(report, query),
    debugger: debuggerJson(report, query),
  });
  return textStream(lines);
}

/** Over all states, the hottest first. */
function unnamedCodeOf(selection: Selection): object[] {
  const byKey = new Map<string, { object: string | null; self: number }>();
  for (const { key, object, code, selfSamples } of unnamedCodeRows(selection)) {
    if (selfSamples > 0)
      byKey.set(key, { object, ...boundsJson(code!), self: (byKey.get(key)?.self ?? 0) + selfSamples });
  }
  return [...byKey.values()].sort((a, b) => b.self - a.self);
}

export function boundsJson({ start, end, unverified }: UnnamedCode): { start: string; end: string; unverified?: true } {
  return { start: formatAddress(start), end: formatAddress(end), unverified: unverified || undefined };
}

/** Times are null for a thread that no scheduler record speaks of, and where missing records would make them false. */
function threadsOf(counts: Selection): object[] {
  const { profile } = counts.report;
  const samples = counts.sums(byThread);
  const times = new Map(timedThreads(counts.report, counts.filter).map((row) => [row.thread, shownTimes(row)]));
  const rounded = (seconds: number | null = null): number | null => seconds && Math.round(seconds * 1e6) / 1e6;
  return profile.threads
    .map((thread, index) => ({
      pid: profile.processes[thread.process].pid,
      tid: thread.tid,
      name: threadName(profile, thread),
      samples: samples[index],
      runSeconds: rounded(times.get(index)?.runSeconds),
      runQueueSeconds: rounded(times.get(index)?.runQueueSeconds),
      sleepSeconds: rounded(times.get(index)?.sleepSeconds),
      unknownSeconds: rounded(times.get(index)?.unknownSeconds),
    }))
    .filter((row) => row.samples > 0 || row.runSeconds !== null)
    .sort((a, b) => b.samples - a.samples);
}
