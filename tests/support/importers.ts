import { expect } from 'vitest';
import { exportReport } from '@/lib/export/export';
import { defaultEvent, framesOfStack, NONE, STATE_NAMES, type Profile } from '@/lib/profile/profile';
import { objectPathOf, type Report } from '@/lib/profile/report';
import { readUpload } from '@/lib/reading/read-upload';
import { exportedText, inputOf, loadReport, wholeBody, type TestInput } from './reports';

type Bytes = Uint8Array | string;

/** As if pasted: detection has only the content to go by. */
export const pasted = (bytes: Bytes) => ({ name: 'pasted', bytes });

/** The raw profile of the first capture. */
export async function profileOf(input: TestInput): Promise<Profile> {
  const upload = await readUpload([inputOf(input)]);
  upload.close();
  return upload.captures[0].profile;
}

export async function jsonOf(report: Report, query = '') {
  return JSON.parse(await exportedText(report, 'json', query));
}

/** A frame's function, then the calls inlined into it. */
function functionsOf({ names }: Report, frame: number) {
  const inlined = [];
  for (let call = names.frames.inlinedCall[frame]; call !== NONE; call = names.inlinedCalls[call].parent) {
    inlined.unshift(names.inlinedCalls[call].func);
  }
  return [names.frames.func[frame], ...inlined].map((index) => names.functions[index]);
}

/** Each sample's functions, root first, in the order of the rows. */
export function rowsOf(report: Report, event = defaultEvent(report.profile)) {
  const { samples } = event;
  return Array.from({ length: samples.length }, (_, row) => {
    const frames = framesOfStack(report.profile.stacks, samples.stack[row]).reverse();
    return {
      state: STATE_NAMES[samples.state[row]],
      thread: report.profile.threads[samples.thread[row]],
      timeNs: samples.timeNs?.[row],
      count: samples.count?.[row] ?? 1,
      value: samples.weight?.[row] ?? samples.count?.[row] ?? 1,
      frames,
      functions: frames.flatMap((frame) => functionsOf(report, frame)),
    };
  });
}

export function tally<T>(items: T[], keyOf: (item: T) => string, amountOf: (item: T) => number = () => 1) {
  const totals: Record<string, number> = {};
  for (const item of items) totals[keyOf(item)] = (totals[keyOf(item)] ?? 0) + amountOf(item);
  return totals;
}

/** Such as `{ 'SYS main > read > ?not-in-kallsyms': 3 }`. */
export function stacksOf(report: Report, event = defaultEvent(report.profile)) {
  return tally(
    rowsOf(report, event),
    ({ state, functions }) =>
      `${state} ${functions.map(({ name, unknown }) => (unknown ? `?${unknown.reason}` : name)).join(' > ')}`,
    ({ count }) => count,
  );
}

/** Each stack in full detail, and its share of the profile. */
function sharesOf(report: Report) {
  const rows = rowsOf(report).filter(({ state }) => state !== 'IDLE');
  const total = rows.reduce((sum, { value }) => sum + value, 0);
  const totals = tally(
    rows,
    ({ state, functions }) =>
      JSON.stringify([
        state,
        functions.map((func) => [
          func.space,
          objectPathOf(report.names, func),
          func.name,
          func.unknown?.reason,
          func.unverified,
        ]),
      ]),
    ({ value }) => value,
  );
  return Object.fromEntries(Object.entries(totals).map(([key, value]) => [key, (value / total).toFixed(9)]));
}

/** Reads the bytes with no file name, as `format`, and checks that every export of stacks reads back the same. */
export async function importChecked(format: string, bytes: Bytes, symbols: TestInput[] = []) {
  const report = await loadReport(pasted(bytes), symbols);
  expect(report.profile.format).toBe(format);
  for (const exported of ['folded', 'speedscope', 'pprof']) {
    const body = await wholeBody(await exportReport(report, exported, new URLSearchParams()));
    const again = await loadReport(pasted(body));
    expect(again.profile.format).toBe(exported);
    expect(again.profile.warnings).toEqual([]);
    expect(sharesOf(again), exported).toEqual(sharesOf(report));
  }
  return report;
}

/** The text as terminals, editors and Windows save it. */
export function savedForms(text: string): Record<string, Bytes> {
  const windows = text.replaceAll('\n', '\r\n');
  return {
    CRLF: windows,
    'a byte order mark': `\ufeff${text}`,
    'UTF-16': Buffer.from(`\ufeff${windows}`, 'utf16le'),
    'no final newline': text.trimEnd(),
    'a prompt above': `root@db1:/tmp# cat out.txt; sleep 10\n${text}`,
    'prompts above and below': `[admin@db1 ~]$ cat out.txt\n${text.trimEnd()}\n[admin@db1 ~]$ `,
    'blank lines above': `\n\n${text}`,
    'tabs as spaces': text.replaceAll('\t', '        '),
    'no-break spaces': text.replaceAll('  ', '\u00a0 '),
    'decimal commas': text.replace(/(?<=(?:^|\s)\d+)\.(?=\d+(?:[:%\s]|$))/g, ','),
  };
}

/** The same as mail, tickets, web pages and CI logs pass it on. For formats of lines. */
export function quotedForms(text: string): Record<string, Bytes> {
  const eachLine = (change: (line: string) => string) => `${text.trimEnd().split('\n').map(change).join('\n')}\n`;
  return {
    ...savedForms(text),
    'only no-break spaces': text.replaceAll(' ', '\u00a0'),
    'zero-width spaces': eachLine((line) => `\u200b${line}`),
    'a reply’s quoting': eachLine((line) => `> ${line}`.trimEnd()),
    'a CI log’s times': eachLine((line) => `2026-01-05T10:00:00.1234567Z ${line}`),
    colours: eachLine((line) => `\u001b[32m${line}\u001b[0m`),
    'a code fence': `\`\`\`\n${text.trimEnd()}\n\`\`\`\n`,
    'an indented block': eachLine((line) => `    ${line}`),
    'trailing spaces': eachLine((line) => `${line}  `),
    'no indentation': eachLine((line) => line.trimStart()),
    'squeezed spaces': text.replace(/[ \t]+/g, ' '),
    'a sentence above': `Here is what we got on the slow host:\n\n${text}`,
  };
}

/** What must not depend on how the text was saved. */
export function essenceOf(report: Report) {
  return { format: report.profile.format, rows: rowsOf(report).map((row) => ({ ...row, frames: row.frames.length })) };
}
