import type { Member } from '@/lib/archive/member';
import { InputError } from '@/lib/base/errors';
import { plural } from '@/lib/base/format';
import { lineBlocks } from '@/lib/base/lines';
import { createProfile } from '@/lib/profile/create';
import { bareEventName, isTracepointName } from '@/lib/profile/event-names';
import { defaultEvent, type Profile } from '@/lib/profile/profile';
import { headLines, opensWith } from '../common/head';
import { stateUnknownWarning } from '../common/named-stacks';
import { textImporter } from '../importer';
import { NO_CPU_SAMPLES, noSamples } from '../tracepoints/perf-choices';
import { findLayout, type Layout } from './layout';
import { ScriptParser } from './parser';

export const perfScriptImporter = textImporter({
  description: 'the text of perf script',
  accepts: (member) => layoutOf(member) !== null,
  read: readPerfScript,
});

const USUAL_LAYOUT: Layout = { heading: 'timed', hasEvents: false, hasObjects: false, hasVirtualAddresses: false };

/** perf's header, a time and its colon, an address in its sixteen columns, or an object in brackets. */
const FIRST_SIGN =
  /^# captured on|\d[.,]\d{3,9}:(\s|$)|\s[ 0-9a-f]{11}[0-9a-f]{5}( |$)|^\t *[0-9a-f]+( |$)| \([/[][^(]*\)$/;

function layoutOf(member: Member): Layout | null {
  if (!opensWith(member, FIRST_SIGN)) return null;
  const lines = headLines(member);
  // On a machine with hundreds of CPUs, `--header -I` fills the whole head with comments.
  const isAllHeader =
    lines.some((line) => line.startsWith('# captured on')) && lines.slice(-20).every((line) => /^(#|$)/.test(line));
  return findLayout(lines) ?? (isAllHeader ? USUAL_LAYOUT : null);
}

async function readPerfScript(member: Member): Promise<Profile> {
  const { path } = member;
  const parser = new ScriptParser(path, layoutOf(member)!);
  for await (const block of lineBlocks(member.chunks(), path)) parser.read(block);
  parser.endSample();

  const { samples, trace } = parser;
  const fact = (key: string): string | undefined =>
    parser.comments.find((line) => line.startsWith(`# ${key} : `))?.slice(key.length + 5);
  const host = {
    hostname: fact('hostname'),
    kernelRelease: fact('os release'),
    architecture: fact('arch'),
    cpuModel: fact('cpudesc'),
    cpuCount: Number(fact('nrcpus online')) || undefined,
  };
  const traced = trace.finish(samples.span, host, fact('cmdline'));
  const { fromNs, toNs } = traced.span;
  const parts = samples.finish(fromNs, (event) => trace.replaces(event));
  const warnings = parser.unread.warnings();
  if (parts.events.length === 0 && trace.isEmpty)
    throw new InputError(warnings[0] ?? `${path}: this output of perf script holds no samples.`);
  if (!trace.isEmpty && parts.events.every(({ name }) => isTracepointName(name)))
    warnings.push(`${path}: ${NO_CPU_SAMPLES}`);
  if (parts.events.length === 0) parts.events.push(noSamples());
  else if (parts.stateRule === 'unknown') warnings.push(stateUnknownWarning(path));
  const { lostRecords } = parser;
  if (lostRecords > 0)
    warnings.push(
      `${path}: perf lost ${plural(lostRecords, 'record')}. Lower the rate with -F, or raise the buffer with -m.`,
    );

  return createProfile({
    format: 'perf-script',
    name: member.name,
    host,
    recording: {
      durationNs: samples.hasTimes ? toNs - fromNs : null,
      frequencyHz: rateOf(defaultEvent(parts).name, parser.comments),
      lostRecords: lostRecords || undefined,
      command: fact('cmdline'),
      ...traced.recording,
    },
    warnings: [...warnings, ...traced.notes.map((note) => `${path}: ${note}`)],
    ...parts,
    ...traced.parts,
  });
}

/** From `--header`, which describes each event. Without the event field, the text is taken to be of the first. */
function rateOf(event: string, comments: string[]): number | undefined {
  if (isTracepointName(event)) return undefined;
  const described = comments.flatMap((line) => {
    const name = /^# event : name = (\S+?), /.exec(line)?.[1];
    return name ? [{ name: bareEventName(name), line }] : [];
  });
  const own = described.find(({ name }) => name === bareEventName(event)) ?? described.at(0);
  if (!own?.line.includes(' freq = 1')) return undefined;
  return Number(/sample_freq \} = (\d+)/.exec(own.line)?.[1]) || undefined;
}
