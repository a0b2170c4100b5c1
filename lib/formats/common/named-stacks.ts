import { limit, limitExceeded } from '@/lib/base/limits';
import { frameFromText, NAMELESS_PROCESS, stateOfMarker, unescapeText, type TextFrame } from '@/lib/profile/frame-text';
import { NONE, Space, type FrameLabel, type Profile } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { stateOfSample } from './perf-conventions';
import { TaskTable, type TaskTables } from './task-table';

/** A frame of a format that has names and no addresses. */
export interface NamedFrame {
  name: string;
  file?: string;
  line?: number;
}

interface NamedStack {
  state: number;
  stack: number;
  thread: number;
}

/** For a format that cannot tell a sample's state. */
export function stateUnknownWarning(file: string): string {
  return `${file} does not tell kernel code from user code, so every sample counts as USER.`;
}

/** Stacks of names, root first: Tickscope's own exports, or other tools' in FlameGraph's conventions. */
export class NamedStacks {
  private readonly builder = new StackBuilder();
  private readonly tasks = new TaskTable();
  private readonly exportedFrames = new Map<string, TextFrame & { frame: number }>();
  private readonly foreignFrames = new Map<NamedFrame | string, { frame: number; inKernel: boolean }>();
  private readonly deepest = limit('stackDepth');
  private sawForeignStack = false;
  private sawState = false;

  constructor(private readonly file: string) {}

  /** Equal frames must be the same string or the same object. */
  add(frames: readonly (NamedFrame | string)[], threadName = ''): NamedStack {
    if (frames.length > this.deepest) throw limitExceeded('stackDepth', this.file);
    const state = stateOfMarker(frames[1] && nameOf(frames[1]));
    return state === null ? this.addForeign(frames, threadName) : this.addExported(frames, state);
  }

  finish(): Pick<Profile, 'stateRule' | 'warnings'> & ReturnType<StackBuilder['finish']> & TaskTables {
    return {
      stateRule: !this.sawState ? 'unknown' : this.sawForeignStack ? 'from-stack' : 'recorded',
      warnings: this.sawState ? [] : [stateUnknownWarning(this.file)],
      ...this.builder.finish(),
      ...this.tasks.finish(),
    };
  }

  private addExported(frames: readonly (NamedFrame | string)[], state: number): NamedStack {
    this.sawState = true;
    let stack = NONE;
    let caller: TextFrame | undefined;
    for (let index = 2; index < frames.length; index++) {
      const text = nameOf(frames[index]);
      // A frame that does not name its object is in its caller's.
      const key = `${caller?.label.object ?? ''}\n${text}`;
      let known = this.exportedFrames.get(key);
      if (!known) {
        const parsed = frameFromText(text, caller);
        known = { ...parsed, frame: this.builder.labelledFrame(parsed.space, parsed.label) };
        this.exportedFrames.set(key, known);
      }
      caller = known;
      stack = this.builder.stack(stack, known.frame);
    }
    const process = nameOf(frames[0]);
    const name = process === NAMELESS_PROCESS ? '' : unescapeText(process);
    return { state, stack, thread: this.tasks.thread(this.tasks.process(null, name), null, name) };
  }

  private addForeign(frames: readonly (NamedFrame | string)[], threadName: string): NamedStack {
    this.sawForeignStack = true;
    let stack = NONE;
    let leafInKernel = false;
    for (const given of frames) {
      let known = this.foreignFrames.get(given);
      if (!known) {
        const { space, label } = foreignFrame(typeof given === 'string' ? { name: given } : given);
        known = { frame: this.builder.labelledFrame(space, label), inKernel: space === Space.KERNEL };
        this.foreignFrames.set(given, known);
        this.sawState ||= known.inKernel;
      }
      stack = this.builder.stack(stack, known.frame);
      leafInKernel = known.inKernel;
    }
    // FlameGraph puts the command at the root, with its ids if asked to.
    const isIdleTask = leafInKernel && /^swapper(\/\d+|-[?0/]+)?$/.test(nameOf(frames[0]));
    const thread = this.tasks.thread(this.tasks.process(null, threadName), null, threadName);
    return { state: stateOfSample(leafInKernel, isIdleTask ? 0 : null), stack, thread };
  }
}

function nameOf(frame: NamedFrame | string): string {
  return typeof frame === 'string' ? frame : frame.name;
}

/** Suffixes: `_[k]` kernel; `_[j]` compiled at run time, as are async-profiler's `_[0]` and `_[1]`; `_[i]` inlined. */
function foreignFrame({ name: text, file, line }: NamedFrame): TextFrame {
  const suffix = /_\[([kji01])\]$/.exec(text)?.[1];
  const name = suffix ? text.slice(0, -4) : text;
  // Where it has no name, FlameGraph writes the object's in brackets.
  const object = /^\[(\S+\.so[.\d]*|\[vdso\])\]$/.exec(name)?.[1] ?? null;
  const isUnknown =
    object !== null || /^(|\?\?|0x[0-9a-f]+|\[(unknown|\[kernel\.kallsyms\]|perf-\d+\.map)\])$/.test(name);
  const label: FrameLabel = { name: isUnknown ? null : name, object, file, line };
  if (isUnknown) label.reason = 'unresolved-upstream';
  if (suffix === 'i') label.inlined = true;
  else if (suffix && suffix !== 'k') label.jit = true;
  return { space: suffix === 'k' ? Space.KERNEL : Space.USER, label };
}
