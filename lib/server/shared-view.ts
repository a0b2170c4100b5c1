import type { Report } from '@/lib/profile/report';
import { NO_CONTAINER } from '@/lib/query/filter';
import { UNKNOWN_BUCKETS } from '@/lib/query/function-index';
import { indexed } from '@/lib/query/indexed-report';
import { pathStep, pathSteps } from '@/lib/query/keys';
import { GROUPINGS } from '@/lib/query/shape';
import { containerName } from '@/lib/query/thread-groups';
import { LINK_PARAMETERS } from '@/lib/views/views';

export interface SharedView {
  view: string;
  /** The parameters that were left out, because they would have told something hidden. */
  dropped: string[];
}

const PLAIN_VALUE = /^[\w.,-]{0,200}$/;

/** The report's names and keys, in an order that redaction keeps. */
function namesIn(named: Report): string[] {
  const report = indexed(named);
  const { profile, names } = report;
  const groups = GROUPINGS.flatMap((grouping) =>
    [false, true].flatMap((byName) => {
      const { ofThread, groups } = report.threadGroups(grouping, byName);
      return Array.from(ofThread).flatMap((group) => [groups[group].key, groups[group].name]);
    }),
  );
  return [
    ...[...UNKNOWN_BUCKETS, ...report.functions.infos].flatMap((info) => [info.key, info.name]),
    ...names.objects.map((object) => object.path ?? ''),
    ...profile.processes.flatMap((process) => [
      process.name,
      process.container?.id ?? '',
      containerName(process) ?? '',
    ]),
    ...profile.events.map((event) => event.name),
    ...groups,
    NO_CONTAINER,
  ];
}

/**
 * Carries a view's address over to the redacted reports, so that the link opens at the same filter and zoom without
 * spelling out what it hides. `reports` are pairs: a whole report, then its redacted copy. Like redaction itself this
 * is an allow-list, and a parameter that no view declares is dropped.
 */
export function translateView(reports: Report[], view: string): SharedView {
  const renamed = new Map<string, string>();
  for (let at = 0; at < reports.length; at += 2) {
    const redacted = namesIn(reports[at + 1]);
    namesIn(reports[at]).forEach((name, index) => renamed.set(name, redacted[index]));
  }
  const steps = new Map([...renamed].map(([name, alias]) => [pathStep(name), pathStep(alias)]));
  const visible = [...renamed.values()].join('\n').toLowerCase();

  function translate(parameter: string, value: string): string | undefined {
    // `zoom.SYS`, `before.from` and `table.search` belong to one part of a page.
    const name = parameter.replace(/^(before|after|table|thread)\.|\.(USER|SYS|INTR|IDLE)$/g, '');
    const holds = Object.hasOwn(LINK_PARAMETERS, name) ? LINK_PARAMETERS[name].holds : null;
    if (holds === 'plain') return PLAIN_VALUE.test(value) ? value : undefined;
    if (holds === 'name') {
      const list = value.split(',').map((item) => renamed.get(item));
      return renamed.get(value) ?? (list.every(Boolean) ? list.join(',') : undefined);
    }
    if (holds === 'hashes') {
      const path = pathSteps(value).map((step) => steps.get(step));
      return path.every(Boolean) ? path.join('.') : undefined;
    }
    if (holds !== 'search') return undefined;
    const literals = value
      .toLowerCase()
      .split(query.has(parameter.replace('search', 'regex')) ? /\\[a-z]|[\\^$.|?*+()[\]{}]/ : '\n');
    return renamed.get(value) ?? (literals.every((literal) => visible.includes(literal)) ? value : undefined);
  }

  const [, tab, search] = /^([^?]*)\??(.*)$/s.exec(view)!;
  const query = new URLSearchParams(search);
  const kept = new URLSearchParams();
  const dropped = new Set<string>();
  for (const [parameter, value] of query) {
    const translated = translate(parameter, value);
    if (translated === undefined) dropped.add(parameter);
    else kept.append(parameter, translated);
  }
  return { view: kept.size > 0 ? `${tab}?${kept}` : tab, dropped: [...dropped] };
}
