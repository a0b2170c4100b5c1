import type { Location } from 'pprof-format';
import { frameFromText } from '@/lib/profile/frame-text';
import { FrameFlag, NONE, Space, type FrameLabel, type KernelLayout, type Mapping } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { isKernelAddress } from '../common/address';
import { isAnonymousMemory, moduleOfPath } from '../common/perf-conventions';
import { parsePlaceholder, type Placeholder } from '../common/placeholders';
import type { TaskTable } from '../common/task-table';
import { signed, type PprofMessage } from './message';

/** A bigint where it is large: some writers use addresses as ids. */
type Id = Location['id'];

interface LocationFrames {
  /** The function first, then the calls inlined into it. */
  frames: number[];
  inKernel: boolean;
}

const KERNEL_FILE = /^\[kernel(\.kallsyms)?\]|(^|\/)vmlinu[xz][^/]*$/;
const NAMELESS: FrameLabel = { name: null, object: null, reason: 'unresolved-upstream' };

function byId<Message extends { id: Id }>(messages: Message[]): Map<Id, Message> {
  return new Map(messages.map((message) => [message.id, message]));
}

/** Turns a profile's locations into frames. */
export class Locations {
  readonly builder = new StackBuilder();
  private readonly known = new Map<number, Map<Id, LocationFrames>>();
  private readonly locations;
  private readonly mappings;
  private readonly functions;

  constructor(
    private readonly message: PprofMessage,
    private readonly tasks: TaskTable,
    private readonly isOwnExport: boolean,
  ) {
    this.locations = byId(message.fields.location);
    this.mappings = byId(message.fields.mapping);
    this.functions = byId(message.fields.function);
  }

  has(id: Id): boolean {
    return this.locations.has(id);
  }

  framesOf(id: Id, process: number, isCaller: boolean): LocationFrames {
    const key = process * 2 + Number(isCaller);
    let known = this.known.get(key);
    if (!known) this.known.set(key, (known = new Map()));
    let found = known.get(id);
    if (!found) {
      const location = this.locations.get(id)!;
      known.set(id, (found = this.isOwnExport ? this.exported(location) : this.foreign(location, process, isCaller)));
    }
    return found;
  }

  kernelLayout(): KernelLayout {
    for (const id of this.mappings.keys()) {
      const { path, buildId, offset } = this.mappingOf(id)!;
      if (!KERNEL_FILE.test(path)) continue;
      // Converters of perf.data keep perf's record of where the kernel was loaded.
      const symbol = /^\[kernel\.kallsyms\](\w+)$/.exec(path)?.[1];
      return { buildId, anchor: symbol && offset !== 0n ? { symbol, address: offset } : undefined, modules: [] };
    }
    return { modules: [] };
  }

  private text(index: Id | undefined): string {
    return this.message.strings[Number(index ?? 0)] ?? '';
  }

  private mappingOf(id: Id): Mapping | null {
    const found = this.mappings.get(id);
    if (!found) return null;
    const file = this.text(found.filename);
    const path = isAnonymousMemory(file) ? '' : file.replace(/ \(deleted\)$/, '');
    const [start, end, offset] = [found.memoryStart, found.memoryLimit, found.fileOffset].map(BigInt);
    const mapping: Mapping = { start, end, offset, executable: true, path };
    if (path !== '' && path !== file) mapping.deleted = true;
    const buildId = this.text(found.buildId).toLowerCase();
    if (/^[0-9a-f]+$/.test(buildId)) mapping.buildId = buildId;
    return mapping;
  }

  private exported({ line: lines }: Location): LocationFrames {
    const texts = lines.map(({ functionId }) => frameFromText(this.text(this.functions.get(functionId)?.systemName)));
    const frames = texts.map(({ space, label }) => this.builder.labelledFrame(space, label));
    return { frames: frames.reverse(), inKernel: texts[0]?.space === Space.KERNEL };
  }

  private foreign(location: Location, process: number, isCaller: boolean): LocationFrames {
    const { builder } = this;
    const address = BigInt(location.address);
    const mapping = this.mappingOf(location.mappingId);
    const path = mapping?.path ?? '';
    const module = moduleOfPath(path);
    const inKernel =
      KERNEL_FILE.test(path) || module !== null || (isKernelAddress(Number(address >> 32n)) && path !== '[vsyscall]');
    const object = module ?? (KERNEL_FILE.test(path) ? 'vmlinux' : path || null);
    const canResolve = mapping && address >= mapping.start && address < mapping.end && (path !== '' || mapping.buildId);
    const addressSpace = canResolve && !inKernel ? this.tasks.spaceWith(process, mapping) : NONE;
    const frameWith = (label: FrameLabel | null): number => {
      const flags = address === 0n ? FrameFlag.NO_ADDRESS : isCaller ? FrameFlag.RETURN_ADDRESS : 0;
      const space = inKernel ? Space.KERNEL : Space.USER;
      return builder.frameAt(address, builder.context(space, flags, addressSpace, label ? builder.label(label) : NONE));
    };

    const labels: FrameLabel[] = [];
    let placeholder: Placeholder | null = null;
    for (const { functionId, line } of location.line.toReversed()) {
      const { name, systemName, filename } = this.functions.get(functionId) ?? {};
      const given = this.text(name) || this.text(systemName);
      const unnamed = parsePlaceholder(given);
      placeholder ??= unnamed;
      const file = this.text(filename) || undefined;
      if (!unnamed) labels.push({ name: given, object, file, line: signed(line) > 0 ? signed(line) : undefined });
    }
    if (labels.length > 0) {
      return {
        frames: labels.map((label, depth) => frameWith(depth > 0 ? { ...label, inlined: true } : label)),
        inKernel,
      };
    }
    const isRaw = address !== 0n && (inKernel || canResolve);
    if (!isRaw && !inKernel && placeholder?.addressKind) {
      const { addressKind, address: offset } = placeholder;
      const label = builder.label({ name: null, object: object ?? placeholder.object!, addressKind });
      const context = builder.context(Space.USER, isCaller ? FrameFlag.RETURN_ADDRESS : 0, NONE, label);
      return { frames: [builder.frameAt(offset!, context)], inKernel };
    }
    const nameless = { ...NAMELESS, object: object ?? placeholder?.object ?? null };
    return { frames: [frameWith(isRaw ? null : nameless)], inKernel };
  }
}
