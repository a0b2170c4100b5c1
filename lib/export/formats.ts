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

/** What a CSV can hold in place of the functions: other sums of the samples, or tables of other events. */
export const GROUP_TABLE_NAMES = ['processes', 'commands', 'threads', 'containers', 'objects'] as const;
export const EVENT_TABLE_NAMES = [
  'syscalls',
  'slow-calls',
  'stuck-calls',
  'locks',
  'files',
  'sockets',
  'disks',
  'interrupts',
  'thread-times',
] as const;
export type EventTableName = (typeof EVENT_TABLE_NAMES)[number];
export type GroupTableName = (typeof GROUP_TABLE_NAMES)[number];

export const TABLE_NAMES = [...GROUP_TABLE_NAMES, ...EVENT_TABLE_NAMES];

/** What a graph or a stack file can hold in place of the samples. */
export const GRAPH_NAMES = ['sleeps', 'chains'] as const;

export interface ExportedDiff {
  body: string;
  /** The largest rise in a function's self share, in points; 0 when none rose. */
  largestIncrease: number;
  warnings: string[];
}
