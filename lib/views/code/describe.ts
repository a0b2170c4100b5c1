// Words that the pages and the command line share.
import { baseName, formatAddress } from '@/lib/base/format';
import type { Target } from './listing';

export const SKID =
  'A sample often lands an instruction or a few after the one that took the time (skid), so look just above a hot one.';

export const UNVERIFIED_SOURCE =
  'It was matched by its path. The debug information has no checksum to prove that it is the version that was compiled.';

export const UNVERIFIED_CODE = 'The file that holds this code could not be proved to be the one that ran.';

/** "hot.cpp:12". */
export function describePosition({ file, line }: { file: string | null; line: number }): string {
  return `${baseName(file ?? '?')}${line > 0 ? `:${line}` : ', no line'}`;
}

/** "memcpy@plt", or "main+0x2c". */
export function describeTarget({ name, offset }: Target): string {
  return offset > 0 ? `${name}+${formatAddress(offset)}` : name;
}
