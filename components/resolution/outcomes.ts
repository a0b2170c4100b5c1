import { UNVERIFIED_MEANING } from '@/lib/profile/marks';
import type { SpaceName } from '@/lib/profile/profile';
import { isReason, REASON_MEANINGS } from '@/lib/profile/reasons';
import type { CodeObject, MatchKind } from '@/lib/profile/report';
import type { Outcome } from '@/lib/views/resolution/resolution';

export const RESOLVER_NAMES: Record<SpaceName, string> = {
  user: 'User resolver',
  kernel: 'Kernel resolver',
  gpu: 'GPU resolver',
};

export const MATCH_NAMES: Record<MatchKind, string> = {
  capture: 'Came with the trace',
  'build-id': 'Build id',
  debuglink: 'Debuglink checksum',
  'same-boot': 'Same boot',
  'process-id': 'Process id',
  path: 'Name and layout',
  upstream: 'Named in the input',
};

export function outcomeName(outcome: Outcome): string {
  if (isReason(outcome)) return outcome;
  return outcome === 'named' ? 'Named' : 'Named, unverified';
}

export function outcomeMeaning(outcome: Outcome): string {
  if (isReason(outcome)) return REASON_MEANINGS[outcome];
  return outcome === 'named' ? 'The leaf has its name' : UNVERIFIED_MEANING;
}

export function objectName({ path, kind }: Pick<CodeObject, 'path' | 'kind'>): string {
  return path ?? (kind === 'jit' ? 'JIT code' : 'Code without a file');
}
