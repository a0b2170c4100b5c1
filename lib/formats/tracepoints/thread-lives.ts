import { TripleInterner } from '@/lib/base/triple-interner';
import { lastAtOrBelow } from '@/lib/base/sorted';
import { NONE } from '@/lib/profile/profile';

/** A thread that the source knows only from tracepoints that mention it. */
export interface MentionedThread {
  tid: number;
  /** Its last name in the records; empty if they give none. */
  name: string;
  /** A time in its life. */
  timeNs: number;
  /** No other thread had the id after it, so a list of processes from after the trace can be about it. */
  isLast: boolean;
}

interface Sighting<Value> {
  value: Value;
  lastNs: number;
}

/** All that had one id. */
interface Holders {
  names: Sighting<string>[];
  threads: Sighting<number>[];
  births: number[];
  exits: number[];
  /** When each life but the first began, and the thread of each. Made on first use. */
  lives?: { starts: number[]; threads: number[] };
}

/** A thread can block once more after the switch that first shows it as dead. */
const DYING_NS = 1e9;
/** Records come in batches by CPU, so a few values can alternate. */
const RECENT_SIGHTINGS = 4;

function sight<Value>(sightings: Sighting<Value>[], value: Value, timeNs: number): void {
  for (let at = sightings.length - 1; at >= 0 && at >= sightings.length - RECENT_SIGHTINGS; at--) {
    if (sightings[at].value !== value) continue;
    if (timeNs > sightings[at].lastNs) sightings[at].lastNs = timeNs;
    return;
  }
  sightings.push({ value, lastNs: timeNs });
}

/**
 * Tracepoints name a thread only by the kernel's id for it, which is reused. So events hold a number for the id at
 * first, and get their thread when all births are known. A thread is one across an exec, and is known by what it ran
 * last: else the `execve` would never return.
 */
export class ThreadLives {
  private readonly tids = new TripleInterner();
  private readonly holders: Holders[] = [];
  private hasBirths = false;

  /** The number that stands for this id in the methods below. */
  idOf(tid: number): number {
    const id = this.tids.intern(tid, 0, 0);
    if (id === this.holders.length) this.holders.push({ names: [], threads: [], births: [], exits: [] });
    return id;
  }

  noteName(id: number, name: string, timeNs: number): void {
    sight(this.holders[id].names, name, timeNs);
  }

  /** `thread` is an index into the profile's threads. */
  noteThread(id: number, thread: number, timeNs: number): void {
    sight(this.holders[id].threads, thread, timeNs);
  }

  noteBirth(id: number, timeNs: number): void {
    this.hasBirths = true;
    this.holders[id].births.push(timeNs);
  }

  noteExit(id: number, timeNs: number): void {
    this.holders[id].exits.push(timeNs);
  }

  /** Once all is noted. `addThread` returns an index into the profile's threads. */
  threadAt(id: number, timeNs: number, addThread: (thread: MentionedThread) => number): number {
    if (id === NONE) return NONE;
    const holders = this.holders[id];
    const { starts, threads } = (holders.lives ??= this.livesOf(holders));
    const life = starts.length === 0 ? 0 : lastAtOrBelow(starts, timeNs) + 1;
    if (threads[life] !== NONE) return threads[life];

    const tid = this.tids.first[id];
    const [fromNs, toNs] = [starts[life - 1] ?? -Infinity, starts[life] ?? Infinity];
    // A value that two lives in a row have is sighted only in the later one.
    const name = holders.names.findLast(({ lastNs }) => lastNs >= fromNs && lastNs < toNs);
    const later = holders.names.find(({ lastNs }) => lastNs >= toNs);
    const isLast = life === starts.length || (!later && !this.hasBirths);
    return (threads[life] = addThread({
      tid,
      // Every CPU's idle task has id 0, each under a name of its own.
      name: tid === 0 ? 'swapper' : ((name ?? later)?.value ?? ''),
      timeNs,
      isLast: isLast && holders.exits.every((exitNs) => exitNs < fromNs),
    }));
  }

  private livesOf({ names, threads: sighted, births, exits }: Holders): NonNullable<Holders['lives']> {
    const starts = (this.hasBirths ? births : exits.map((exitNs) => exitNs + DYING_NS)).sort((a, b) => a - b);
    const threads = new Array<number>(starts.length + 1).fill(NONE);
    for (const sightings of [names, sighted]) sightings.sort((a, b) => a.lastNs - b.lastNs);
    for (const { value, lastNs } of sighted) threads[lastAtOrBelow(starts, lastNs) + 1] = value;
    return { starts, threads };
  }
}
