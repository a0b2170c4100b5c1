import { frameAddress, FrameFlag, NONE, Space, type FrameLabel, type Profile } from '@/lib/profile/profile';
import { isReason } from '@/lib/profile/reasons';
import type { CodeObject } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { isBoundaryMarker } from './aliases';
import { demangle } from './demangle';
import type { SplitFiles } from './dwarf/split-files';
import { ElfCatalog } from './elf-catalog';
import { Evidence } from './evidence';
import { GpuResolver } from './gpu/resolver';
import { KernelResolver } from './kernel/kernel-resolver';
import type { CodeAddress } from './machine-code/code-holder';
import { named, unknown, type ResolvedFrame } from './resolved-frame';
import { fillMappings } from './user/fill-mappings';
import { UserResolver, type UserAddress } from './user/user-resolver';

type Frames = Pick<Profile, 'frames' | 'labels'>;

/** Tools that take the nearest symbol below an address, whatever its size, give themselves away by the offset. */
function looksStretched({ name, object, offset = 0 }: FrameLabel, space: number): boolean {
  if (name === null) return false;
  if (space !== Space.KERNEL) return offset >= 0x20 && (name === '_init' || name === '_fini');
  if (isBoundaryMarker(name)) return true;
  const inModule = object !== null && object !== 'vmlinux';
  return inModule && offset >= (/^cleanup_module$|_(exit|fini|cleanup)$/.test(name) ? 4096 : 32_768);
}

/** Sends each frame to the resolver of its space, and keeps the names that the input already has. */
export class FrameResolver {
  readonly kernel: KernelResolver;
  readonly user: UserResolver;
  readonly gpu: GpuResolver;
  readonly splitFiles: SplitFiles;
  /** The profile, with mappings and modules filled in from the symbol files. */
  readonly profile: Profile;

  constructor(
    recorded: Profile,
    files: SymbolFile[],
    readonly evidence = new Evidence(files),
  ) {
    const catalog = new ElfCatalog(this.evidence);
    this.splitFiles = catalog.splitFiles;
    this.kernel = new KernelResolver(recorded, this.evidence, catalog);
    const addressSpaces = fillMappings(recorded, this.evidence);
    this.profile = { ...recorded, addressSpaces, kernel: { ...recorded.kernel, modules: this.kernel.loadedModules } };
    this.user = new UserResolver(this.profile, this.evidence, catalog);
    this.gpu = new GpuResolver(this.profile, files);
  }

  /** `tables` are the profile's own, or an extension of them. */
  resolve(tables: Frames, frame: number): ResolvedFrame {
    const { frames, labels } = tables;
    if (frames.space[frame] === Space.GPU) return this.gpu.resolve(tables, frame);
    return this.resolveAs(frames, frame, frames.label[frame] === NONE ? undefined : labels[frames.label[frame]]);
  }

  private resolveAs(frames: Frames['frames'], frame: number, label: FrameLabel | undefined): ResolvedFrame {
    const space = frames.space[frame];
    const back = frames.flags[frame] & FrameFlag.RETURN_ADDRESS ? 1 : 0;
    const hasAddress = !(frames.flags[frame] & FrameFlag.NO_ADDRESS);
    const at: UserAddress | null = hasAddress
      ? {
          high: frames.addressHigh[frame],
          low: frames.addressLow[frame],
          back,
          addressSpace: frames.addressSpace[frame],
          monotonicNs: label?.monotonicNs,
        }
      : null;

    if (label?.name) return this.fromLabel(label, space, at);
    if (label?.reason && isReason(label.reason)) return unknown(this.objectOf(label, space, at), label.reason);
    if (space === Space.USER && label) return this.user.resolveUnnamed(label, at);
    if (!at) return unknown(null, 'unresolved-upstream');
    return space === Space.USER
      ? this.user.resolve(at)
      : this.kernel.resolve(frameAddress(frames, frame) - BigInt(back));
  }

  /** Where a frame's instruction is. For a frame that the input has named, only if the files agree with that name. */
  findCode({ frames, labels }: Frames, frame: number): CodeAddress | undefined {
    if (frames.space[frame] === Space.GPU) return undefined;
    const label = frames.label[frame] === NONE ? undefined : labels[frames.label[frame]];
    const resolved = this.resolveAs(frames, frame, label && { ...label, name: null });
    const { inCode } = resolved;
    if (!inCode || !label?.name) return inCode;
    if (label.offset === undefined) {
      // Some tools leave out a function's parameters.
      const name = resolved.status === 'named' ? `${demangle(resolved.name)}(` : '';
      return name.startsWith(`${demangle(label.name)}(`) ? inCode : undefined;
    }
    const back = frames.flags[frame] & FrameFlag.RETURN_ADDRESS ? 1 : 0;
    const offset = inCode.address - (inCode.holder.extentAt(inCode.address)?.start ?? NaN);
    return label.offset === offset || label.offset === offset + back ? inCode : undefined;
  }

  private fromLabel(label: FrameLabel, space: number, at: UserAddress | null): ResolvedFrame {
    const { name, otherNames, offset, file = null, line = 0 } = label;
    const object = this.objectOf(label, space, at);
    if (object && !object.candidates.some(({ match }) => match === 'upstream')) {
      object.candidates.push({
        file: this.profile.name,
        status: 'used',
        match: 'upstream',
        detail: 'names in the input',
      });
    }
    const place = file !== null || line > 0 ? { file, line, inlined: [] } : undefined;
    // kiinfo names user code by the maps taken after the trace, whatever ran there before.
    const { collector, recording } = this.profile;
    const isByLaterMaps = space === Space.USER && collector === 'linuxki' && !recording.callGaps;
    return named(
      object,
      { name: name!, otherNames, offset, place },
      {
        file: label.unverified ? 'upstream-doubt' : 'named-by-recorder',
        mapping: isByLaterMaps ? 'trace-gap' : 'not-needed',
        symbol: looksStretched(label, space) ? 'stretched' : 'covers',
      },
    );
  }

  private objectOf(label: FrameLabel, space: number, at: UserAddress | null): CodeObject | null {
    if (space === Space.KERNEL) return label.object === null ? null : this.kernel.objectNamed(label.object);
    return this.user.objectOf(label, at);
  }
}
