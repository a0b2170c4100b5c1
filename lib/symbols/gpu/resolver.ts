import { baseName, formatAddress, formatList } from '@/lib/base/format';
import { frameAddress, FrameFlag, NONE, type FrameLabel, type Mapping, type Profile } from '@/lib/profile/profile';
import { isReason, type Reason } from '@/lib/profile/reasons';
import type { CodeObject } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { newObject, refusal } from '../elf-catalog';
import type { Grounds } from '../proof';
import { named, unknown, type ResolvedFrame } from '../resolved-frame';
import { GpuCatalog, parseUri, usedCandidate, type FoundCode, type FoundKernel, type LoadedCode } from './catalog';
import { isNamed } from './gpu-code';

export type FrameTables = Pick<Profile, 'frames' | 'labels'>;

/** Where the log shows a kernel to begin. */
export interface KernelEntry {
  name: string;
  address: bigint;
  addressSpace: number;
}

/** No kernel is longer, so an address further than this from a kernel's start is not in it. */
export const LONGEST_KERNEL = 2 ** 24;

const ATTACH_CUBIN = 'Attach the cubin, or the program or library that holds it, built with -lineinfo or -G.';
const REMEDIES = {
  noEntry: `The log does not show where this GPU code was loaded. In cuda-gdb, run "x/i $pc" there and upload that output too. ${ATTACH_CUBIN}`,
  noTable:
    'The log does not show where this code object was loaded. Run "info sharedlibrary" in rocgdb, and upload that output too.',
  inMemory:
    'This code object was loaded from memory, so no file on disk is known to hold it. Attach the code object itself, or run again with HSA_LOADER_ENABLE_MMAP_URI=1 and attach the program.',
  gap: 'Attach a build of the same GPU code that has not been stripped.',
};

function pastTheEnd({ file, kernel }: FoundKernel): string {
  return (
    `The address is past the end of the nearest kernel, which is ${formatAddress(kernel.size)} bytes long in ${file.name}. ` +
    'If other code lies there, the log does not show where it begins: in cuda-gdb, run "x/i $pc" there and upload that output too.'
  );
}

function withRemedy(object: CodeObject | null, reason: Reason, summary: string): ResolvedFrame {
  return unknown(object, reason, { summary, commands: [] });
}

function lookUp({ file, code }: FoundCode, address: number, object: CodeObject): ResolvedFrame {
  const found = code.functionAt(address);
  const place = code.placeAt(address);
  const name = found?.name ?? place?.functionName;
  if (name === undefined) return withRemedy(object, 'symbol-gap', REMEDIES.gap);
  const symbolSource = { file: file.name, table: found ? '.symtab' : 'DWARF' };
  return named(
    object,
    { name, offset: found && address - found.start, place, symbolSource },
    { file: 'likely-file', mapping: 'recorded', symbol: 'covers' },
  );
}

/** Names addresses in GPU code: through rocgdb's list of code objects, or by their distance from a kernel's start. */
export class GpuResolver {
  readonly entries: KernelEntry[];
  private readonly catalog: GpuCatalog;
  private readonly objects = new Map<string, CodeObject>();
  private readonly loaded = new Map<Mapping, LoadedCode | null>();
  private readonly kernels = new Map<string, FoundKernel[]>();

  constructor(
    private readonly profile: Profile,
    files: SymbolFile[],
  ) {
    const { frames, labels } = profile;
    this.catalog = new GpuCatalog(files);
    this.entries = (profile.debugger?.kernelEntries ?? []).flatMap((frame) => {
      const { name } = labels[frames.label[frame]];
      return name === null
        ? []
        : { name, address: frameAddress(frames, frame), addressSpace: frames.addressSpace[frame] };
    });
  }

  /** Read after resolving. */
  get warnings(): string[] {
    return [...this.catalog.warnings];
  }

  resolve({ frames, labels }: FrameTables, frame: number): ResolvedFrame {
    const label = frames.label[frame] === NONE ? undefined : labels[frames.label[frame]];
    const back = frames.flags[frame] & FrameFlag.RETURN_ADDRESS ? 1 : 0;
    const address = frames.flags[frame] & FrameFlag.NO_ADDRESS ? null : frameAddress(frames, frame);
    const found = this.fromCode(label, address, frames.addressSpace[frame], back);
    const stated = label?.file ? { file: label.file, line: label.line ?? 0, inlined: [] } : undefined;
    if (!label?.name) return stated ? { ...found, place: stated } : found;

    // The debugger read the code that ran, so its name stands, and a file that disagrees adds nothing to it.
    const { name, offset } = label;
    const file = label.unverified ? 'upstream-doubt' : 'named-by-recorder';
    const grounds: Grounds = { file, mapping: 'not-needed', symbol: 'covers' };
    const { object, mapping, inKernel } = found;
    if (found.status === 'named') {
      if (isNamed(found.name, name)) return { ...found, name, grounds, place: stated ?? found.place };
      const isCalledByKernel = !stated && inKernel?.name === name && address === null;
      if (isCalledByKernel) return found;
    }
    return { ...named(object, { name, offset, place: stated }, grounds), mapping, inKernel };
  }

  /** The code objects that hold the kernel, for the GPU that the log names, or for any. */
  kernelsNamed(name: string): FoundKernel[] {
    if (!this.kernels.has(name))
      this.kernels.set(name, this.catalog.withKernel(name, this.profile.debugger?.gpuArchitecture ?? null));
    return this.kernels.get(name)!;
  }

  mappingAt(addressSpace: number, address: bigint): Mapping | undefined {
    return this.profile.addressSpaces[addressSpace]?.mappings?.find(
      ({ start, end }) => start <= address && address < end,
    );
  }

  /** The code object of one of rocgdb's mappings, if it was supplied. */
  codeOf(mapping: Mapping): LoadedCode | null {
    if (!this.loaded.has(mapping)) {
      const uri = parseUri(mapping.path);
      const { loaded = null, candidates = [] } = uri ? this.catalog.loadedAt(mapping, uri) : {};
      this.object(mapping.path).candidates = candidates;
      this.loaded.set(mapping, loaded);
    }
    return this.loaded.get(mapping)!;
  }

  private object(path: string): CodeObject {
    if (!this.objects.has(path)) this.objects.set(path, newObject('gpu', path));
    return this.objects.get(path)!;
  }

  private fromCode(
    label: FrameLabel | undefined,
    address: bigint | null,
    addressSpace: number,
    back: number,
  ): ResolvedFrame {
    const object = label?.object ? this.object(label.object) : null;
    if (label?.reason && isReason(label.reason)) return unknown(object, label.reason);
    const mapping = address === null ? undefined : this.mappingAt(addressSpace, address);
    if (mapping) return { ...this.inCodeObject(mapping, address!, back), mapping };
    if (label?.name && label.offset !== undefined) return this.inKernel(label.name, label.offset, back, true);

    const below = this.entries.filter(
      (entry) => entry.addressSpace === addressSpace && address !== null && entry.address <= address,
    );
    const entry = below.sort((a, b) => Number(b.address - a.address)).at(0);
    if (entry && address! - entry.address < LONGEST_KERNEL) {
      const isStated = label?.name != null && isNamed(entry.name, label.name);
      return this.inKernel(entry.name, Number(address! - entry.address), back, isStated);
    }
    const isAmd = object !== null || this.profile.debugger?.tool === 'rocgdb';
    return withRemedy(object, 'no-maps', isAmd ? REMEDIES.noTable : REMEDIES.noEntry);
  }

  private inCodeObject(mapping: Mapping, address: bigint, back: number): ResolvedFrame {
    const loaded = this.codeOf(mapping);
    const object = this.object(mapping.path);
    if (loaded) {
      const elfAddress = Number(address - loaded.bias) - back;
      const found = lookUp(loaded, elfAddress, object);
      const inKernel =
        found.status === 'named' && found.offset !== undefined
          ? { name: found.name, offset: found.offset + back }
          : undefined;
      return { ...found, elfAddress, inKernel };
    }
    const path = parseUri(mapping.path)?.path;
    if (!path) return withRemedy(object, 'no-symbols', REMEDIES.inMemory);
    return object.candidates.length > 0
      ? withRemedy(object, 'symbols-mismatch', `Attach the build of ${path} that was being debugged.`)
      : withRemedy(
          object,
          'no-symbols',
          `Attach ${path}, which holds this GPU code, or the code object taken out of it.`,
        );
  }

  /** `isStated`: the log says that the address is in this kernel, and not merely somewhere after its start. */
  private inKernel(name: string, offset: number, back: number, isStated: boolean): ResolvedFrame {
    const inKernel = { name, offset };
    const builds = this.kernelsNamed(name);
    const covering = builds.filter(({ kernel }) => offset - back < kernel.size);
    if (covering.length === 0) {
      if (!isStated && builds.length > 0) return withRemedy(null, 'no-maps', pastTheEnd(builds[0]));
      if (!isStated) return withRemedy(null, 'no-symbols', ATTACH_CUBIN);
      for (const { file } of builds) {
        this.catalog.warnings.add(
          `${file.name} was refused for ${name}: the log has an address past the end of its kernel, so it is another build.`,
        );
      }
      return { ...withRemedy(null, 'no-symbols', ATTACH_CUBIN), inKernel };
    }

    const object = this.object(baseName(covering[0].file.name));
    const answers = covering.map((build) => lookUp(build, build.kernel.start + offset - back, object));
    const withLines = answers.filter((answer) => answer.place);
    const distinct = new Set(
      (withLines.length > 0 ? withLines : answers).map((answer) =>
        JSON.stringify([answer.status === 'named' && answer.name, answer.place]),
      ),
    );
    if (distinct.size === 1) {
      const chosen = withLines.at(0) ?? answers[0];
      const used = usedCandidate(covering[answers.indexOf(chosen)]);
      object.candidates = [used, ...object.candidates.filter(({ file }) => file !== used.file)];
      return { ...chosen, inKernel };
    }
    const built = formatList(covering.map(({ architecture, file }) => architecture ?? file.name));
    const why = `it has the kernel in several builds (${built}) that put this address on different lines`;
    const remedy = 'Attach only the build that ran, or add the output of "info cuda devices" to the log.';
    if (object.candidates.length === 0)
      object.candidates.push(refusal(`${why}. ${remedy.slice(0, -1)}`, covering[0].file));
    return { ...withRemedy(object, 'symbols-mismatch', remedy), inKernel: isStated ? inKernel : undefined };
  }
}
