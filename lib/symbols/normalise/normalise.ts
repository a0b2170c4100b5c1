import { picked } from '@/lib/base/columns';
import type { Doubt } from '@/lib/profile/doubts';
import { mapTables, type EventTables } from '@/lib/profile/event-kinds';
import { withStacks } from '@/lib/profile/event-table';
import { FrameFlag, NONE, Space, State, STATE_NAMES, type Profile, type SampleTable } from '@/lib/profile/profile';
import type { Repairs } from '@/lib/profile/report';
import { habitsOf, UNUSUAL, type Leaves } from './collector-habits';
import { Role } from './kernel-roles';
import { isPowerPc, trueCallers, type CodeFacts } from './link-register';
import { StackEditor } from './stack-editor';

export interface Normalised {
  profile: Profile;
  repairs: Repairs;
  /** The added frames that stand for a function and the calls inlined into it: its frame, then theirs, inwards. */
  inlineChains: Map<number, number[]>;
  /** The added frames whose function may not be the one that ran, or called, there. */
  doubts: Map<number, Doubt>;
}

/** What naming has found of the profile's frames. */
export interface FrameFacts extends CodeFacts {
  /** The Role bits of each. */
  roles: Uint16Array;
}

/** Repairs stacks and settles states. */
export function normalise(profile: Profile, facts: FrameFacts): Normalised {
  return new Normaliser(profile, facts.roles, facts).run();
}

/** As `roles.some`, which is several times slower. */
function hasAny(roles: Uint16Array, role: number): boolean {
  for (let frame = 0; frame < roles.length; frame++) if (roles[frame] & role) return true;
  return false;
}

/** What a stack holds besides the collector's timer. */
interface UnderTimer {
  stack: number;
  /** Otherwise the timer was put off and run later, and the stack has only its callers. */
  wasInterrupted: boolean;
}

class Normaliser {
  private readonly editor: StackEditor;
  private readonly inlineChains = new Map<number, number[]>();
  private readonly foldedFrames = new Map<string, number>();
  /** What each of the profile's stacks becomes, whatever the sample's state. Null where all stay as they are. */
  private readonly rewritten: Int32Array | null;
  private readonly inInterrupt: Uint8Array | null;
  private readonly leaves: Leaves;
  /** By stack, after an entry for NONE: the space of its leaf, or UNUSUAL if it may need a repair whatever the state. */
  private readonly plainSpaces: Uint8Array;
  private readonly belowTimer = new Map<number, UnderTimer>();

  constructor(
    private readonly profile: Profile,
    private readonly roles: Uint16Array,
    private readonly code: CodeFacts,
  ) {
    const leafFrames = profile.stacks.frame.subarray(0, profile.stacks.length);
    this.editor = new StackEditor(profile);
    this.leaves = { roles: picked(roles, leafFrames), space: picked(profile.frames.space, leafFrames) };
    this.rewritten = this.rewriteStacks();
    this.inInterrupt = profile.stateRule === 'from-stack' ? this.findInterrupts() : null;
    this.plainSpaces = this.findPlainSpaces();
  }

  run(): Normalised {
    const settled = this.profile.events.map((event) => ({ event, ...this.settle(event.samples) }));
    const events = settled.map(({ event, samples }) => (samples === event.samples ? event : { ...event, samples }));
    const { repairs } = settled.find(({ samples }) => samples.length > 0) ?? settled[0];
    const profile = { ...this.profile, ...this.editor.finish(), events, tables: this.rewriteTables() };
    return { profile, repairs, inlineChains: this.inlineChains, doubts: this.editor.doubts };
  }

  private rewriteTables(): EventTables {
    const { rewritten, profile } = this;
    if (!rewritten) return profile.tables;
    const replace = (stack: number): number => (stack === NONE ? NONE : rewritten[stack]);
    return mapTables(profile.tables, (table, kind) => withStacks(table, kind, replace)) as EventTables;
  }

  /**
   * Folds inlined frames into their function's, makes exact each address that a fault or an interrupt stopped at, and
   * drops stale callers.
   */
  private rewriteStacks(): Int32Array | null {
    const { editor, roles } = this;
    const { stacks, frames, labels } = this.profile;
    const hasInlined = labels.some(({ inlined }) => inlined);
    // perf script has already chosen among them.
    const hasStaleCallers = this.profile.format === 'perf-data' && isPowerPc(this.profile);
    if (!hasInlined && !hasStaleCallers && !hasAny(roles, Role.INTERRUPTS_CALLER)) return null;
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
      if (hasStaleCallers) parent = trueCallers(this.profile, stack, this.code, rewritten, editor) ?? parent;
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

  private findPlainSpaces(): Uint8Array {
    const { rewritten, inInterrupt } = this;
    const { roles, space } = this.leaves;
    const plainSpaces = new Uint8Array(space.length + 1).fill(UNUSUAL);
    for (let stack = 0; stack < space.length; stack++) {
      const isChanged = (rewritten !== null && rewritten[stack] !== stack) || inInterrupt?.[stack] === 1;
      if (roles[stack] === 0 && !isChanged) plainSpaces[stack - NONE] = space[stack];
    }
    return plainSpaces;
  }

  /** In a loop of its own, which is short enough for the processor to wait for many rows' stacks at once. */
  private plainSpacesOf({ length, stack }: SampleTable): Uint8Array {
    const { plainSpaces } = this;
    const ofRow = new Uint8Array(length);
    for (let row = 0; row < length; row++) ofRow[row] = plainSpaces[stack[row] - NONE];
    return ofRow;
  }

  private underTimer(timer: number): UnderTimer {
    let found = this.belowTimer.get(timer);
    if (!found) {
      const { parent, frame } = this.profile.stacks;
      const has = (stack: number, role: number): boolean => stack !== NONE && (this.roles[frame[stack]] & role) !== 0;
      let at = timer;
      while (at !== NONE && !has(at, Role.INTERRUPT_ENTRY | Role.RUNS_PUT_OFF_WORK)) at = parent[at];
      const wasInterrupted = has(at, Role.INTERRUPT_ENTRY);
      if (at === NONE) for (at = timer; has(at, Role.TIMER | Role.TIMER_PATH);) at = parent[at];
      this.belowTimer.set(timer, (found = { stack: wasInterrupted ? parent[at] : at, wasInterrupted }));
    }
    return found;
  }

  /** Whether the stack is no more than the root that every kernel thread has. */
  private isThreadStart(stack: number): boolean {
    let at = stack;
    while (at !== NONE && this.leaves.roles[at] & Role.THREAD_START) at = this.profile.stacks.parent[at];
    return at === NONE && stack !== NONE;
  }

  private settle(recorded: SampleTable): { samples: SampleTable; repairs: Repairs } {
    const { editor, leaves, rewritten, inInterrupt } = this;
    const { stacks, threads, collector, stateRule } = this.profile;
    const isLinuxKi = collector === 'linuxki';
    // A sample's state can be trusted to have a side only where the collector logged it.
    const sidesMatter = stateRule === 'logged' || stateRule === 'from-stack';
    const spaceOf = (stack: number): number => (stack === NONE ? NONE : leaves.space[stack]);
    // A column of its own pays only where the rows are read twice.
    const spaceOfRow = isLinuxKi ? this.plainSpacesOf(recorded) : null;
    const { ownRoles = 0, cutsLeaves = false } = spaceOfRow ? habitsOf(recorded, leaves, spaceOfRow) : {};
    const startsAtLinkRegister = isLinuxKi && isPowerPc(this.profile);
    const isKsoftirqd = threads.map(({ name }) => name.startsWith('ksoftirqd/'));
    const repairs = { timerFrames: 0, movedToUser: 0, lostLeaves: 0, putOffTicks: 0, cutLeaves: 0 };
    // By state: the space in which a plain leaf needs no repair, or NONE where even that one gets a doubt.
    const soundSpaces = new Int8Array(STATE_NAMES.length).fill(cutsLeaves ? NONE : Space.KERNEL);
    soundSpaces[State.USER] = startsAtLinkRegister ? NONE : Space.USER;
    let { state: states, stack: settledStacks } = recorded;

    for (let row = 0; row < recorded.length; row++) {
      const plainSpace = spaceOfRow ? spaceOfRow[row] : this.plainSpaces[recorded.stack[row] - NONE];
      if (plainSpace === soundSpaces[recorded.state[row]]) continue;
      const count = recorded.count ? recorded.count[row] : 1;
      let state = recorded.state[row];
      let stack = recorded.stack[row];
      let interrupted = false;
      let wasPutOff = false;
      if (stack !== NONE && leaves.roles[stack] & ownRoles) {
        ({ stack, wasInterrupted: interrupted } = this.underTimer(stack));
        wasPutOff = !interrupted;
        repairs.timerFrames += count;
        if (interrupted && state !== State.USER && spaceOf(stack) === Space.USER) {
          state = State.USER;
          repairs.movedToUser += count;
        }
      } else if (isLinuxKi && !cutsLeaves) {
        wasPutOff = stack === NONE ? isKsoftirqd[recorded.thread[row]] : this.isThreadStart(stack);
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
      if (lacksLeaf || wasPutOff) {
        stack = editor.withMissingLeaf(stack, side);
        if (state !== State.IDLE) repairs[wasPutOff ? 'putOffTicks' : 'lostLeaves'] += count;
      } else if (cutsLeaves && side === Space.KERNEL) {
        stack = editor.withDoubts(stack, ['cut-leaf']);
        if (state !== State.IDLE) repairs.cutLeaves += count;
      } else if (startsAtLinkRegister && side === Space.USER) {
        stack = editor.withDoubts(stack, ['link-register', 'stale-slot']);
      }

      if (state !== recorded.state[row]) {
        if (states === recorded.state) states = new Uint8Array(states);
        states[row] = state;
      }
      if (stack !== recorded.stack[row]) {
        if (settledStacks === recorded.stack) settledStacks = settledStacks.slice();
        settledStacks[row] = stack;
      }
    }
    const changed = states !== recorded.state || settledStacks !== recorded.stack;
    return { samples: changed ? { ...recorded, state: states, stack: settledStacks } : recorded, repairs };
  }
}
