// What `tickscope why` prints.
import { InputError } from '@/lib/base/errors';
import { formatDuration, plural } from '@/lib/base/format';
import { markedName } from '@/lib/profile/marks';
import type { Report } from '@/lib/profile/report';
import { describeFilter, readQuery, type Filter } from '@/lib/query/filter';
import { displayName } from '@/lib/query/function-index';
import { indexed } from '@/lib/query/indexed-report';
import { whenMissing } from '@/lib/views/capabilities';
import { causeLabel, CHOICE_MEANINGS, stepLabel } from '@/lib/views/waiting/describe';
import { sumBy } from '@/lib/views/sums';
import type { Cause } from '@/lib/views/waiting/time-split';
import { WHY_PARAMETERS, whyOf, type Why } from '@/lib/views/waiting/why';
import { terminalSafeJson } from './json-text';
import { alignColumns, wrap } from './plain-text';

const MOST_ROWS = 12;
/** In percent. */
const LEAST_SHARE = 0.1;

export function exportWhy(named: Report, format: 'text' | 'json', search: URLSearchParams): string {
  const report = indexed(named);
  const { filter, all } = readQuery(WHY_PARAMETERS, search);
  if (!report.profile.tables.scheduler) throw new InputError(`${report.profile.name}: ${whenMissing('scheduler')}`);
  const why = whyOf(report, filter, all);
  return format === 'json' ? `${terminalSafeJson(whyJson(why), 2)}\n` : whyText(why, filter);
}

const rounded = (value: number): number => Math.round(value * 1e6) / 1e6;

function whyJson({ seconds, isEstimate, chosen, chosenBy, story, causes, blindSpots }: Why): object {
  return {
    seconds: rounded(seconds),
    threads: chosen.count,
    chosenBy,
    estimated: isEstimate,
    summary: story && `${story.headline}. ${story.detail}`.trim(),
    causes: causes.map(causeJson),
    missing: blindSpots,
  };
}

function causeJson({ kind, detail, reason, thread, seconds, share, chain, functions, heldBy }: Cause): object {
  const hottest = functions.map(({ info, samples }) => {
    const { name, object, unverified, otherNames } = info;
    return { name, object, samples, unverified: unverified || undefined, otherNames };
  });
  return {
    kind,
    detail: hottest[0]?.name ?? detail,
    unverified: hottest[0]?.unverified,
    otherNames: hottest[0]?.otherNames,
    reason: reason ?? undefined,
    thread,
    seconds: rounded(seconds),
    share: rounded(share),
    chain: chain.map(({ thread, doing, syscall, on }) => {
      const marks = { unverified: on?.unverified || undefined, otherNames: on?.otherNames };
      return { thread, doing, syscall, on: on?.name ?? null, ...marks };
    }),
    functions: kind === 'cpu' ? hottest : undefined,
    heldBy: kind === 'run-queue' ? heldBy.map((each) => ({ ...each, seconds: rounded(each.seconds) })) : undefined,
  };
}

function whyText({ seconds, isEstimate, chosen, chosenBy, story, causes, blindSpots }: Why, filter: Filter): string {
  const basis = [
    `${plural(chosen.count, 'thread')}, ${formatDuration(seconds * 1e9)} in all`,
    describeFilter(filter),
    isEstimate ? 'estimated from slices of that time' : '',
  ];
  const sections = [
    story ? [...wrap(`${story.headline}.`, ''), ...wrap(story.detail, '')] : ['No thread’s time passes the filter.'],
    story ? wrap(`${basis.filter(Boolean).join('; ')}. ${CHOICE_MEANINGS[chosenBy]}`.trim(), '') : [],
    story ? ['THE TIME ENDS IN', ...causeTable(causes)] : [],
    blindSpots.length > 0 ? ['WHAT THE TRACE LACKS', ...blindSpots.flatMap((sentence) => wrap(sentence, '  '))] : [],
  ];
  return `${sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}

function causeTable(causes: Cause[]): string[] {
  const shown = causes.filter(({ share }, at) => at < MOST_ROWS && share >= LEAST_SHARE);
  const smaller = causes.slice(shown.length);
  const row = (parts: Cause[], label: string): string[] => [
    `${sumBy(parts, ({ share }) => share).toFixed(1)}%`,
    formatDuration(sumBy(parts, ({ seconds }) => seconds) * 1e9),
    label,
  ];
  const rows = shown.flatMap((cause) => [
    row([cause], causeLabel(cause)),
    ...notesOn(cause).map((note) => ['', '', note]),
  ]);
  if (smaller.length > 0) rows.push(row(smaller, plural(smaller.length, 'smaller cause')));
  return alignColumns('rrl', rows);
}

function notesOn({ chain, functions, heldBy }: Cause): string[] {
  const waits = chain.filter(({ doing }) => doing === 'waiting').map((step) => `${step.thread}: ${stepLabel(step)}`);
  const hottest = functions.map(({ info, share }) => `${markedName(displayName(info), info)} ${share.toFixed(0)}%`);
  const holders = heldBy.map(({ thread, seconds }) => `${thread ?? 'idle'} ${formatDuration(seconds * 1e9)}`);
  return [
    waits.length > 0 ? `  through ${waits.join(' > ')}` : [],
    hottest.length > 0 ? `  in ${hottest.slice(0, 3).join(', ')}` : [],
    holders.length > 0 ? `  behind ${holders.join(', ')}` : [],
  ].flat();
}
