import { NONE, Space, type FrameLabel } from '@/lib/profile/profile';
import { addressHalves, isKernelAddress } from '../common/address';
import { isAnonymousMemory, moduleOfPath } from '../common/perf-conventions';
import { parsePlaceholder, type Placeholder } from '../common/placeholders';
import { looksStretched } from '../common/stretched';
import type { FrameText, SourceText } from './fields';

/** Where x86-64 loads modules. With a kallsyms, perf calls their code `[kernel.kallsyms]` too. */
const FIRST_MODULE_LOW = 0xc0000000;
/** Above the addresses that fixed-position executables are linked at. */
const FIRST_MOVABLE_ADDRESS = 0x40000000;
const PSEUDO_MODULE = /^\[(?!(?:unknown|vdso|vsyscall|heap|stack|vectors|sigpage|uprobes)\])([\w-]+)\]$/;

/** All that a frame has besides its address. The frames of one function share it. */
export class Site {
  /** In the profile, once it has been used. */
  labelIndex = NONE;
  /** A nameless virtual address can be named later, from the maps of its process. */
  readonly needsProcess: boolean;
  private variants: Map<unknown, Site> | null = null;

  constructor(
    readonly space: number,
    readonly label: FrameLabel,
    /** The process of the JIT map that it is from, or NONE. */
    readonly jitPid: number,
  ) {
    this.needsProcess = label.name === null && space === Space.USER && !label.addressKind && jitPid === NONE;
  }

  /** The same with more known about it. `key` stands for the change. */
  variant(key: unknown, change: Partial<FrameLabel>, space = this.space): Site {
    this.variants ??= new Map();
    if (!this.variants.has(key)) this.variants.set(key, new Site(space, { ...this.label, ...change }, this.jitPid));
    return this.variants.get(key)!;
  }
}

/** What one line of text says about a frame. */
export class ScriptFrame {
  /** Its frames in the profile once it has been used as each, and its stack once it has been one by itself. */
  asLeaf = NONE;
  asCaller = NONE;
  asStack = NONE;
  /** Copied from the site, to save the hot path a trip to memory. */
  readonly space: number;
  readonly isInlined: boolean;
  readonly needsProcess: boolean;

  constructor(
    readonly low: number,
    readonly high: number,
    readonly site: Site,
  ) {
    this.space = site.space;
    this.isInlined = site.label.inlined === true;
    this.needsProcess = site.needsProcess;
  }

  variant(key: unknown, change: Partial<FrameLabel>, space?: number): ScriptFrame {
    return new ScriptFrame(this.low, this.high, this.site.variant(key, change, space));
  }

  withSource({ file, line, inlined }: SourceText): ScriptFrame {
    return this.variant(`${inlined} ${line} ${file}`, { file, line, inlined: inlined || this.site.label.inlined });
  }
}

/** What an object's name says of the code in it. */
interface ScriptObject {
  kind: 'guest' | 'kernel' | 'module' | 'jit' | 'none' | 'fixed-file' | 'file';
  name: string | null;
  jitPid: number;
  /** By symbol: one for each way in which its frames' addresses and offsets have been described. */
  sites: Map<string | null, Site[]>;
}

function classify(path: string): Omit<ScriptObject, 'sites'> {
  const module = moduleOfPath(path) ?? PSEUDO_MODULE.exec(path)?.[1].replaceAll('-', '_');
  const jitPid = Number(/(?:\/perf-|^\[JIT\] tid )(\d{1,9})(?:\.map)?$/.exec(path)?.[1] ?? NONE);
  const of = (kind: ScriptObject['kind'], name: string | null): ReturnType<typeof classify> => ({ kind, name, jitPid });
  if (path.startsWith('[guest.')) return of('guest', path);
  if (module) return of('module', module);
  if (/^\[kernel\.|(^|\/)vmlinux[^/]*$/.test(path)) return of('kernel', 'vmlinux');
  if (jitPid !== NONE || isAnonymousMemory(path) || /^(\/memfd:|\[JIT|\[anon)/.test(path)) return of('jit', null);
  if (/^(\[unknown\]$|unknown$|inlined$|bpf_prog_)/.test(path)) return of('none', null);
  return of(/\.so[.\d]*$|^\[/.test(path) ? 'file' : 'fixed-file', path);
}

/** Tools that imitate perf's text have their own words for `[unknown]`. Only a true symbol has an offset into it. */
function placeholderOf({ symbol, offset }: FrameText): Placeholder | null {
  if (symbol === null) return null;
  if (offset === undefined) return parsePlaceholder(symbol);
  return /\.so|^\//.test(symbol) ? parsePlaceholder(`${symbol}+0x${offset.toString(16)}`) : null;
}

export class ScriptFrames {
  private readonly objects = new Map<string, ScriptObject>();

  /**
   * `isVirtual`: user addresses are as they were in memory, not offsets in their files.
   * `SimilarLines` relies on the last digits of an address and an offset making no difference to the site.
   */
  frameOf(printed: FrameText, isVirtual: boolean): ScriptFrame {
    const placeholder = placeholderOf(printed);
    const text = placeholder ? { ...printed, symbol: null } : printed;
    const relative = placeholder?.addressKind && text.objectOffset === undefined ? placeholder : null;
    const { low, high } = addressHalves(relative?.address?.toString(16) ?? text.objectOffset ?? text.address);
    const path = text.object ?? relative?.object ?? '[unknown]';
    let object = this.objects.get(path);
    if (!object) this.objects.set(path, (object = { ...classify(path), sites: new Map() }));
    const { kind, sites } = object;
    const label: FrameLabel = { name: text.symbol, object: object.name };
    let space: number = Space.USER;

    if (kind === 'kernel' || kind === 'module') {
      space = Space.KERNEL;
      const isUnnamedModule = kind === 'kernel' && high === 0xffffffff && low >= FIRST_MODULE_LOW;
      if (isUnnamedModule) label.object = null;
      if (high === 0 && low < 2 ** 31) label.addressKind = 'file-offset';
      if (text.symbol && looksStretched(text.symbol, text.offset ?? 0, kind === 'module' || isUnnamedModule))
        label.unverified = true;
    } else if (kind === 'guest') {
      space = Space.KERNEL;
      if (text.symbol === null) label.reason = 'unresolved-upstream';
    } else if (kind === 'jit') {
      label.jit = true;
    } else if (kind === 'none') {
      if (isKernelAddress(high)) space = Space.KERNEL;
      if (path === 'inlined') label.inlined = true;
    } else if (relative) {
      label.addressKind = relative.addressKind;
    } else if (text.objectOffset !== undefined || (!isVirtual && high === 0)) {
      label.addressKind = 'file-offset';
    } else if (kind === 'fixed-file' && high === 0 && low < FIRST_MOVABLE_ADDRESS) {
      label.addressKind = 'elf-address';
    }

    const known = sites.get(text.symbol) ?? [];
    let site = known.find(
      (other) =>
        other.space === space &&
        other.label.object === label.object &&
        other.label.addressKind === label.addressKind &&
        other.label.unverified === label.unverified,
    );
    if (!site) sites.set(text.symbol, [...known, (site = new Site(space, label, object.jitPid))]);
    return new ScriptFrame(low | 0, high | 0, site);
  }
}
