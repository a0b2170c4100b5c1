// What stored symbol files are found by.

export const BUILD_PREFIX = 'build:';
export const STEM_PREFIX = 'stem:';

export const buildKey = (buildId: string): string => BUILD_PREFIX + buildId;
export const hostKey = (hostname: string): string => `host:${storable(hostname)}`;
export const attachedKey = (attachmentId: string, position: number): string => `${attachmentId}:${position}`;
export const stemKey = (path: string): string => STEM_PREFIX + stemOf(path);

/** What a binary and its debug file have in common: `billing` for `/opt/acme/billing` and `debug/billing.debug`. */
export function stemOf(path: string): string {
  return storable(path.slice(path.lastIndexOf('/') + 1))
    .toLowerCase()
    .replace(/\.(debug|dbg|sym)$/, '');
}

/** PostgreSQL refuses NUL in text, and long values in an index. */
export function storable(text: string): string {
  return text.replaceAll('\0', '\uFFFD').slice(-600).toWellFormed();
}
