import type { Readable } from 'node:stream';
import { UsageError } from '@/lib/base/errors';
import type { Report } from '@/lib/profile/report';
import { readQuery } from '@/lib/query/filter';
import { indexed, type IndexedReport } from '@/lib/query/indexed-report';
import { select, type Selection } from '@/lib/query/selection';
import {
  EXPORT_FORMATS,
  GROUP_TABLE_NAMES,
  type EventTableName,
  type ExportFormat,
  type GroupTableName,
} from './formats';
import { jsonReport } from './json';
import { EXPORT_PARAMETERS, type ExportQuery } from './query';

export { EXPORT_FORMATS, type ExportFormat };

interface ExportedFile {
  /** Formats that can be far larger than the report, such as those that spell out every stack, are streams. */
  body: string | Readable;
  contentType: string;
  /** Without a leading dot. */
  extension: string;
}

type Writer = (selection: Selection, query: ExportQuery) => ExportedFile['body'];

const OF_STACKS = ['folded', 'pprof', 'speedscope', 'svg'];
const TEXT = 'text/plain; charset=utf-8';
const JSON_TYPE = 'application/json';

/** Writers load when they are first used, along with the packages that they need. */
const EXPORTERS: Record<ExportFormat, [contentType: string, extension: string, load: () => Promise<Writer>]> = {
  text: [TEXT, 'txt', async () => (await import('./text')).textReport],
  json: [JSON_TYPE, 'json', async () => jsonReport],
  csv: ['text/csv; charset=utf-8', 'csv', async () => (await import('./csv')).functionsCsv],
  folded: [TEXT, 'folded', async () => (await import('./folded')).foldedStacks],
  pprof: ['application/octet-stream', 'pb.gz', async () => (await import('./pprof')).pprofProfile],
  speedscope: [JSON_TYPE, 'speedscope.json', async () => (await import('./speedscope')).speedscopeFile],
  svg: ['image/svg+xml', 'svg', async () => (await import('./svg')).flameSvg],
  markdown: ['text/markdown; charset=utf-8', 'md', async () => (await import('./markdown')).markdownSummary],
  'trace-event': [JSON_TYPE, 'trace.json', async () => (await import('./trace-event')).traceEventFile],
};

export async function exportReport(named: Report, format: string, search: URLSearchParams): Promise<ExportedFile> {
  if (!Object.hasOwn(EXPORTERS, format)) {
    throw new UsageError(`format must be one of ${EXPORT_FORMATS.join(', ')}, not "${format}".`);
  }
  const [contentType, extension, load] = EXPORTERS[format as ExportFormat];
  const report = indexed(named);
  const query = readQuery(EXPORT_PARAMETERS, search);
  if (report.profile.gpu && OF_STACKS.includes(format)) {
    throw new UsageError(`A GPU run has no stacks to write as ${format}. Use text, json, csv or markdown.`);
  }
  if (query.table && format === 'csv') {
    return { body: await tableCsv(report, query.table, query), contentType, extension: `${query.table}.csv` };
  }
  if (report.profile.gpu && format === 'csv') {
    return { body: (await import('./gpu-csv')).gpuCsv(report, query), contentType, extension };
  }
  const selection = select(report, query.filter);
  const body = (await load())(selection, query);
  return {
    body,
    contentType,
    extension: query.graph && OF_STACKS.includes(format) ? `${query.graph}.${extension}` : extension,
  };
}

async function tableCsv(
  report: IndexedReport,
  table: EventTableName | GroupTableName,
  query: ExportQuery,
): Promise<string> {
  const groups = GROUP_TABLE_NAMES.find((name) => name === table);
  if (groups) return (await import('./groups-csv')).groupsCsv(select(report, query.filter), groups, query);
  return (await import('./csv')).eventsCsv(report, table as EventTableName, query);
}
