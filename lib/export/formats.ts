export const EXPORT_FORMATS = [
  'text',
  'json',
  'csv',
  'folded',
  'pprof',
  'speedscope',
  'svg',
  'markdown',
  'trace-event',
] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

/** What a CSV can hold in place of the functions. */
export const EVENT_TABLE_NAMES = [
  'syscalls',
  'slow-calls',
  'stuck-calls',
  'locks',
  'files',
  'sockets',
  'disks',
  'interrupts',
] as const;
export type EventTableName = (typeof EVENT_TABLE_NAMES)[number];

export interface ExportedDiff {
  body: string;
  /** The largest rise in a function's self share, in points; 0 when none rose. */
  largestIncrease: number;
  warnings: string[];
}
