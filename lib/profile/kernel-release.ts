import type { HostFacts } from './profile';

/** Undefined where the capture does not say which kernel ran. */
export function isLinuxAtLeast({ kernelRelease }: HostFacts, major: number, minor: number): boolean | undefined {
  const [, first, second] = /^(\d+)\.(\d+)/.exec(kernelRelease ?? '')?.map(Number) ?? [];
  return first === undefined ? undefined : first > major || (first === major && second >= minor);
}
