import { FrameFlag, NONE, Space, type FrameLabel } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { addressHalves, isKernelAddress } from '../common/address';
import { isAnonymousMemory, moduleOfPath } from '../common/perf-conventions';
import { looksStretched } from '../common/stretched';
import type { TaskTable } from '../common/task-table';
import type { FrameText, SourceText } from './fields';

/** Where x86-64 loads modules. With a kallsyms, perf calls their code `[kernel.kallsyms]` too. */
const FIRST_MODULE_LOW = 0xc0000000;
/** Above the addresses that fixed-position executables are linked at. */
const FIRST_MOVABLE_ADDRESS = 0x40000000;
/** Offsets into functions take a label for each address. Past so many labels they are left out, to bound memory. */
const MOST_LABELS_WITH_OFFSETS = 100_000;

/** What one line of text says about a frame. */
export class ScriptFrame {
  /** Its frames in the profile, once it has been used as each. */
  asLeaf = NONE;
  asCaller = NONE;
  labelIndex = NONE;
  private variants: Map<unknown, ScriptFrame> | null = null;

  constructor(
    readonly low: number,
    readonly high: number,
    readonly space: number,
    readonly label: FrameLabel,
    /** The process of the JIT map that it is from, or NONE. */
    readonly jitPid: number,
  ) {}

  /** The same frame with more known about it. `key` stands for the change. */
  variant(key: unknown, change: Partial<FrameLabel>, space = this.space): ScriptFrame {
    this.variants ??= new Map();
    let variant = this.variants.get(key);
    if (!variant) {
      variant = new ScriptFrame(this.low, this.high, space, { ...this.label, ...change }, this.jitPid);
      this.variants.set(key, variant);
    }
    return variant;
  }

  withSource(source: SourceText): ScriptFrame {
    const { file, line, inlined } = source;
    return this.variant(source, { file, line, inlined: inlined || this.label.inlined });
  }
}

/** `isVirtual`: user addresses are as they were in memory, not offsets in their files. */
export function scriptFrame(text: FrameText, isVirtual: boolean): ScriptFrame {
  const { low, high } = addressHalves(text.objectOffset ?? text.address);
  const path = text.object ?? '[unknown]';
  const label: FrameLabel = { name: text.symbol, object: null, offset: text.offset };
  const module =
    moduleOfPath(path) ??
    /^\[(?!(?:unknown|vdso|vsyscall|heap|stack|vectors|sigpage|uprobes)\])([\w-]+)\]$/.exec(path)?.[1];
  const jitPid = /(?:\/perf-|^\[JIT\] tid )(\d+)(?:\.map)?$/.exec(path)?.[1];
  let space: number = Space.USER;

  if (path.startsWith('[guest.')) {
    space = Space.KERNEL;
    Object.assign(label, { object: path, reason: text.symbol === null ? 'unresolved-upstream' : undefined });
  } else if (module || /^\[kernel\.|(^|\/)vmlinux[^/]*$/.test(path)) {
    space = Space.KERNEL;
    const isInModule = Boolean(module) || (high === 0xffffffff && low >= FIRST_MODULE_LOW);
    label.object = module?.replaceAll('-', '_') ?? (isInModule ? null : 'vmlinux');
    if (high === 0 && low < 2 ** 31) label.addressKind = 'file-offset';
    if (text.symbol && looksStretched(text.symbol, text.offset ?? 0, isInModule)) label.unverified = true;
  } else if (jitPid || isAnonymousMemory(path) || /^(\/memfd:|\[JIT|\[anon)/.test(path)) {
    label.jit = true;
  } else if (path === '[unknown]' || path === 'inlined' || path.startsWith('bpf_prog_')) {
    if (isKernelAddress(high)) space = Space.KERNEL;
    if (path === 'inlined') label.inlined = true;
  } else {
    label.object = path;
    if (text.objectOffset !== undefined || (!isVirtual && high === 0)) label.addressKind = 'file-offset';
    else if (high === 0 && low < FIRST_MOVABLE_ADDRESS && !/\.so[.\d]*$|^\[/.test(path))
      label.addressKind = 'elf-address';
  }
  return new ScriptFrame(low, high, space, label, jitPid ? Number(jitPid) : NONE);
}

function isSameAddress(a: ScriptFrame, b: ScriptFrame): boolean {
  return a.low === b.low && a.high === b.high;
}

/** Interns call chains. */
export class ScriptStacks {
  readonly builder = new StackBuilder();
  private readonly frames: number[] = [];
  private readonly spaceOfProcess: number[] = [];
  private readonly spaceOfJitPid = new Map<number, number>();
  private labelCount = 0;

  constructor(private readonly tasks: TaskTable) {}

  /** `chain` is leaf first, and is changed. */
  stackOf(chain: ScriptFrame[], depth: number, process: number): number {
    const { frames, builder } = this;
    let isCaller = false;
    for (let index = 0; index < depth; index++) {
      let frame = chain[index];
      const callee = index > 0 ? chain[index - 1] : null;
      // A broken walk of a user stack can yield anything, even what looks like a kernel address.
      if (
        frame.space === Space.KERNEL &&
        callee?.space === Space.USER &&
        frame.label.name === null &&
        frame.label.object === null
      ) {
        frame = frame.variant('user', {}, Space.USER);
      }
      if (frame.label.inlined) frame = placeInlined(chain, index, depth);
      chain[index] = frame;
      if (!callee || callee.space !== frame.space) isCaller = false;
      else if (!callee.label.inlined) isCaller = true;
      const known = isCaller ? frame.asCaller : frame.asLeaf;
      frames[index] = known === NONE ? this.intern(frame, isCaller, process) : known;
    }
    let stack = NONE;
    for (let index = depth - 1; index >= 0; index--) stack = builder.stack(stack, frames[index]);
    return stack;
  }

  private intern(frame: ScriptFrame, isCaller: boolean, process: number): number {
    const { builder } = this;
    const { label, space, jitPid } = frame;
    if (frame.labelIndex === NONE) {
      frame.labelIndex = builder.label(
        this.labelCount < MOST_LABELS_WITH_OFFSETS ? label : { ...label, offset: undefined },
      );
      this.labelCount = Math.max(this.labelCount, frame.labelIndex + 1);
    }
    // Only a nameless virtual address needs its process, to be named later from that process's maps.
    const needsProcess = space === Space.USER && label.name === null && !label.addressKind && jitPid === NONE;
    let addressSpace = NONE;
    if (needsProcess) addressSpace = this.spaceOfProcess[process] ??= this.tasks.unknownSpace(process);
    else if (jitPid !== NONE) addressSpace = this.jitSpace(jitPid);
    const context = builder.context(space, isCaller ? FrameFlag.RETURN_ADDRESS : 0, addressSpace, frame.labelIndex);
    const index = builder.frame(frame.low, frame.high, context);
    if (!needsProcess) frame[isCaller ? 'asCaller' : 'asLeaf'] = index;
    return index;
  }

  private jitSpace(pid: number): number {
    if (!this.spaceOfJitPid.has(pid))
      this.spaceOfJitPid.set(pid, this.tasks.unknownSpace(this.tasks.processWithPid(pid)));
    return this.spaceOfJitPid.get(pid)!;
  }
}

/**
 * Inlined calls come before their function, at the same address, and take its object. Where the function's name in
 * the debug information is not its symbol's, perf calls the function itself inlined.
 */
function placeInlined(chain: ScriptFrame[], index: number, depth: number): ScriptFrame {
  const frame = chain[index];
  let host = index;
  while (chain[host].label.inlined && host + 1 < depth && isSameAddress(frame, chain[host + 1])) host++;
  if (host === index) return frame.variant('outermost', { inlined: undefined });
  const { object, addressKind } = chain[host].label;
  return frame.variant(`in ${object}`, { object, addressKind }, chain[host].space);
}
