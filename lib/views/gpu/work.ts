import type { GpuRun, Precision } from '@/lib/profile/gpu';
import { IndexedReport } from '@/lib/query/indexed-report';

/** The memory levels whose traffic the counters give. */
export const COUNTED_LEVELS = ['HBM', 'L2', 'L1', 'LDS'] as const;
export type CountedLevel = (typeof COUNTED_LEVELS)[number];

/** A sum of counters, each times a factor. */
type Formula = [counter: string, factor: number][];

export interface Quantity {
  /** One for each dispatch, with NaN for "not collected". Null when no dispatch has it. */
  values: Float64Array | null;
  /** The counters that would be needed. Empty when there is no formula for this GPU. */
  missing: string[];
  /** Why the true value may be larger. */
  lowerBound?: string;
}

/** The operations and memory traffic of each dispatch. */
export interface Work {
  /** Null where neither sysinfo.csv nor the counters' names tell. */
  architecture: string | null;
  architectureInferred: boolean;
  flops: { precision: Precision; quantity: Quantity; optional: boolean }[];
  bytes: Record<CountedLevel, Quantity>;
}

type Generation = 'gfx90a' | 'gfx942' | 'gfx950';

const GENERATIONS = new Map<string, Generation>([
  ['gfx908', 'gfx90a'],
  ['gfx90a', 'gfx90a'],
  ['gfx940', 'gfx942'],
  ['gfx941', 'gfx942'],
  ['gfx942', 'gfx942'],
  ['gfx950', 'gfx950'],
]);

const MATRIX_OPERATIONS = 512;
const USUAL_WAVE_SIZE = 64;
const USUAL_LDS_BANKS = 32;

const VECTOR_TYPES = { FP16: 'F16', FP32: 'F32', FP64: 'F64' } as const;
const MATRIX_TYPES = { 'MFMA-F16': 'F16', 'MFMA-BF16': 'BF16', 'MFMA-F32': 'F32', 'MFMA-F64': 'F64' } as const;
/** Only newer GPUs have these, and older profilers do not collect them even there. */
const NEWER_MATRIX_TYPES = { 'MFMA-F8': 'F8', 'MFMA-F6': 'F6F4' } as const;

function vectorFormula(type: string, waveSize: number): Formula {
  return ['ADD', 'MUL', 'TRANS', 'FMA'].map((op) => [
    `SQ_INSTS_VALU_${op}_${type}`,
    op === 'FMA' ? 2 * waveSize : waveSize,
  ]);
}

/** Requests are 64 bytes unless a counter of their own says otherwise, so each of those corrects the total. */
function hbmFormula(generation: Generation, sizedReads: boolean): Formula {
  const request = (name: string): string => `TCC_EA${generation === 'gfx90a' ? '' : '0'}_${name}_sum`;
  const writes: Formula = [
    [request('WRREQ'), 32],
    [request('WRREQ_64B'), 64 - 32],
  ];
  if (sizedReads) return [...writes, ...[32, 64, 128].map((size): Formula[0] => [request(`RDREQ_${size}B`), size])];
  const reads: Formula = [
    [request('RDREQ'), 64],
    [request('RDREQ_32B'), 32 - 64],
  ];
  return [...writes, ...reads, ...(generation === 'gfx90a' ? [] : ([['TCC_BUBBLE_sum', 128 - 64]] as Formula))];
}

class Counters {
  private readonly byName: Map<string, Float64Array>;

  constructor(private readonly run: GpuRun) {
    this.byName = new Map(run.counters.map(({ name, values }) => [name.toUpperCase(), values]));
  }

  has(name: string): boolean {
    return this.byName.has(name.toUpperCase());
  }

  evaluate(formula: Formula): Quantity {
    const missing = formula.map(([name]) => name).filter((name) => !this.has(name));
    if (missing.length > 0) return { values: null, missing };
    const values = new Float64Array(this.run.dispatches.length);
    for (const [name, factor] of formula) {
      const counts = this.byName.get(name.toUpperCase())!;
      for (let row = 0; row < values.length; row++) values[row] += factor * counts[row];
    }
    return { values, missing };
  }

  /** Each generation has counters that the ones before it lack. */
  generation(): Generation | null {
    if (this.has('SQ_INSTS_VALU_MFMA_MOPS_F6F4') || this.has('TCC_EA0_RDREQ_128B_sum')) return 'gfx950';
    if (this.has('TCC_EA0_RDREQ_sum')) return 'gfx942';
    return this.has('TCC_EA_RDREQ_sum') ? 'gfx90a' : null;
  }
}

function bytesOf(counters: Counters, generation: Generation | null, ldsBanks: number): Work['bytes'] {
  const LDS = counters.evaluate([
    ['SQ_LDS_IDX_ACTIVE', 4 * ldsBanks],
    ['SQ_LDS_BANK_CONFLICT', -4 * ldsBanks],
  ]);
  const noFormula: Quantity = { values: null, missing: [] };
  if (!generation) return { HBM: noFormula, L2: noFormula, L1: noFormula, LDS };

  const lineBytes = generation === 'gfx90a' ? 64 : 128;
  const sized = generation === 'gfx950' ? counters.evaluate(hbmFormula(generation, true)) : null;
  const HBM = sized?.values ? sized : counters.evaluate(hbmFormula(generation, false));
  if (sized && !sized.values && HBM.values) {
    HBM.lowerBound = 'the counters that tell 128-byte reads from 64-byte ones were not collected';
  }
  const l2Requests = ['READ', 'WRITE', 'ATOMIC_WITH_RET', 'ATOMIC_WITHOUT_RET'];
  return {
    HBM,
    L2: counters.evaluate(l2Requests.map((kind) => [`TCP_TCC_${kind}_REQ_sum`, lineBytes])),
    L1: counters.evaluate([['TCP_TOTAL_CACHE_ACCESSES_sum', lineBytes]]),
    LDS,
  };
}

function computeWork(run: GpuRun): Work {
  const counters = new Counters(run);
  const stated = run.system.architecture?.split(':')[0];
  const generation = stated ? (GENERATIONS.get(stated) ?? null) : counters.generation();
  const waveSize = run.system.waveSize ?? run.launches[0]?.waveSize ?? USUAL_WAVE_SIZE;
  const matrixFormula = (type: string): Formula => [[`SQ_INSTS_VALU_MFMA_MOPS_${type}`, MATRIX_OPERATIONS]];
  const count = (types: object, formulaOf: (type: string) => Formula, optional = false): Work['flops'] =>
    Object.entries(types).map(([precision, type]) => ({
      precision: precision as Precision,
      quantity: counters.evaluate(formulaOf(type)),
      optional,
    }));
  return {
    architecture: stated ?? generation,
    architectureInferred: !stated && generation !== null,
    flops: [
      ...count(VECTOR_TYPES, (type) => vectorFormula(type, waveSize)),
      ...count(MATRIX_TYPES, matrixFormula),
      ...count(NEWER_MATRIX_TYPES, matrixFormula, true),
    ],
    bytes: bytesOf(counters, generation, run.system.ldsBanks ?? USUAL_LDS_BANKS),
  };
}

export function workOf(report: IndexedReport): Work {
  const run = report.profile.gpu!;
  return report.rememberFor(run, 'work', () => computeWork(run));
}

/** Null if any of the rows lacks the value: a sum of some would pass for the sum of all. */
export function sumOver(values: Float64Array | null, rows: readonly number[]): number | null {
  if (!values || rows.length === 0) return null;
  let sum = 0;
  for (const row of rows) sum += values[row];
  return Number.isNaN(sum) ? null : sum;
}

/** All floating-point operations of the rows, or null unless every kind was counted. */
export function flopsOver({ flops }: Work, rows: readonly number[]): number | null {
  const sums = flops.map(({ quantity, optional }) => sumOver(quantity.values, rows) ?? (optional ? 0 : NaN));
  const total = sums.reduce((a, b) => a + b);
  return Number.isNaN(total) ? null : total;
}
