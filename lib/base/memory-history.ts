import { firstNotBefore, lastAtOrBelow } from './sorted';

interface Span<T> {
  start: number;
  end: number;
  value: T;
}

/** Sorted and not overlapping. A block has at least one. */
type Spans<T> = Span<T>[];

function firstEndingAfter<T>(spans: Spans<T>, address: number): Span<T> | undefined {
  // Most blocks lie wholly to one side.
  if (spans[0].end > address) return spans[0];
  if (spans[spans.length - 1].end <= address) return undefined;
  return spans[firstNotBefore(spans.length, (at) => spans[at].end <= address)];
}

function spanHolding<T>(spans: Spans<T>, address: number): Span<T> | undefined {
  const span = firstEndingAfter(spans, address);
  return span && span.start <= address ? span : undefined;
}

/** All of `upper`, and what shows of `lower` between its spans. */
function overlaid<T>(lower: Spans<T>, upper: Spans<T>): Spans<T> {
  if (upper.length === 0 || lower[lower.length - 1].end <= upper[0].start) return lower.concat(upper);
  const spans: Spans<T> = [];
  let next = 0;
  let coveredTo = -Infinity;
  const showLowerUpTo = (limit: number): void => {
    for (; next < lower.length && lower[next].start < limit; next++) {
      const span = lower[next];
      const [start, end] = [Math.max(span.start, coveredTo), Math.min(span.end, limit)];
      if (start < end) spans.push(start === span.start && end === span.end ? span : { start, end, value: span.value });
      // The rest of it may show in a later gap.
      if (span.end > limit) return;
    }
  };
  for (const span of upper) {
    showLowerUpTo(span.start);
    spans.push(span);
    coveredTo = span.end;
  }
  showLowerUpTo(Infinity);
  return spans;
}

/** The largest power of two that divides `count`. */
const blockLength = (count: number): number => count & -count;

/** What a history inherits from its nearest ancestors, merged. */
interface Ancestry<T> {
  spans: Spans<T>;
  /** When the last of their additions came. */
  since: number;
  oldest: MemoryHistory<T>;
}

/** Fewer ancestors are asked one by one, so that a process's many children copy nothing of it. */
const FEWEST_MERGED_ANCESTORS = 32;

/**
 * What was mapped at each address at each time. Additions must come in time order.
 *
 * A runtime can map thousands of things over one another, as when its code area grows by a page at a time. So additions
 * are merged in blocks, as in a Fenwick tree: the first 13 are covered by the blocks of 13, of 9 to 12, and of 1 to 8.
 * The generations of a long line of forks are merged in the same way.
 */
export class MemoryHistory<T> {
  /** At `count - 1`: what the last `blockLength(count)` of the first `count` additions leave. */
  private readonly blocks: Spans<T>[] = [];
  /** When each addition came. */
  private readonly times: number[] = [];
  /** What lies under its own spans: the first `additions` of another history. */
  private inherited: { history: MemoryHistory<T>; additions: number } | null = null;
  /** How many histories lie under it. */
  private generation = 0;
  private ancestry: Ancestry<T> | undefined;

  get isEmpty(): boolean {
    return this.times.length === 0 && !this.inherited;
  }

  /** A history that starts as this one and then goes its own way. Nothing is copied. */
  fork(): MemoryHistory<T> {
    const child = new MemoryHistory<T>();
    const additions = this.times.length;
    child.inherited = additions > 0 ? { history: this, additions } : this.inherited;
    child.generation = additions > 0 ? this.generation + 1 : this.generation;
    return child;
  }

  add(start: number, end: number, value: T, since: number): void {
    if (!(start < end)) return;
    const count = this.times.push(since);
    this.blocks.push(this.laidOver([{ start, end, value }], count - blockLength(count), count - 1));
  }

  find(address: number, time: number): T | undefined {
    let span = this.spanAt(address, this.additionsBy(time));
    for (let under = this.inherited; under && !span;) {
      const { history, additions } = under;
      span = history.spanAt(address, Math.min(additions, history.additionsBy(time)));
      under = history.inherited;
      for (let merged = history.merged(); merged && merged.since <= time && !span; merged = merged.oldest.merged()) {
        span = spanHolding(merged.spans, address);
        under = merged.oldest.inherited;
      }
    }
    return span?.value;
  }

  /** How many additions had come since the fork. Between two times with the same count, nothing changed. */
  additionsBy(time: number): number {
    const { times } = this;
    return times.length === 0 || times[times.length - 1] <= time ? times.length : lastAtOrBelow(times, time) + 1;
  }

  /** Whether anything was added in this range since the fork. */
  overlaps(start: number, end: number): boolean {
    for (let count = this.times.length; count > 0; count -= blockLength(count)) {
      const span = firstEndingAfter(this.blocks[count - 1], start);
      if (span && span.start < end) return true;
    }
    return false;
  }

  /** The last thing added at each address since the fork, in address order. One that was split comes once for each piece. */
  latest(): T[] {
    return this.laidOver([], 0, this.times.length).map(({ value }) => value);
  }

  private spanAt(address: number, additions: number): Span<T> | undefined {
    for (let count = additions; count > 0; count -= blockLength(count)) {
      const span = spanHolding(this.blocks[count - 1], address);
      if (span) return span;
    }
    return undefined;
  }

  /** Of its nearest `blockLength(generation)` ancestors, unless those are few. */
  private merged(): Ancestry<T> | undefined {
    const count = blockLength(this.generation);
    if (count < FEWEST_MERGED_ANCESTORS || this.ancestry) return this.ancestry;
    let { spans, since, oldest } = this.fromParent();
    while (oldest.generation > this.generation - count) {
      const older = oldest.merged() ?? oldest.fromParent();
      [spans, since, oldest] = [overlaid(older.spans, spans), Math.max(since, older.since), older.oldest];
    }
    return (this.ancestry = { spans, since, oldest });
  }

  private fromParent(): Ancestry<T> {
    const { history, additions } = this.inherited!;
    return { spans: history.laidOver([], 0, additions), since: history.times[additions - 1], oldest: history };
  }

  /** `spans`, over the additions after the first `from` and up to the first `to`. A block must end at `from`. */
  private laidOver(spans: Spans<T>, from: number, to: number): Spans<T> {
    for (let count = to; count > from; count -= blockLength(count)) spans = overlaid(this.blocks[count - 1], spans);
    return spans;
  }
}
