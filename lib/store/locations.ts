import { join } from 'node:path';
import { UsageError } from '@/lib/base/errors';
import type { DatabaseLocation } from './database';

export interface BucketLocation {
  bucket: string;
  /** Ends in `/`. */
  prefix: string;
  endpoint?: string;
  region: string;
}

export function databaseLocation(dataDirectory: string): DatabaseLocation {
  const url = process.env.DATABASE_URL;
  if (!url) return { provider: 'sqlite', path: join(dataDirectory, 'tickscope.db') };
  if (/^postgres(ql)?:\/\//.test(url)) return { provider: 'postgresql', url };
  throw new UsageError('DATABASE_URL must begin with postgresql://. Unset it to use the embedded database.');
}

/** Null when blobs are kept in the data directory. The SDK finds the credentials by its usual chain. */
export function bucketLocation(): BucketLocation | null {
  const { env } = process;
  const bucket = env.TICKSCOPE_S3_BUCKET;
  if (!bucket) return null;
  return {
    bucket,
    prefix: (env.TICKSCOPE_S3_PREFIX || 'tickscope').replace(/(?<!\/)\/*$/, '/'),
    endpoint: env.TICKSCOPE_S3_ENDPOINT || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined,
    region: env.AWS_REGION || 'us-east-1',
  };
}
