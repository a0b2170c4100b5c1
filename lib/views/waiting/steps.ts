// A step is what like threads do at one place in a chain: they wait in a call on something, or they run, or they queue.
import { TripleInterner } from '@/lib/base/triple-interner';
import type { NameMarks } from '@/lib/profile/marks';
import { NONE } from '@/lib/profile/profile';
import { nameOfResource } from '@/lib/profile/report';
import { syscallNamer } from '@/lib/profile/syscall-names';
import type { IndexedReport } from '@/lib/query/indexed-report';
import type { Step } from './describe';
import { detailOf, Ending, endingsOf, type Endings } from './endings';
import type { Piece } from './follow';
import { likeThreadsOf, type LikeThreads, type ThreadKinds } from './like-threads';
import { Need } from './needs';
import { findOwnFutexes } from './own-futexes';
import { socketSidesOf } from './sockets';

/** In place of a system call's number, for the steps that are no wait. */
const Doing = { RUNNING: -2, QUEUED: -3, UNKNOWN: -4, FURTHER: -5 } as const;
const DOINGS = 3;
const DOING_NAMES: Record<number, Step['doing']> = {
  [Doing.RUNNING]: 'running',
  [Doing.QUEUED]: 'queued',
  [Doing.UNKNOWN]: 'unknown',
  [Doing.FURTHER]: 'further',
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

  /** What stands for a wait and those behind it. */
  furtherFrom(step: number): number {
    return this.steps.intern(this.groupOf(step), Doing.FURTHER, NONE);
  }

  get count(): number {
    return this.steps.count;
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
    // A descriptor's number names nothing, and nor does the address on which a thread always sleeps.
    const isOwnFutex = resource.kind === 'lock' && this.report.remember(findOwnFutexes).has(index);
    if (resource.kind === 'unnamed' || isOwnFutex) return (this.placeOfResource[index - NONE] = NONE);
    const isService = resource.kind === 'socket' && socketSidesOf(this.report)[index] === 'server';
    const named = isService ? { name: resource.local! } : nameOfResource(this.report, index);
    const key = `${named.unverified} ${named.name}`;
    if (!this.placeOfName.has(key)) this.placeOfName.set(key, this.places.push(named) - 1);
    return (this.placeOfResource[index - NONE] = this.placeOfName.get(key)!);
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
