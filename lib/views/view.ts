import type { Report } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { readQuery, type Query } from '@/lib/query/filter';
import { indexed, IndexedReport } from '@/lib/query/indexed-report';
import type { ParameterSet } from '@/lib/query/parameters';
import { eventOf } from '@/lib/query/selection';
import { capabilitiesOf, whenMissing, type Capabilities, type Need } from './capabilities';

/** In place of a result that the input cannot feed: a sentence that says why. */
export interface Unavailable {
  unavailable: string;
}

/** A view's place in the report's row of tabs. */
export interface Tab<Id extends string> {
  /** The last part of the page's address. */
  id: Id;
  label: string;
  /** It has no place in the row, and marks this tab instead. */
  under?: string;
  /** Without it, the tab is shown when the view's needs are met. */
  shownWhen?(has: Capabilities): boolean;
  /** The filter stands above it even where the report has no CPU samples. */
  alwaysFiltered?: boolean;
  /** Those that only the page reads. A redacted link drops any parameter that is declared nowhere. */
  parameters?: ParameterSet;
}

interface Declaration<TabId extends string> {
  /** Besides the filter, which every view takes. */
  parameters?: ParameterSet;
  /** Where the report lacks one of these, the answer is `Unavailable`. */
  needs?: readonly Need[];
  /** It gets the report's symbol files. Those are not redacted, so share links do not serve such a view. */
  usesSymbolFiles?: boolean;
  /** Of those views, a link that was made to show source and code does serve this one. */
  showsCode?: boolean;
  tab?: Tab<TabId>;
}

/** What `GET …/views/NAME` answers. */
export interface View<Result = unknown, TabId extends string = string> extends Declaration<TabId> {
  /** A bad value in the query is a UsageError. A view that shows code may answer with a promise. */
  answer(report: Report, query?: URLSearchParams, symbolFiles?: SymbolFile[]): Result;
}

/** `compute` sees only the parameters that are declared. It must not change the report, which queries share. */
export function declareView<
  Result,
  Declared extends ParameterSet = Record<never, never>,
  const Needs extends readonly Need[] = [],
  const TabId extends string = never,
>(
  declaration: Declaration<TabId> & { parameters?: Declared; needs?: Needs },
  compute: (report: IndexedReport, query: Query<Declared>, symbolFiles: SymbolFile[]) => Result,
): View<Needs extends [] ? Result : Result | Unavailable, NoInfer<TabId>> {
  function answer(named: Report, search?: URLSearchParams, symbolFiles: SymbolFile[] = []): Result | Unavailable {
    const report = indexed(named);
    const query = readQuery((declaration.parameters ?? {}) as Declared, search);
    const missing = declaration.needs?.find(
      (need) => !capabilitiesOf(report, eventOf(report.profile, query.filter))[need],
    );
    return missing ? { unavailable: whenMissing(missing) } : compute(report, query, symbolFiles);
  }
  return { ...declaration, answer } as View<Needs extends [] ? Result : Result | Unavailable, TabId>;
}
