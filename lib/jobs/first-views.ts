// A very large report takes seconds to load and index, and findings read tables that no first screen shows. The job that
// names a report has all that in hand, so it also stores the answers that the first screen needs.
import { VERSION } from '@/lib/store/package-root';
import { ANALYSIS_VERSION } from './analysis-version';

export const FIRST_VIEWS = [
  'about',
  'overview',
  'stateSplit',
  'cpuSplit',
  'timeline',
  'findings',
  'flame',
  'interruptTime',
] as const;

export interface FirstViews {
  /** Answers of another release may have another shape, and are not used. */
  release: string;
  /** Each view's JSON, unfiltered. One that is missing is worked out like any other. */
  answers: Partial<Record<string, string>>;
}

export const RELEASE = `${VERSION}/${ANALYSIS_VERSION}`;
