import { signed, type PprofMessage } from './message';

/** One event of the report, and how a sample's values give its count and weight. */
interface SampleType {
  name: string;
  weightUnit: string | null;
  /** Indexes into a sample's values. */
  value: number;
  count: number | null;
  /** The weight of one sample, where the profile states it; else 0. */
  period: number;
  isPreferred?: boolean;
}

/** Writers pair a count with the amount after it: samples and cpu, alloc_objects and alloc_space. */
export function sampleTypesOf({ fields, strings }: PprofMessage, isOwnExport: boolean): SampleType[] {
  const { sampleType: sampleTypes, periodType } = fields;
  const text = (index?: number | bigint): string => strings[Number(index ?? 0)] ?? '';
  const isCount = (index: number): boolean => /^(count|samples?|)$/.test(text(sampleTypes[index].unit));
  const types = sampleTypes.map(({ type, unit }, index): SampleType => {
    const name = text(type) || `value ${index + 1}`;
    const isPaired = index > 0 && isCount(index - 1) && (isOwnExport || !isCount(index));
    if (isCount(index) && !isPaired) return { name, weightUnit: null, value: index, count: index, period: 0 };
    const hasPeriod = text(periodType?.type) === name && text(periodType?.unit) === text(unit);
    return {
      name,
      weightUnit: text(unit),
      value: index,
      count: isPaired ? index - 1 : null,
      period: hasPeriod ? signed(fields.period) : 0,
    };
  });
  // An export is of one event, whose counts and weights are the two types.
  if (isOwnExport) return types.slice(-1);
  // profile.proto: where no default is named, it is the last.
  const preferred = types.find(({ name }) => name === text(fields.defaultSampleType)) ?? types.at(-1);
  return types.map((type) => (type === preferred ? { ...type, isPreferred: true } : type));
}

export function countOf({ value, count, period }: SampleType, values: number[]): number {
  if (count !== null) return values[count];
  return period > 0 && values[value] % period === 0 ? values[value] / period : 1;
}
