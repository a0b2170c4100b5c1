import { framesOfStack } from '@/lib/profile/profile';
import type { FunctionInfo } from './function-index';
import type { IndexedReport } from './indexed-report';

/** The functions of one stack, leaf first. Empty for NONE. */
export function functionsOfStack({ profile, names, functions }: IndexedReport, stack: number): FunctionInfo[] {
  return framesOfStack(profile.stacks, stack).map((frame) => functions.infos[names.frames.func[frame]]);
}
