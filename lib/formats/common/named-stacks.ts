import { limit, limitExceeded } from '@/lib/base/limits';
import { frameFromText, NAMELESS_PROCESS, stateOfMarker, unescapeText, type TextFrame } from '@/lib/profile/frame-text';
import { NONE, State, type Profile, type SampleTable } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { ForeignFrame, ForeignFrames, namesFromLeaf, type NamedFrame } from './foreign-frames';
import { endsInScheduler } from './kernel-names';
import { stateOfSample } from './perf-conventions';
import { isDivider } from './placeholders';
import { TaskTable, type TaskTables } from './task-table';

export interface NamedStack {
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
  private readonly foreign = new ForeignFrames(this.builder, this.tasks);
  /** Of roots that call something, and of all other frames. */
  private readonly meanings = [0, 1].map(() => new Map<NamedFrame | string, ForeignFrame>());
  private readonly deepest = limit('stackDepth');
  private sawForeignStack = false;
  private sawState = false;
  private sawWaker = false;
  /** Null until a stack has shown where it ends. */
  private allEndInScheduler: boolean | null = null;

  /** `isFromBcc`: its stacks hold kernel code that is not marked, and a divider only where they also hold user code. */
  constructor(
    private readonly file: string,
    private readonly isFromBcc = false,
  ) {}

  /** Whether the stacks are those of threads that wait, which no CPU profile has alone. */
  get areOffCpu(): boolean {
    return this.allEndInScheduler === true;
  }

  /** Equal frames must be the same string or the same object. */
  add(frames: readonly (NamedFrame | string)[], threadName = ''): NamedStack {
    if (frames.length > this.deepest) throw limitExceeded('stackDepth', this.file);
    const state = stateOfMarker(frames[1] && nameOf(frames[1]));
    return state === null ? this.addForeign(frames, threadName) : this.addExported(frames, state);
  }

  /** `tables` hold the samples of these stacks. */
  finish(
    tables: SampleTable[],
  ): Pick<Profile, 'stateRule' | 'warnings'> & ReturnType<StackBuilder['finish']> & TaskTables {
    const warnings = this.foreign.warnings(this.file);
    if (this.sawWaker)
      warnings.push(`${this.file}: the wakers’ frames are left out. The stacks are of the threads that waited.`);
    if (!this.sawState) {
      // A few bare kernel addresses do not say which of the names are the kernel's.
      for (const { state } of tables) state.fill(State.USER);
      if (!this.areOffCpu) warnings.push(stateUnknownWarning(this.file));
    }
    return {
      stateRule: !this.sawState ? 'unknown' : this.sawForeignStack ? 'from-stack' : 'recorded',
      warnings,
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

  private addForeign(given: readonly (NamedFrame | string)[], threadName: string): NamedStack {
    this.sawForeignStack = true;
    const process = this.tasks.process(null, threadName);
    const { frames, kernelFrom } = this.understand(given);
    const isInKernel = (index: number): boolean => index >= kernelFrom || frames[index].inKernel;
    let stack = NONE;
    frames.forEach((frame, index) => {
      const inKernel = isInKernel(index);
      const isCaller = index + 1 < frames.length && isInKernel(index + 1) === inKernel;
      stack = this.builder.stack(stack, this.foreign.intern(frame, inKernel, isCaller, process));
      this.sawState ||= frame.isMarkedKernel || index >= kernelFrom;
    });
    const isLost = frames.at(-1)?.advice !== undefined;
    if (!isLost && this.allEndInScheduler !== false) this.allEndInScheduler = endsInScheduler(namesFromLeaf(frames));
    const leafInKernel = frames.length > 0 && isInKernel(frames.length - 1);
    // FlameGraph puts the command at the root, with its ids if asked to.
    const isIdleTask = leafInKernel && /^swapper(\/\d+|-[?0/]+)?$/.test(nameOf(given[0]));
    const thread = this.tasks.thread(process, null, threadName);
    return { state: stateOfSample(leafInKernel, isIdleTask ? 0 : null), stack, thread };
  }

  /** The frames without dividers, and the first that the dividers or bcc's habits put in the kernel. */
  private understand(given: readonly (NamedFrame | string)[]): { frames: ForeignFrame[]; kernelFrom: number } {
    const frames: ForeignFrame[] = [];
    let kernelFrom = Infinity;
    for (const each of given) {
      const name = nameOf(each);
      if (!isDivider(name))
        frames.push(this.meaningOf(each, nameOf(given[0]), frames.length === 0 && given.length > 1));
      else if (name === '--' && endsInScheduler(namesFromLeaf(frames))) {
        // offwaketime goes on with the waker's stack, upside down.
        this.sawWaker = true;
        break;
      } else if (name === '-') kernelFrom = Math.min(kernelFrom, frames.length);
    }
    const entry = this.isFromBcc && kernelFrom === Infinity ? frames.findIndex((frame) => frame.suggestsKernel) : -1;
    return { frames, kernelFrom: entry < 0 ? kernelFrom : entry };
  }

  private meaningOf(given: NamedFrame | string, root: string, isRoot: boolean): ForeignFrame {
    const known = this.meanings[isRoot ? 0 : 1];
    let meaning = known.get(given);
    if (!meaning) {
      const program = root.replace(/-[\d?]+(\/\d+)?$/, '');
      known.set(
        given,
        (meaning = new ForeignFrame(typeof given === 'string' ? { name: given } : given, program, isRoot)),
      );
    }
    return meaning;
  }
}

function nameOf(frame: NamedFrame | string): string {
  return typeof frame === 'string' ? frame : frame.name;
}
