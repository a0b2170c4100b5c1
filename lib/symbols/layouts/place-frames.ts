// A LinuxKI trace has one picture of each process's memory, taken after the trace. The trace's own system calls say what
// changed and when, so that each stack can be given the layout of its moment.
import { HALF } from '@/lib/base/cursor';
import { firstNotBefore, lastAtOrBelow } from '@/lib/base/sorted';
import { TripleInterner } from '@/lib/base/triple-interner';
import {
  FrameFlag,
  NONE,
  type AddressSpace,
  type FrameTable,
  type Mapping,
  type Profile,
  type SampleTable,
} from '@/lib/profile/profile';
import type { Evidence } from '../evidence';
import { StackEditor } from '../normalise/stack-editor';
import type { Life } from './lives';
import { Locator, type Location } from './locator';
import { replayCalls } from './replay';

/** A stretch of one life in which nothing that was sampled changes. */
interface Period {
  id: number;
  life: Life;
  fromNs: number;
  untilNs: number;
}

/** Moves each user frame of a LinuxKI profile into an address space that holds what was at its address at the time. */
export function placeFrames(profile: Profile, evidence: Evidence): Profile {
  if (profile.collector !== 'linuxki') return profile;
  if (profile.recording.callGaps) return new FramePlacer(profile, evidence).run();
  return { ...profile, addressSpaces: profile.addressSpaces.map((space) => ({ ...space, doubt: 'trace-gap' })) };
}

/** The byte that is looked up. arm64 signs return addresses in their top 16 bits. */
function addressOf({ addressHigh, addressLow, flags }: FrameTable, frame: number): number {
  return (addressHigh[frame] & 0xffff) * HALF + addressLow[frame] - (flags[frame] & FrameFlag.RETURN_ADDRESS ? 1 : 0);
}

class FramePlacer {
  private readonly lives: Life[][];
  private readonly locator: Locator;
  private readonly editor: StackEditor;
  private readonly spaces: AddressSpace[];
  private readonly spacesByMappings = new Map<Mapping[] | null, Map<string, number>>();
  /** 1 for each process whose own maps hold for the whole trace. */
  private readonly isSteady: Uint8Array;
  private readonly currentPeriods: (Period | undefined)[] = [];
  /** (process, life, changes so far). */
  private readonly periods = new TripleInterner();
  /** (recorded stack, period) and (recorded frame, period), and what each became. */
  private readonly seenStacks = new TripleInterner();
  private readonly placedStacks: number[] = [];
  private readonly seenFrames = new TripleInterner();
  private readonly placedFrames: number[] = [];
  /** (recorded frame, address space). A frame keeps its index for the first of its spaces, so none is left unused. */
  private readonly variants = new TripleInterner();
  private readonly frameOfVariant: number[] = [];
  private readonly isTaken: Uint8Array;

  constructor(
    private readonly profile: Profile,
    evidence: Evidence,
  ) {
    const { frames } = profile;
    const addresses = new Float64Array(frames.length);
    let count = 0;
    for (let frame = 0; frame < frames.length; frame++) {
      if (frames.addressSpace[frame] !== NONE) addresses[count++] = addressOf(frames, frame);
    }
    this.lives = replayCalls(profile, addresses.subarray(0, count).sort());
    this.locator = new Locator(profile, evidence, this.lives);
    this.editor = new StackEditor({ ...profile, frames: { ...frames, addressSpace: frames.addressSpace.slice() } });
    this.spaces = [...profile.addressSpaces];
    this.isTaken = new Uint8Array(frames.length);
    this.isSteady = Uint8Array.from(this.lives, ([life, next]) => {
      const isUnchanged = !next && !life.ending && life.memory.changeTimes.length === 0;
      return Number(isUnchanged && this.locator.lastGapNs(life) === -Infinity);
    });
  }

  run(): Profile {
    const { profile } = this;
    if (!this.isSteady.includes(0)) return profile;
    const events = profile.events.map((event) => {
      return { ...event, samples: { ...event.samples, stack: this.placeAll(event.samples) } };
    });
    const tables = { ...profile.tables };
    if (tables.scheduler) {
      const { length, columns, texts } = tables.scheduler;
      tables.scheduler = { length, texts, columns: { ...columns, stack: this.placeAll(columns) } };
    }
    return { ...profile, ...this.editor.finish(), events, tables, addressSpaces: this.spaces };
  }

  private placeAll({ stack, thread, timeNs }: Pick<SampleTable, 'stack' | 'thread' | 'timeNs'>): Int32Array {
    const processOf = Int32Array.from(this.profile.threads, ({ process }) => process);
    let placed = stack;
    for (let row = 0; row < stack.length; row++) {
      if (stack[row] === NONE || this.isSteady[processOf[thread[row]]] === 1) continue;
      const time = timeNs ? timeNs[row] : 0;
      const period = this.periodAt(processOf[thread[row]], time);
      const seen = this.seenStacks.intern(stack[row], period.id, 0);
      if (seen === this.placedStacks.length) this.placedStacks.push(this.placeStack(stack[row], period, time));
      if (this.placedStacks[seen] === stack[row]) continue;
      if (placed === stack) placed = stack.slice();
      placed[row] = this.placedStacks[seen];
    }
    return placed;
  }

  private periodAt(process: number, timeNs: number): Period {
    const current = this.currentPeriods[process];
    if (current && timeNs >= current.fromNs && timeNs < current.untilNs) return current;
    const lives = this.lives[process];
    const lifeIndex = firstNotBefore(lives.length, (at) => lives[at].sinceNs <= timeNs) - 1;
    const life = lives[lifeIndex];
    const { changeTimes } = life.memory;
    const change = lastAtOrBelow(changeTimes, timeNs);
    const wholeFromNs = this.locator.lastGapNs(life) + 1;
    const isWhole = timeNs >= wholeFromNs;
    return (this.currentPeriods[process] = {
      id: this.periods.intern(process, lifeIndex, change * 2 + Number(isWhole)),
      life,
      fromNs: Math.max(life.sinceNs, changeTimes[change] ?? -Infinity, isWhole ? wholeFromNs : -Infinity),
      untilNs: Math.min(
        lives[lifeIndex + 1]?.sinceNs ?? Infinity,
        changeTimes[change + 1] ?? Infinity,
        isWhole ? Infinity : wholeFromNs,
      ),
    });
  }

  private placeStack(leaf: number, period: Period, timeNs: number): number {
    const { stacks } = this.profile;
    const chain: number[] = [];
    for (let stack = leaf; stack !== NONE; stack = stacks.parent[stack]) chain.push(stack);
    return chain.reduceRight((parent: number, stack) => {
      const frame = this.placeFrame(stacks.frame[stack], period, timeNs);
      return frame === stacks.frame[stack] && parent === stacks.parent[stack]
        ? stack
        : this.editor.stack(parent, frame);
    }, NONE);
  }

  private placeFrame(frame: number, { id, life }: Period, timeNs: number): number {
    const { frames } = this.profile;
    const recordedSpace = frames.addressSpace[frame];
    if (recordedSpace === NONE) return frame;
    const seen = this.seenFrames.intern(frame, id, 0);
    if (seen < this.placedFrames.length) return this.placedFrames[seen];

    const space = this.spaceFor(this.locator.locate(life, addressOf(frames, frame), timeNs), recordedSpace);
    const variant = this.variants.intern(frame, space, 0);
    if (variant === this.frameOfVariant.length) {
      const placed = this.isTaken[frame] ? this.editor.copyFrame(frame) : frame;
      this.isTaken[frame] = 1;
      this.editor.frames.addressSpace[placed] = space;
      this.frameOfVariant.push(placed);
    }
    return (this.placedFrames[seen] = this.frameOfVariant[variant]);
  }

  /** Children get spaces of their own, which share their parent's lists of mappings. */
  private spaceFor(location: Location, recordedSpace: number): number {
    const { mappings, doubt, past, basis } = location;
    if (!mappings && !doubt && !past) return recordedSpace;
    const known = this.spacesByMappings.get(mappings) ?? new Map<string, number>();
    this.spacesByMappings.set(mappings, known);
    const key = `${recordedSpace} ${doubt} ${past} ${basis?.calls}`;
    if (!known.has(key))
      known.set(key, this.spaces.push({ ...location, process: this.spaces[recordedSpace].process }) - 1);
    return known.get(key)!;
  }
}
