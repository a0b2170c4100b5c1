export const EXPORT_FORMATS = ['text', 'json', 'csv', 'folded', 'pprof', 'speedscope', 'svg', 'markdown'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];
