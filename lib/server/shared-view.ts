import { NO_CONTAINER } from '@/lib/analysis/filter';
import { functionIndexOf, UNKNOWN_BUCKETS } from '@/lib/analysis/function-index';
import { pathStep, pathSteps } from '@/lib/analysis/keys';
import { containerName, groupThreads } from '@/lib/analysis/thread-groups';
import type { Report } from '@/lib/profile/report';

export interface SharedView {
  view: string;
  /** The parameters that were left out, because they would have told something hidden. */
  dropped: string[];
}

/** Parameters whose values are numbers, or words of Tickscope's own. */
const PLAIN_PARAMETERS = new Set(
  `state pid tid cpu from to idle inverted group inlined collapse layout color split regex sort order reason frame
   sleep syscall by nodes offset limit buckets rows level precision device side gpu queue heavy`.split(/\s+/),
);
const PLAIN_VALUE = /^[\w.,-]{0,200}$/;
/** Parameters whose values are a whole name or key from the report. */
const NAMING_PARAMETERS = new Set(['focus', 'hide', 'function', 'hideObject', 'object', 'comm', 'container', 'event']);

/** Parameters whose values are hashes of keys, which would let a guess at a hidden name be tested. */
const HASHED_PARAMETERS = new Set(['zoom', 'subtree', 'callersZoom', 'calleesZoom', 'kernel']);

/** The report's names and keys, in an order that redaction keeps. */
function namesIn({ profile, names }: Report): string[] {
  const groups = (['process', 'thread', 'container'] as const).flatMap((grouping) =>
    [false, true].flatMap((byName) => {
      const { ofThread, groups } = groupThreads(profile, grouping, byName);
      return Array.from(ofThread).flatMap((group) => [groups[group].key, groups[group].name]);
    }),
  );
  return [
    ...[...UNKNOWN_BUCKETS, ...functionIndexOf(names).infos].flatMap((info) => [info.key, info.name]),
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
 * is an allow-list, and a parameter that it does not know is dropped.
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
    if (PLAIN_PARAMETERS.has(name)) return PLAIN_VALUE.test(value) ? value : undefined;
    if (NAMING_PARAMETERS.has(name)) {
      const list = value.split(',').map((item) => renamed.get(item));
      return renamed.get(value) ?? (list.every(Boolean) ? list.join(',') : undefined);
    }
    if (HASHED_PARAMETERS.has(name)) {
      const path = pathSteps(value).map((step) => steps.get(step));
      return path.every(Boolean) ? path.join('.') : undefined;
    }
    if (name !== 'search') return undefined;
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
