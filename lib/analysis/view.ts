import type { Report } from '@/lib/profile/report';

/**
 * A pure query that answers `GET …/views/NAME?query` with JSON. The query holds the filter and the view's own options.
 * A bad value is a UsageError. A view must not change the report: it is cached, and shared between queries.
 */
export type View<Result = unknown> = (report: Report, query: URLSearchParams) => Result;
