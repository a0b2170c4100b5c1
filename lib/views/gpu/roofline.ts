import { formatCount, formatList } from '@/lib/base/format';
import { PRECISIONS, type DeviceCeilings, type GpuRun, type Precision } from '@/lib/profile/gpu';
import { readQuery } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { choiceParameter, oneOf, textParameter } from '@/lib/query/parameters';
import { declareView } from '../view';
import { DISPATCH_PARAMETERS, kernelsOf, likelyCauses, type Kernel, type KernelRow } from './kernels';
import { COUNTED_LEVELS, sumOver, workOf, type CountedLevel, type Work } from './work';

type KernelIdentity = Pick<KernelRow, 'id' | 'name' | 'calls' | 'share'>;

export interface RooflinePoint extends KernelIdentity {
  /** FLOPs for each byte of the chosen level. */
  intensity: number;
  gflops: number;
  /** The kind of operation that it does most. */
  mainPrecision: Precision;
  /** Null without ceilings. */
  roof: { bound: 'memory' | 'compute'; attainableGflops: number; percent: number } | null;
  /** What limits the figures' worth. */
  caveat: string | null;
}

export type UnplottedReason =
  'no-counters' | 'durations-lost' | 'no-durations' | 'no-flops' | 'no-traffic-counters' | 'no-traffic';

export interface UnplottedKernel extends KernelIdentity {
  reason: UnplottedReason;
  explanation: string;
}

export interface Roofline {
  level: CountedLevel;
  precision: Precision | null;
  device: string | null;
  choices: { levels: readonly CountedLevel[]; precisions: Precision[]; devices: string[] };
  /** Of the chosen device. Null without roofline.csv. */
  ceilings: DeviceCeilings | null;
  /** The intensity at which the chosen memory and compute ceilings meet. */
  ridge: number | null;
  points: RooflinePoint[];
  unplotted: UnplottedKernel[];
  notes: string[];
  likelyCauses: string[] | null;
}

interface Measurement {
  flops: Map<Precision, number>;
  total: number;
  bytes: number;
  nanoseconds: number;
  caveat: string | null;
}

type Obstacle = Pick<UnplottedKernel, 'reason' | 'explanation'>;

/** Ceilings are measurements too, so a kernel may pass one by a little. */
const ABOVE_THE_ROOF_PERCENT = 110;
const ABOVE_THE_ROOF = 'It is above this roof, so another precision or device is the one that bounds it.';

function whyNoCounters(run: GpuRun, work: Work): Obstacle {
  const explanation =
    run.tool === 'nsys'
      ? 'Nsight Systems records no operation or byte counters.'
      : `Operation counters were not collected (${formatList(
          work.flops.flatMap(({ quantity }) => quantity.missing),
          2,
        )}).`;
  return { reason: 'no-counters', explanation };
}

function whyNoTraffic(work: Work, level: CountedLevel): Obstacle {
  const { missing } = work.bytes[level];
  const explanation =
    missing.length > 0 || work.architecture === null
      ? `${level} traffic was not collected${missing.length > 0 ? ` (${formatList(missing, 2)})` : ''}.`
      : `How to count ${level} traffic on ${work.architecture} is not known.`;
  return { reason: 'no-traffic-counters', explanation };
}

/** Sums over the dispatches that have a duration and all the counters, so that the quotients are of the same work. */
function measure(
  run: GpuRun,
  work: Work,
  { dispatches }: Kernel,
  level: CountedLevel,
  peak?: number,
): Measurement | Obstacle {
  const having = (rows: number[], values: Float64Array | null): number[] =>
    values ? rows.filter((row) => !Number.isNaN(values[row])) : [];
  const kinds = work.flops.filter(({ quantity }) => having(dispatches, quantity.values).length > 0);
  const counted = kinds.reduce((rows, { quantity }) => having(rows, quantity.values), dispatches);
  const timed = having(kinds.length > 0 ? counted : dispatches, run.dispatches.durationNs);
  if (run.durations === 'lost')
    return { reason: 'durations-lost', explanation: 'Its durations were lost, so it has no rate.' };
  if (kinds.length === 0 || counted.length === 0) return whyNoCounters(run, work);
  if (!sumOver(run.dispatches.durationNs, timed)) {
    return { reason: 'no-durations', explanation: 'Its durations were not collected, so it has no rate.' };
  }

  const traffic = work.bytes[level];
  const withTraffic = having(timed, traffic.values);
  const rows = withTraffic.length > 0 ? withTraffic : timed;
  const flops = new Map(kinds.map(({ precision, quantity }) => [precision, sumOver(quantity.values, rows)!]));
  const total = [...flops.values()].reduce((a, b) => a + b);
  const [bytes, nanoseconds] = [sumOver(traffic.values, rows), sumOver(run.dispatches.durationNs, rows)!];
  const allKinds = work.flops.every(({ precision, optional }) => optional || flops.has(precision));
  if (total <= 0) {
    if (!allKinds) return whyNoCounters(run, work);
    const rate = bytes && nanoseconds ? bytes / nanoseconds : 0;
    const ofPeak = peak ? `, ${((100 * rate) / peak).toFixed(0)}% of the ceiling` : '';
    const moved =
      rate >= 1
        ? ` It moves ${traffic.lowerBound ? 'at least ' : ''}${formatCount(rate)} GB/s through ${level}${ofPeak}.`
        : '';
    return { reason: 'no-flops', explanation: `It does no floating-point operations.${moved}` };
  }
  if (bytes === null) return whyNoTraffic(work, level);
  if (bytes <= 0 || nanoseconds <= 0) {
    return { reason: 'no-traffic', explanation: `It moves no bytes through ${level}, so its intensity has no bound.` };
  }
  const caveats = [
    !allKinds && `Only ${formatList([...flops.keys()])} operations were counted, so its rate is a lower bound.`,
    rows.length < dispatches.length &&
      `From the ${formatCount(rows.length)} of its ${formatCount(dispatches.length)} calls that have counters.`,
  ];
  return { flops, total, bytes, nanoseconds, caveat: caveats.filter(Boolean).join(' ') || null };
}

function largestKey<Key>(values: Iterable<[Key, number]>): Key | undefined {
  return [...values].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** The kind that the run does most of among those with a ceiling. */
function usualPrecision(work: Work, choices: Precision[]): Precision | null {
  const totals = work.flops
    .filter(({ precision }) => choices.includes(precision))
    .map(({ precision, quantity }): [Precision, number] => [
      precision,
      quantity.values?.reduce((a, b) => a + (b || 0), 0) ?? 0,
    ]);
  return (
    largestKey(totals.filter(([, total]) => total > 0)) ?? (choices.includes('FP32') ? 'FP32' : (choices[0] ?? null))
  );
}

function notesOn(run: GpuRun, work: Work, level: CountedLevel, ceilings: DeviceCeilings | null): string[] {
  const { lowerBound } = work.bytes[level];
  const notes = [
    !ceilings &&
      run.tool !== 'nsys' &&
      'There are no ceilings without roofline.csv, which rocprofiler-compute writes unless it is run with --no-roof.',
    ceilings && !ceilings.bandwidth[level] && `roofline.csv has no ${level} ceiling.`,
    run.ceilings.length > 1 &&
      'Devices are the rows of roofline.csv, whose numbers need not match the GPU ids of dispatches.',
    work.architectureInferred &&
      `Without sysinfo.csv, the GPU is taken to be ${work.architecture} from its counters' names.`,
    lowerBound && `${level} traffic is a lower bound, and intensity an upper one: ${lowerBound}.`,
  ];
  return notes.filter((note) => typeof note === 'string');
}

export const ROOFLINE_PARAMETERS = {
  ...DISPATCH_PARAMETERS,
  level: choiceParameter(COUNTED_LEVELS),
  precision: textParameter('plain'),
  /** A row of roofline.csv. */
  device: textParameter('plain'),
};

export const rooflineView = declareView(
  { parameters: ROOFLINE_PARAMETERS, needs: ['gpu'], tab: { id: 'roofline', label: 'Roofline' } },
  (report, query) => rooflineOf(report, query),
);

export function rooflineOf(report: IndexedReport, query = readQuery(ROOFLINE_PARAMETERS)): Roofline {
  const run = report.profile.gpu!;
  const work = workOf(report);
  const devices = run.ceilings.map(({ device }) => device);
  const device = (devices.length > 0 ? oneOf(devices, query.device, 'device') : null) ?? devices.at(0) ?? null;
  const ceilings = run.ceilings.find((each) => each.device === device) ?? null;
  const precisions = PRECISIONS.filter((precision) => ceilings?.compute[precision]);
  const level = query.level ?? 'HBM';
  const precision =
    (precisions.length > 0 ? oneOf(precisions, query.precision, 'precision') : null) ??
    usualPrecision(work, precisions);
  const [bandwidth, peak] = [ceilings?.bandwidth[level], precision ? ceilings?.compute[precision] : undefined];
  const ridge = bandwidth && peak ? peak / bandwidth : null;

  const points: RooflinePoint[] = [];
  const unplotted: UnplottedKernel[] = [];
  for (const kernel of kernelsOf(report, query)) {
    const { id, name, calls, share } = kernel.row;
    const measured = measure(run, work, kernel, level, bandwidth);
    if ('reason' in measured) {
      unplotted.push({ id, name, calls, share, ...measured });
      continue;
    }
    const [intensity, gflops] = [measured.total / measured.bytes, measured.total / measured.nanoseconds];
    const attainableGflops = Math.min(peak!, intensity * bandwidth!);
    const roof: RooflinePoint['roof'] =
      ridge === null
        ? null
        : {
            bound: intensity < ridge ? 'memory' : 'compute',
            attainableGflops,
            percent: (100 * gflops) / attainableGflops,
          };
    const mainPrecision = largestKey(measured.flops)!;
    const caveat = [measured.caveat, roof && roof.percent > ABOVE_THE_ROOF_PERCENT && ABOVE_THE_ROOF]
      .filter(Boolean)
      .join(' ');
    points.push({ id, name, calls, share, intensity, gflops, mainPrecision, roof, caveat: caveat || null });
  }
  const choices = { levels: COUNTED_LEVELS, precisions, devices };
  const notes = notesOn(run, work, level, ceilings);
  return {
    level,
    precision,
    device,
    choices,
    ceilings,
    ridge,
    points,
    unplotted,
    notes,
    likelyCauses: likelyCauses(run),
  };
}
