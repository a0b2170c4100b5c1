import { FrameFlag, NONE, Space, type FrameLabel } from '@/lib/profile/profile';
import type { StackBuilder } from '@/lib/profile/stack-builder';
import { isKernelAddress } from './address';
import { isKernelEntry } from './kernel-names';
import { parsePlaceholder, type Placeholder } from './placeholders';
import { looksStretched } from './stretched';
import type { TaskTable } from './task-table';

/** A frame as another tool wrote it. The fields besides `name` are for what it wrote apart from the name. */
export interface NamedFrame extends Placeholder {
  name: string;
  file?: string;
  line?: number;
  inlined?: boolean;
}

/** What a frame's text means, wherever in a stack it stands. */
export class ForeignFrame {
  readonly label: FrameLabel;
  /** Only where it can give a name. */
  readonly address: bigint | undefined;
  readonly advice: string | undefined;
  /** The tool says that it is kernel code. */
  readonly isMarkedKernel: boolean;
  /** So it does, or the address or the object shows it. */
  readonly inKernel: boolean;
  /** So it is, or its name is that of a way into the kernel. */
  readonly suggestsKernel: boolean;
  /** Its frames in the profile, by the key of `ForeignFrames.intern`. */
  readonly interned = new Map<number, number>();

  /**
   * Suffixes: `_[k]` kernel; `_[j]` compiled at run time, as are async-profiler's `_[0]` and `_[1]`; `_[i]` inlined.
   * `program` is the command at the root of its stack. A root itself is often a command, and so may be a path.
   */
  constructor(given: NamedFrame, program?: string, isRoot = false) {
    const suffix = /_\[([kji01])\]$/.exec(given.name)?.[1];
    const text = suffix ? given.name.slice(0, -4) : given.name;
    const isCommand = isRoot && /^\/.*\/[^./]+$/.test(text);
    const placeholder = isCommand ? null : parsePlaceholder(text, program);
    const place = { ...given, ...placeholder };
    const { object = null, file, line, address, addressKind } = place;
    const hasKernelAddress = address !== undefined && !addressKind && isKernelAddress(Number(address >> 32n));

    this.isMarkedKernel = suffix === 'k' || given.inKernel === true;
    this.inKernel = this.isMarkedKernel || place.inKernel === true || hasKernelAddress;
    this.address = placeholder && address !== 0n ? address : undefined;
    this.advice = placeholder?.advice;
    this.label = { ...(placeholder ? { name: null } : splitOffset(text)), object, file, line };
    if (place.jit || (suffix && !'ki'.includes(suffix))) this.label.jit = true;
    if (suffix === 'i' || given.inlined) this.label.inlined = true;
    if (this.address !== undefined) this.label.addressKind = addressKind;
    else if (placeholder) this.label.reason = 'unresolved-upstream';
    this.suggestsKernel = this.inKernel || isKernelEntry(this.label.name ?? '');
  }
}

/** `vfs_read+0x1c`, or in decimal as bpftrace has it. The kernel's own traces add the function's size. */
function splitOffset(text: string): Pick<FrameLabel, 'name' | 'unverified'> {
  const offset = /(?<=[\w)>\]])\+(0x[0-9a-f]{1,16}|\d{1,20})(?:\/0x[0-9a-f]+)?$/.exec(text);
  if (!offset) return { name: text };
  const name = text.slice(0, offset.index);
  return looksStretched(name, Number(offset[1]), false) ? { name, unverified: true } : { name };
}

/** `frames` are root first. */
export function namesFromLeaf(frames: ForeignFrame[]): string[] {
  return frames.map(({ label }) => label.name ?? '').reverse();
}

/** Interns other tools' frames. Those without a name keep their addresses, for symbols that are attached later. */
export class ForeignFrames {
  private readonly advice = new Set<string>();

  constructor(
    private readonly builder: StackBuilder,
    private readonly tasks: TaskTable,
  ) {}

  /** `isCaller`: its address follows a call. */
  intern(frame: ForeignFrame, inKernel: boolean, isCaller: boolean, process: number): number {
    const { address, label, interned } = frame;
    const key = Number(inKernel) + (address === undefined ? 0 : 2 * Number(isCaller) + 4 * process);
    let index = interned.get(key);
    if (index !== undefined) return index;

    const { builder } = this;
    const space = inKernel ? Space.KERNEL : Space.USER;
    if (address === undefined) index = builder.labelledFrame(space, label);
    else {
      const addressSpace = inKernel || label.addressKind ? NONE : this.tasks.unknownSpace(process);
      const flags = isCaller ? FrameFlag.RETURN_ADDRESS : 0;
      index = builder.frameAt(address, builder.context(space, flags, addressSpace, builder.label(label)));
    }
    if (frame.advice) this.advice.add(frame.advice);
    interned.set(key, index);
    return index;
  }

  warnings(file: string): string[] {
    return [...this.advice].map((advice) => `${file}: ${advice}`);
  }
}
