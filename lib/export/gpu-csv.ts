import { IndexedReport } from '@/lib/query/indexed-report';
import { arrange } from '@/lib/query/paging';
import { KERNEL_TABLE, kernelsOf, type KernelRow } from '@/lib/views/gpu/kernels';
import { COUNTED_LEVELS } from '@/lib/views/gpu/work';
import { toCsv } from './csv';
import type { ExportQuery } from './query';

type Read = (row: KernelRow) => string | number | null | undefined;

const COLUMNS: [string, Read][] = [
  ...(['name', 'calls', 'totalNs', 'meanNs', 'medianNs', 'minNs', 'maxNs', 'share'] as const).map(
    (field): [string, Read] => [field, (row) => row[field]],
  ),
  ['grid', (row) => row.launch?.grid?.join('x')],
  ['group', (row) => row.launch?.group?.join('x')],
  ...(['vectorRegisters', 'accumulationRegisters', 'scalarRegisters', 'sharedBytes', 'scratchBytes'] as const).map(
    (field): [string, Read] => [field, (row) => row.launch?.[field]],
  ),
  ['flops', (row) => row.flops],
  ...COUNTED_LEVELS.map((level): [string, Read] => [`bytes${level}`, (row) => row.bytes?.[level]]),
];

/** The kernel table. An empty cell is "not collected". */
export function gpuCsv(report: IndexedReport, query: ExportQuery): string {
  const rows = kernelsOf(report, query).map(({ row }) => row);
  return toCsv(
    COLUMNS.map(([title]) => title),
    arrange(rows, query, KERNEL_TABLE).map((row) => COLUMNS.map(([, read]) => read(row) ?? null)),
  );
}
