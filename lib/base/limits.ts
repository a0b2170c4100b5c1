import { LimitError, UsageError } from './errors';
import { formatBytes, formatCount } from './format';

const LIMITS = {
  uploadBytes: { variable: 'TICKSCOPE_MAX_UPLOAD_BYTES', preset: 20 * 2 ** 30, what: 'upload size' },
  inflatedBytes: { variable: 'TICKSCOPE_MAX_INFLATED_BYTES', preset: 400 * 2 ** 30, what: 'inflated size' },
  inflationRatio: { variable: 'TICKSCOPE_MAX_INFLATION_RATIO', preset: 500, what: 'compression ratio' },
  nesting: { variable: 'TICKSCOPE_MAX_NESTING', preset: 8, what: 'archives within archives' },
  members: { variable: 'TICKSCOPE_MAX_MEMBERS', preset: 200_000, what: 'files in an upload' },
  pathLength: { variable: 'TICKSCOPE_MAX_PATH_LENGTH', preset: 8192, what: 'characters in a file’s path' },
  lineBytes: { variable: 'TICKSCOPE_MAX_LINE_BYTES', preset: 4 * 2 ** 20, what: 'line length' },
  stackDepth: { variable: 'TICKSCOPE_MAX_STACK_DEPTH', preset: 16_384, what: 'stack depth' },
} as const;

export type LimitName = keyof typeof LIMITS;

const UNIT_POWERS: Record<string, number> = { '': 0, K: 1, M: 2, G: 3, T: 4 };

/** An environment variable that holds a whole number, optionally with K, M, G or T; else the preset. */
export function wholeNumberSetting(variable: string, preset: number): number {
  const setting = process.env[variable]?.trim();
  if (!setting) return preset;
  const match = /^(\d+)\s*([KMGT]?)(?:i?B)?$/i.exec(setting);
  if (!match) throw new UsageError(`${variable} is "${setting}", but must be a whole number such as 500 or 20G.`);
  return Number(match[1]) * 1024 ** UNIT_POWERS[match[2].toUpperCase()];
}

export function limit(name: LimitName): number {
  return wholeNumberSetting(LIMITS[name].variable, LIMITS[name].preset);
}

export function limitExceeded(name: LimitName, file: string): LimitError {
  const { variable, what } = LIMITS[name];
  const value = name.endsWith('Bytes') ? formatBytes(limit(name)) : formatCount(limit(name));
  return new LimitError(`${file}: past the limit on ${what} (${value}). ${variable} raises it.`);
}
