import { availableParallelism, totalmem } from 'node:os';
import { limit, wholeNumberSetting, type LimitName } from '@/lib/base/limits';

const cpus = availableParallelism();
const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
const workers = Math.max(2, Math.min(4, Math.floor(cpus / 2)));

const SETTINGS = {
  jobWorkers: { variable: 'TICKSCOPE_JOB_WORKERS', preset: workers },
  jobMemoryBytes: { variable: 'TICKSCOPE_JOB_MEMORY_BYTES', preset: Math.floor(memory / 2) },
  jobSeconds: { variable: 'TICKSCOPE_JOB_SECONDS', preset: 3600 },
  leaseSeconds: { variable: 'TICKSCOPE_JOB_LEASE_SECONDS', preset: 15 },
  queryWorkers: { variable: 'TICKSCOPE_QUERY_WORKERS', preset: workers },
  queryMemoryBytes: { variable: 'TICKSCOPE_QUERY_MEMORY_BYTES', preset: Math.floor(memory / 2) },
  querySeconds: { variable: 'TICKSCOPE_QUERY_SECONDS', preset: 120 },
  queryCacheBytes: { variable: 'TICKSCOPE_QUERY_CACHE_BYTES', preset: Math.floor(Math.min(2 ** 30, memory / 16)) },
  partBytes: { variable: 'TICKSCOPE_UPLOAD_PART_BYTES', preset: 32 * 2 ** 20 },
  blobCacheBytes: { variable: 'TICKSCOPE_S3_CACHE_BYTES', preset: 10 * 2 ** 30 },
  drainSeconds: { variable: 'TICKSCOPE_DRAIN_SECONDS', preset: 25 },
};

export type SettingName = keyof typeof SETTINGS;

export function numberSetting(name: SettingName): { value: number; variable: string } {
  const { variable, preset } = SETTINGS[name];
  return { value: wholeNumberSetting(variable, preset), variable };
}

const LIMIT_NAMES: LimitName[] = [
  'uploadBytes',
  'inflatedBytes',
  'inflationRatio',
  'nesting',
  'members',
  'lineBytes',
  'stackDepth',
];

/** Makes a mistyped setting stop the start, and not some later job. */
export function checkSettings(): void {
  for (const name of Object.keys(SETTINGS)) numberSetting(name as SettingName);
  for (const name of LIMIT_NAMES) limit(name);
}
