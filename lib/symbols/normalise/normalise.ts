import { FrameFlag, NONE, Space, State, type Profile, type SampleTable } from '@/lib/profile/profile';
import type { Repairs } from '@/lib/profile/report';
import { Role } from './kernel-roles';
import { StackEditor } from './stack-editor';

export interface Normalised {
  profile: Profile;
  repairs: Repairs;
  /** The added frames that stand for a function and the calls inlined into it: its frame, then theirs, inwards. */
  inlineChains: Map<number, number[]>;
}

/** Repairs stacks and settles states. `roles` has the Role bits of each of the profile's frames. */
export function normalise(profile: Profile, roles: Uint8Array): Normalised {
  return new Normaliser(profile, roles).run();
}

class Normaliser {
  private readonly editor: StackEditor;
  private readonly inlineChains = new Map<number, number[]>();
  private readonly foldedFrames = new Map<string, number>();
  /** What each of the profile's stacks becomes, whatever the sample's state. Null where all stay as they are. */
  private readonly rewritten: Int32Array | null;
  private readonly inInterrupt: Uint8Array | null;
  private readonly belowTimer = new Map<number, number | undefined>();

  constructor(
    private readonly profile: Profile,
    private readonly roles: Uint8Array,
  ) {
    this.editor = new StackEditor(profile);
    this.rewritten = this.rewriteStacks();
    this.inInterrupt = profile.stateRule === 'from-stack' ? this.findInterrupts() : null;
  }

  run(): Normalised {
    const settled = this.profile.events.map((event) => ({ event, ...this.settle(event.samples) }));
    const events = settled.map(({ event, samples }) => (samples === event.samples ? event : { ...event, samples }));
    const { repairs } = settled.find(({ samples }) => samples.length > 0) ?? settled[0];
    return { profile: { ...this.profile, ...this.editor.finish(), events }, repairs, inlineChains: this.inlineChains };
  }

  /** Folds inlined frames into their function's, and makes exact each address that a fault or an interrupt stopped at. */
  private rewriteStacks(): Int32Array | null {
    const { editor, roles } = this;
    const { stacks, frames, labels } = this.profile;
    const hasInlined = labels.some(({ inlined }) => inlined);
    if (!hasInlined && !roles.some((role) => role & Role.INTERRUPTS_CALLER)) return null;
    const rewritten = new Int32Array(stacks.length);
    for (let stack = 0; stack < stacks.length; stack++) {
      const frame = stacks.frame[stack];
      const recordedParent = stacks.parent[stack];
      let parent = recordedParent === NONE ? NONE : rewritten[recordedParent];
      if (hasInlined && parent !== NONE && labels[frames.label[frame]]?.inlined) {
        if (this.sharesAddress(frame, stacks.frame[recordedParent])) {
          rewritten[stack] = editor.stack(editor.stacks.parent[parent], this.fold(editor.stacks.frame[parent], frame));
          continue;
        }
      }
      if (roles[frame] & Role.INTERRUPTS_CALLER) parent = editor.withExactLeaf(parent);
      rewritten[stack] = parent === recordedParent ? stack : editor.stack(parent, frame);
    }
    return rewritten;
  }

  private sharesAddress(a: number, b: number): boolean {
    const { addressLow, flags, space } = this.profile.frames;
    return (
      space[a] === space[b] && (addressLow[a] === addressLow[b] || ((flags[a] | flags[b]) & FrameFlag.NO_ADDRESS) > 0)
    );
  }

  private fold(outer: number, inlined: number): number {
    const key = `${outer} ${inlined}`;
    let folded = this.foldedFrames.get(key);
    if (folded === undefined) {
      this.foldedFrames.set(key, (folded = this.editor.copyFrame(outer)));
      this.inlineChains.set(folded, [...(this.inlineChains.get(outer) ?? [outer]), inlined]);
    }
    return folded;
  }

  private findInterrupts(): Uint8Array {
    const { stacks } = this.profile;
    const inInterrupt = new Uint8Array(stacks.length);
    for (let stack = 0; stack < stacks.length; stack++) {
      const role = this.roles[stacks.frame[stack]];
      const parent = stacks.parent[stack];
      if (role & Role.INTERRUPT_WORK) inInterrupt[stack] = 1;
      else if (parent !== NONE && !(role & Role.THREAD_WORK)) inInterrupt[stack] = inInterrupt[parent];
    }
    return inInterrupt;
  }

  /** The recorded stack that the collector's timer interrupted; undefined if its entry is not in the stack. */
  private interruptedBy(timer: number): number | undefined {
    if (!this.belowTimer.has(timer)) {
      const { stacks } = this.profile;
      let at = timer;
      while (at !== NONE && !(this.roles[stacks.frame[at]] & Role.INTERRUPT_ENTRY)) at = stacks.parent[at];
      this.belowTimer.set(timer, at === NONE ? undefined : stacks.parent[at]);
    }
    return this.belowTimer.get(timer);
  }

  private settle(recorded: SampleTable): { samples: SampleTable; repairs: Repairs } {
    const { editor, roles, rewritten, inInterrupt } = this;
    const { stacks, frames, collector, stateRule } = this.profile;
    const isLinuxKi = collector === 'linuxki';
    // A sample's state can be trusted to have a side only where the collector logged it.
    const sidesMatter = stateRule === 'logged' || stateRule === 'from-stack';
    const spaceOf = (stack: number): number => (stack === NONE ? NONE : frames.space[stacks.frame[stack]]);
    const repairs: Repairs = { timerFrames: 0, movedToUser: 0, lostLeaves: 0 };
    let { state: states, stack: leaves } = recorded;

    for (let row = 0; row < recorded.length; row++) {
      const count = recorded.count ? recorded.count[row] : 1;
      let state = recorded.state[row];
      let stack = recorded.stack[row];
      let interrupted = false;
      if (isLinuxKi && stack !== NONE && roles[stacks.frame[stack]] & Role.TIMER) {
        const below = this.interruptedBy(stack);
        if (below !== undefined) {
          [stack, interrupted] = [below, true];
          repairs.timerFrames += count;
          if (state !== State.USER && spaceOf(stack) === Space.USER) {
            state = State.USER;
            repairs.movedToUser += count;
          }
        }
      }
      if (inInterrupt && state !== State.USER && stack !== NONE && inInterrupt[stack]) state = State.INTR;
      if (isLinuxKi && state === State.USER && spaceOf(stack) === Space.KERNEL) {
        let user = stack;
        while (spaceOf(user) === Space.KERNEL) user = stacks.parent[user];
        if (user !== NONE) [stack, interrupted] = [user, true];
      }

      const side = state === State.USER ? Space.USER : Space.KERNEL;
      const lacksLeaf =
        stack === NONE || (sidesMatter && (spaceOf(stack) === Space.KERNEL) !== (side === Space.KERNEL));
      if (rewritten && stack !== NONE) stack = rewritten[stack];
      if (interrupted) stack = editor.withExactLeaf(stack);
      if (lacksLeaf) {
        stack = editor.withMissingLeaf(stack, side);
        if (state !== State.IDLE) repairs.lostLeaves += count;
      }

      if (state !== recorded.state[row]) {
        if (states === recorded.state) states = new Uint8Array(states);
        states[row] = state;
      }
      if (stack !== recorded.stack[row]) {
        if (leaves === recorded.stack) leaves = leaves.slice();
        leaves[row] = stack;
      }
    }
    const changed = states !== recorded.state || leaves !== recorded.stack;
    return { samples: changed ? { ...recorded, state: states, stack: leaves } : recorded, repairs };
  }
}
