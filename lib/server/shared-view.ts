import { UsageError } from '@/lib/base/errors';
import type { Report } from '@/lib/profile/report';
import { FILTER_NAMES, FILTER_PARAMETERS, formatCpuList, namesListedIn, NO_CONTAINER } from '@/lib/query/filter';
import { UNKNOWN_BUCKETS } from '@/lib/query/function-index';
import { indexed } from '@/lib/query/indexed-report';
import { pathStep, pathSteps } from '@/lib/query/keys';
import { objectNameOf, objectsListedIn } from '@/lib/query/objects';
import { searchOf } from '@/lib/query/search';
import { GROUPINGS } from '@/lib/query/shape';
import { containerName } from '@/lib/query/thread-groups';
import { LINK_PARAMETERS } from '@/lib/views/views';

export interface SharedView {
  view: string;
  /** The parameters that were left out, because they would have told something hidden, or selected something else. */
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

/** As the parser read it, in the shortest spelling. Nothing else of what was typed is carried. */
function respelled(name: keyof typeof FILTER_PARAMETERS, text: string): string[] {
  const value = FILTER_PARAMETERS[name].read([text], name);
  if (value === null) return [];
  return [
    name === 'cpu' ? formatCpuList(value as number[]) : String(typeof value === 'boolean' ? Number(value) : value),
  ];
}

/** Turns the values of parameters into those that mean the same in the redacted reports. */
class Translator {
  /** The reports' names, and at the same places what the link shows for them. */
  private readonly names: string[];
  private readonly shown: string[];
  private readonly renamed: Map<string, string>;
  private readonly steps: Map<string, string>;

  /** `reports` are pairs: a whole report, then its redacted copy. */
  constructor(private readonly reports: Report[]) {
    this.names = reports.filter((_, at) => at % 2 === 0).flatMap(namesIn);
    this.shown = reports.filter((_, at) => at % 2 === 1).flatMap(namesIn);
    this.renamed = new Map(this.names.map((name, at) => [name, this.shown[at]]));
    this.steps = new Map(this.names.map((name, at) => [pathStep(name), pathStep(this.shown[at])]));
  }

  /** Null where the value cannot be carried. Throws UsageError for a bad one. */
  translate(name: string, value: string, regex: boolean): string[] | null {
    const holds = Object.hasOwn(LINK_PARAMETERS, name) ? LINK_PARAMETERS[name].holds : null;
    const filterName = FILTER_NAMES.find((each) => each === name);
    if (holds === 'plain') return filterName ? respelled(filterName, value) : PLAIN_VALUE.test(value) ? [value] : null;
    if (filterName === 'object') return this.translateObjects(value);
    if (holds === 'name') {
      // A name in a list that the report lacks selects nothing, and is not missed.
      const listed = filterName ? namesListedIn(value, (text) => this.renamed.has(text)) : [value];
      const aliases = listed.flatMap((each) => this.renamed.get(each) || []);
      return aliases.length > 0 ? aliases : null;
    }
    if (holds === 'hashes') {
      const path = pathSteps(value).map((step) => this.steps.get(step));
      return path.every(Boolean) ? [path.join('.')] : null;
    }
    return holds === 'search' ? this.translateSearch(value, regex) : null;
  }

  /** A file's name may be a process's too, with another alias, so each object is carried by its whole path. */
  private translateObjects(list: string): string[] | null {
    const aliases = new Set<string>();
    for (let at = 0; at < this.reports.length; at += 2) {
      const [whole, redacted] = [indexed(this.reports[at]), indexed(this.reports[at + 1])];
      const listed = objectsListedIn(whole, [list]);
      whole.functions.infos.forEach((info, func) => {
        if (listed.has(objectNameOf(info))) aliases.add(objectNameOf(redacted.functions.infos[func]));
      });
    }
    return aliases.size > 0 ? [...aliases] : null;
  }

  /** It must spell out nothing hidden, and find just what it found: other matches would give other figures. */
  private translateSearch(text: string, regex: boolean): string[] | null {
    const visible = this.shown.join('\n').toLowerCase();
    const literals = text.toLowerCase().split(regex ? /\\[a-z]|[\\^$.|?*+()[\]{}]/ : '\n');
    const spellings = [literals.every((literal) => visible.includes(literal)) && text, this.renamed.get(text)];
    const found = searchOf({ search: text, regex });
    const same = spellings.find((search) => {
      const finds = search && searchOf({ search, regex });
      return finds && this.names.every((name, at) => found!(name) === finds(this.shown[at]));
    });
    return same ? [same] : null;
  }
}

/**
 * Carries a view's address over to the redacted reports, so that the link opens at the same filter and zoom without
 * spelling out what it hides. `reports` are pairs: a whole report, then its redacted copy. Like redaction itself this
 * is an allow-list, and a parameter that no view declares is dropped.
 */
export function translateView(reports: Report[], view: string): SharedView {
  const translator = new Translator(reports);
  const [, tab, search] = /^([^?]*)(?:\?(.*))?$/s.exec(view)!;
  const query = new URLSearchParams(search);
  const kept = new URLSearchParams();
  const dropped = new Set<string>();
  for (const [parameter, value] of [...query].filter(([, value]) => value !== '')) {
    // `zoom.SYS`, `before.from` and `table.search` belong to one part of a page.
    const name = parameter.replace(/^(before|after|table|thread)\.|\.(USER|SYS|INTR|IDLE)$/g, '');
    const regex = ['1', 'true'].includes(query.get(parameter.replace('search', 'regex')) ?? '');
    let values: string[] | null = null;
    try {
      values = translator.translate(name, value, regex);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
    }
    if (!values) dropped.add(parameter);
    for (const each of values ?? []) kept.append(parameter, each);
  }
  return { view: kept.size > 0 ? `${tab}?${kept}` : tab, dropped: [...dropped] };
}
