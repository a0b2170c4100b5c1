'use client';

import { createContext, useCallback, useContext, useMemo, type ReactNode } from 'react';
import { FILTER_NAMES } from '@/lib/query/filter';
import { urlOf, withQuery, type QueryValues } from './client';
import { useParams } from './url-state';

/** Where a report's components get their data, and where their links lead. */
export interface ReportSource {
  /** `/api/v1/reports/ID` or `/api/v1/shares/TOKEN`. */
  apiBase: string;
  /** `/reports/ID` or `/s/TOKEN`. */
  pageBase: string;
  /** Nothing can be changed: a viewer, or a share link. */
  readOnly: boolean;
  /** Null behind a share link, where files, the original and comments do not exist. */
  reportId: string | null;
  /** Behind a share link: it was made to show source and disassembly. */
  sharesCode?: boolean;
}

const SourceContext = createContext<ReportSource | null>(null);

export function ReportSourceProvider({ source, children }: { source: ReportSource; children: ReactNode }): ReactNode {
  const { apiBase, pageBase, readOnly, reportId, sharesCode } = source;
  const value = useMemo(
    () => ({ apiBase, pageBase, readOnly, reportId, sharesCode }),
    [apiBase, pageBase, readOnly, reportId, sharesCode],
  );
  return <SourceContext value={value}>{children}</SourceContext>;
}

export function useReportSource(): ReportSource {
  const source = useContext(SourceContext);
  if (!source) throw new Error('A report component needs a ReportSourceProvider above it.');
  return source;
}

/** The filter in the address, without the options of the view on screen. */
export function useFilterQuery(): string {
  const params = useParams();
  return withQuery('', Object.fromEntries(FILTER_NAMES.map((name) => [name, params.getAll(name)]))).toString();
}

/** Makes addresses of the report's tabs that keep the filter: `tabHref('resolution', { frame: 12 })`. */
export function useTabHref(): (tab: string, values?: QueryValues) => string {
  const { pageBase } = useReportSource();
  const filter = useFilterQuery();
  return useCallback((tab, values = {}) => urlOf(`${pageBase}/${tab}`, withQuery(filter, values)), [pageBase, filter]);
}
