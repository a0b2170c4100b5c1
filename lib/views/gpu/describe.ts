import { formatCount } from '@/lib/base/format';
import type { GpuLaunch, GpuTool } from '@/lib/profile/gpu';
import type { RooflinePoint } from './roofline';

export const NOT_COLLECTED = 'not collected';

export const TOOL_NAMES: Record<GpuTool, string> = {
  rocprof: 'rocprof',
  rocprofv2: 'rocprofv2',
  rocprofv3: 'rocprofv3',
  'rocprofiler-compute': 'rocprofiler-compute',
  nsys: 'Nsight Systems',
};

/** "1,024×1,024", without trailing dimensions of one. */
export function formatSize(size: number[] | null | undefined): string | null {
  const last = size?.findLastIndex((length) => length !== 1) ?? 0;
  return (
    size
      ?.slice(0, Math.max(1, last + 1))
      .map(formatCount)
      .join('×') ?? null
  );
}

/** "64v 4a 32s" for vector, accumulation and scalar registers. NVIDIA has one kind only. */
export function formatRegisters(launch: GpuLaunch | null): string | null {
  if (!launch) return null;
  const { vectorRegisters: vector, accumulationRegisters: accumulation, scalarRegisters: scalar } = launch;
  if (scalar === null && accumulation === null) return vector === null ? null : String(vector);
  const parts = [vector !== null && `${vector}v`, accumulation && `${accumulation}a`, scalar !== null && `${scalar}s`];
  return parts.filter(Boolean).join(' ');
}

/** Three significant digits, or the whole number where that has more. */
export function formatFigure(value: number): string {
  return Math.abs(value) >= 100 ? formatCount(value) : String(Number(value.toPrecision(3)));
}

export function formatChange(value: number, format: (size: number) => string): string {
  return `${value > 0 ? '+' : value < 0 ? '-' : ''}${format(Math.abs(value))}`;
}

/** "memory-bound, at 62% of the roof". */
export function describeRoof({ roof }: RooflinePoint): string {
  return roof ? `${roof.bound}-bound, at ${formatFigure(roof.percent)}% of the roof` : 'no ceilings';
}

/** A kernel's name and its parameters, without `void `, which every kernel returns. */
export function splitSignature(signature: string): [name: string, parameters: string] {
  const text = signature.replace(/^void /, '');
  let depth = 0;
  for (let at = text.length - 1; at > 0 && text.endsWith(')'); at--) {
    if (text[at] === ')') depth++;
    else if (text[at] === '(' && --depth === 0) return [text.slice(0, at), text.slice(at)];
  }
  return [text, ''];
}

/** A C++ name without its return type, parameters and the middle of its template arguments, for titles. */
export function shortName(signature: string, longest = 70): string {
  const [name] = splitSignature(signature);
  return name.length > longest ? `${name.slice(0, longest - 21)}…${name.slice(-20)}` : name;
}
