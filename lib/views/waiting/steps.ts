// A step is what like threads do at one place in a chain: they wait in a call on something, or they run, or they queue.
import { TripleInterner } from '@/lib/base/triple-interner';
import type { NameMarks } from '@/lib/profile/marks';
import { NONE } from '@/lib/profile/profile';
import { nameOfResource } from '@/lib/profile/report';
import { syscallNamer } from '@/lib/profile/syscall-names';
import type { IndexedReport } from '@/lib/query/indexed-report';
import type { Step } from './describe';
import { detailOf, Ending, endingsOf, type Endings } from './endings';
import { START, type Piece } from './follow';
import { likeThreadsOf, type LikeThreads, type ThreadKinds } from './like-threads';
import { Need } from './needs';
import { socketSidesOf } from './sockets';

/** In place of a system call's number, for the steps that are no wait. */
const Doing = { RUNNING: -2, QUEUED: -3, UNKNOWN: -4 } as const;
const DOINGS = 3;
const DOING_NAMES: Record<number, Step['doing']> = {
  [Doing.RUNNING]: 'running',
  [Doing.QUEUED]: 'queued',
  [Doing.UNKNOWN]: 'unknown',
};
const LOCKING_CALL = /^(futex|flock|fcntl|sem(timed)?op)/;

/** Numbers the steps of a walk. Sockets of one service, and locks of one name, are one place. */
export class Steps {
  private readonly steps = new TripleInterner();
  private readonly threads: ThreadKinds;
  private readonly endings: Endings;
  private readonly nameOfCall: (syscall: number) => string;
  private readonly places: (NameMarks & { name: string })[] = [];
  private readonly placeOfName = new Map<string, number>();
  /** By resource, after an entry for NONE. */
  private readonly placeOfResource: (number | undefined)[];
  /** By like threads and what they do. It spares half of all steps a look-up by hash. */
  private readonly stepOfDoing: Int32Array;
  /** By step: whether any of its waits held its thread up. */
  private readonly blocks: boolean[] = [];

  constructor(private readonly report: IndexedReport) {
    this.threads = likeThreadsOf(report);
    this.stepOfDoing = new Int32Array(this.threads.groups.length * DOINGS).fill(NONE);
    this.endings = endingsOf(report);
    this.placeOfResource = Array.from({ length: report.profile.resources.length + 1 }, (_, at) =>
      at === 0 ? NONE : undefined,
    );
    this.nameOfCall = syscallNamer(report.profile.host.architecture);
  }

  ofWait({ thread, wait }: Piece): number {
    const { syscall, resource, need } = this.endings;
    const place = this.placeOfResource[resource[wait] - NONE] ?? this.addPlace(resource[wait]);
    const step = this.steps.intern(this.threads.ofThread[thread], syscall[wait], place);
    if (need[wait] === Need.BLOCKED) this.blocks[step] = true;
    return step;
  }

  /** For a piece that is no wait. */
  ofEnding({ thread }: Piece, ending: number): number {
    const doing = ending === Ending.CPU ? Doing.RUNNING : ending === Ending.RUN_QUEUE ? Doing.QUEUED : Doing.UNKNOWN;
    const group = this.threads.ofThread[thread];
    const slot = group * DOINGS + Doing.RUNNING - doing;
    if (this.stepOfDoing[slot] === NONE) this.stepOfDoing[slot] = this.steps.intern(group, doing, NONE);
    return this.stepOfDoing[slot];
  }

  groupOf(step: number): number {
    return this.steps.first[step];
  }

  threadsOf(step: number): LikeThreads {
    return this.threads.groups[this.groupOf(step)];
  }

  describe(step: number): Step {
    const { name, process, threads } = this.threadsOf(step);
    const number = this.steps.second[step];
    const syscall = number < 0 ? null : this.nameOfCall(number);
    return {
      thread: name,
      process,
      threads: threads.length,
      doing: DOING_NAMES[number] ?? 'waiting',
      syscall,
      on: this.places[this.steps.third[step]] ?? null,
      isLock: this.blocks[step] === true && LOCKING_CALL.test(syscall ?? ''),
    };
  }

  private addPlace(index: number): number {
    const resource = this.report.profile.resources[index];
    const isService = resource.kind === 'socket' && socketSidesOf(this.report)[index] === 'server';
    const named = isService ? { name: resource.local! } : nameOfResource(this.report, index);
    const key = `${named.unverified} ${named.name}`;
    if (!this.placeOfName.has(key)) this.placeOfName.set(key, this.places.push(named) - 1);
    // A descriptor's number names nothing.
    const place = resource.kind === 'unnamed' ? NONE : this.placeOfName.get(key)!;
    return (this.placeOfResource[index - NONE] = place);
  }
}

/** Numbers the ways through steps. One that comes back to a step, as behind a queue for a lock, goes on from there. */
export class Paths {
  private readonly parents = [NONE];
  private readonly lastSteps = [NONE];
  private readonly moves = new TripleInterner();
  private readonly pathOfMove: number[] = [];

  through(path: number, step: number): number {
    const move = this.moves.intern(path, step, 0);
    if (move === this.pathOfMove.length) {
      let earlier = path;
      while (earlier !== START && this.lastSteps[earlier] !== step) earlier = this.parents[earlier];
      if (earlier === START) this.lastSteps.push(step);
      this.pathOfMove.push(earlier === START ? this.parents.push(path) - 1 : earlier);
    }
    return this.pathOfMove[move];
  }

  /** The same paths through coarser steps. */
  merged(coarserStep: (step: number) => number): { paths: Paths; pathOfOld: number[] } {
    const paths = new Paths();
    const pathOfOld = [START];
    for (let old = START + 1; old < this.parents.length; old++) {
      pathOfOld.push(paths.through(pathOfOld[this.parents[old]], coarserStep(this.lastSteps[old])));
    }
    return { paths, pathOfOld };
  }

  lastStepOf(path: number): number {
    return this.lastSteps[path];
  }

  /** From the chosen threads on. */
  stepsOf(path: number): number[] {
    const steps: number[] = [];
    for (let at = path; at !== START; at = this.parents[at]) steps.push(this.lastSteps[at]);
    return steps.reverse();
  }
}

/** Gives sockets with one peer one number, so that they add up. Any other source stays as it is. */
export class Sources {
  private readonly firstOfPeer = new Map<string | null, number>();
  private readonly ofSocket = new Map<number, number>();

  constructor(private readonly report: IndexedReport) {}

  merged(ending: number, source: number): number {
    if (ending !== Ending.NETWORK) return source;
    if (!this.ofSocket.has(source)) {
      const peer = detailOf(this.report, ending, source);
      if (!this.firstOfPeer.has(peer)) this.firstOfPeer.set(peer, source);
      this.ofSocket.set(source, this.firstOfPeer.get(peer)!);
    }
    return this.ofSocket.get(source)!;
  }
}
