import { UsageError } from '@/lib/base/errors';
import { formatList } from '@/lib/base/format';
import { frameAddress, FrameFlag, NONE, Space, type Profile } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { demangle } from '../demangle';
import { isNamed } from './gpu-code';
import { LONGEST_KERNEL, type FrameTables, type GpuResolver } from './resolver';

interface Located {
  tables: FrameTables;
  frame: number;
}

function gpuFrames({ frames }: Profile): number[] {
  return [...frames.space.keys()].filter((frame) => frames.space[frame] === Space.GPU);
}

/** The kernels that a relative address can be meant for: those with a known start, else those of the backtraces. */
function kernelsOf(profile: Profile, resolver: GpuResolver): string[] {
  const ofBacktraces = profile.debugger?.backtraces.flatMap(({ gpu }) => gpu?.kernelFrame ?? []) ?? [];
  const names = [...new Set(ofBacktraces)].flatMap((frame) => {
    const resolved = resolver.resolve(profile, frame);
    return resolved.status === 'named' ? resolved.name : [];
  });
  return [...new Set(resolver.entries.length > 0 ? resolver.entries.map(({ name }) => name) : names)];
}

function startOf(profile: Profile, resolver: GpuResolver, kernel: string): bigint | undefined {
  const entry = resolver.entries.find(({ name }) => isNamed(name, kernel) || isNamed(kernel, name));
  if (entry) return entry.address;
  const uris = profile.addressSpaces
    .flatMap(({ mappings }) => mappings ?? [])
    .filter(({ path }) => path.includes('://'));
  for (const mapping of uris) {
    const loaded = resolver.codeOf(mapping);
    const found = loaded?.code.functionNamed(kernel);
    if (found) return loaded!.bias + BigInt(found.start);
  }
  return undefined;
}

function virtualFrame(profile: Profile, resolver: GpuResolver, address: bigint, flags: number): Located {
  const { frames, addressSpaces } = profile;
  const onGpu = gpuFrames(profile).filter((frame) => frames.addressSpace[frame] !== NONE);
  const own = onGpu.find((frame) => frames.flags[frame] === flags && frameAddress(frames, frame) === address);
  if (own !== undefined) return { tables: profile, frame: own };
  const mapped = [...addressSpaces.keys()].find((space) => resolver.mappingAt(space, address)?.path.includes('://'));
  const builder = new StackBuilder();
  const context = builder.context(Space.GPU, flags, mapped ?? frames.addressSpace[onGpu[0]] ?? NONE);
  return { frame: builder.frameAt(address, context), tables: builder.finish() };
}

/** Whether a virtual address is one of the GPU's frames, in a code object, or in reach of a kernel's start. */
export function isGpuAddress(profile: Profile, address: bigint): boolean {
  const { frames, addressSpaces } = profile;
  const known = gpuFrames(profile).filter((frame) => !(frames.flags[frame] & FrameFlag.NO_ADDRESS));
  if (known.some((frame) => frameAddress(frames, frame) === address)) return true;
  const mapping = addressSpaces
    .flatMap(({ mappings }) => mappings ?? [])
    .find(({ start, end }) => start <= address && address < end);
  if (mapping?.path.includes('://')) return true;
  const isOnHost = frames.space.some((space, frame) => space === Space.USER && frameAddress(frames, frame) === address);
  if (mapping?.executable || isOnHost) return false;
  return known.some((frame) => {
    const distance = address - frameAddress(frames, frame);
    return distance >= 0 && distance < LONGEST_KERNEL;
  });
}

/**
 * The frame for a GPU address as a person types it: virtual, or relative to a kernel as `KERNEL+6a0`, `+6a0` or a bare
 * small number. It is the report's own frame where there is one, and else the only one of new tables.
 */
export function locateGpuAddress(
  profile: Profile,
  resolver: GpuResolver,
  text: string,
  returnAddress = false,
): Located {
  const [, named, digits] = /^(?:(.*?)(?<!\s)\s*\+\s*)?(?:0x)?0*([\da-f]{1,16})$/i.exec(text.trim()) ?? [];
  if (!digits)
    throw new UsageError(`"${text}" is not a GPU address. Give one in hex, such as 0x7f52c4fae0a0 or my_kernel+0x6a0.`);
  const value = BigInt(`0x${digits}`);
  const flags = returnAddress ? FrameFlag.RETURN_ADDRESS : 0;
  if (named === undefined && value >= LONGEST_KERNEL) return virtualFrame(profile, resolver, value, flags);

  const kernels = named ? [named] : kernelsOf(profile, resolver);
  if (kernels.length !== 1) {
    const known = kernels.length > 0 ? ` This report has ${formatList(kernels.map(demangle))}.` : '';
    throw new UsageError(`Say which kernel "${text}" is relative to, as in my_kernel+0x${digits}.${known}`);
  }
  const start = startOf(profile, resolver, kernels[0]);
  if (start !== undefined) return virtualFrame(profile, resolver, start + value, flags);
  if (!resolver.kernelsNamed(kernels[0]).some(({ kernel }) => value < kernel.size)) {
    throw new UsageError(
      `The log does not show where ${kernels[0]} begins, and no attached GPU code has a kernel of that name and length.`,
    );
  }
  const builder = new StackBuilder();
  return {
    frame: builder.labelledFrame(Space.GPU, { name: kernels[0], object: null, offset: Number(value) }),
    tables: builder.finish(),
  };
}
