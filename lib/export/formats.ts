export const EXPORT_FORMATS = ['text', 'json', 'csv', 'folded', 'pprof', 'speedscope', 'svg', 'markdown'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export interface ExportedDiff {
  body: string;
  /** The largest rise in a function's self share, in points; 0 when none rose. */
  largestIncrease: number;
  warnings: string[];
}
