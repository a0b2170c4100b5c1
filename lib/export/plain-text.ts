import { formatCount, formatDuration, formatRate, plural } from '@/lib/base/format';
import { isApartFromCpu } from '@/lib/profile/event-names';
import { STATE_NAMES } from '@/lib/profile/profile';
import type { Selection } from '@/lib/query/selection';
import type { About } from '@/lib/views/overview/about';
import { describeOtherEvents } from '@/lib/views/overview/describe';

/** Spells out the characters with which a name could move a terminal's cursor, add a line or reverse the text. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16).padStart(4, '0')}`;
  });
}

/** Lines with aligned columns. `alignments` has an `l` or an `r` for each; the last column can be of any width. */
export function alignColumns(alignments: string, rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = [...alignments].map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  const padded = (cell: string, column: number): string =>
    alignments[column] === 'r' ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  return cells.map((row) => `  ${row.map(padded).join('  ')}`.trimEnd());
}

/** Breaks at spaces, for a terminal 110 columns wide. */
export function wrap(text: string, indent: string): string[] {
  const line = new RegExp(`\\S.{0,${109 - indent.length}}(?= |$)|\\S+`, 'g');
  return (printable(text).match(line) ?? []).map((part) => indent + part);
}

export function signed(points: number): string {
  const text = points.toFixed(2);
  return Number(text) === 0 ? '0.00' : points > 0 ? `+${text}` : text;
}

/** Labelled facts about the host and the recording, without those that are not known. */
export function factsOf({
  host,
  recording,
  name,
  format,
  event,
  events,
  heldSamples,
  impliedSamples,
  has,
}: About): [string, string][] {
  const joined = (...parts: (string | number | false | null | undefined)[]): string => parts.filter(Boolean).join(', ');
  const implied = impliedSamples === null ? '' : ` of the ${formatCount(impliedSamples)} that the duration implies`;
  const started = new Date(recording.startedAtMs ?? NaN);
  const caveat = isApartFromCpu(event) ? ' (not CPU time)' : '';
  const facts: [string, string][] = [
    ['Capture', `${name} (${format})`],
    [
      'Host',
      joined(
        host.hostname,
        host.distribution?.name,
        host.kernelRelease,
        host.architecture,
        host.cpuCount && plural(host.cpuCount, 'CPU'),
      ),
    ],
    [
      'Recorded',
      joined(
        Number.isFinite(started.getTime()) && `${started.toISOString().slice(0, 19).replace('T', ' ')} UTC`,
        recording.durationNs && formatDuration(recording.durationNs),
        recording.frequencyHz && formatRate(recording.frequencyHz),
      ),
    ],
    [has.debugger ? 'Backtraces' : 'Samples', heldSamples > 0 ? formatCount(heldSamples) + implied : ''],
    ['Event', events.length > 1 || (event !== 'samples' && has.samples && !has.debugger) ? event + caveat : ''],
    ['Other events', describeOtherEvents({ event, events })],
    ['Comment', recording.comment ?? ''],
  ];
  return facts.filter(([, value]) => value);
}

/** What a share of the selection is a share of. */
export function wholeOf({ event, shownStates }: Selection): string {
  if (isApartFromCpu(event.name)) return 'the total';
  return shownStates < STATE_NAMES.length ? 'busy time' : 'all time';
}
