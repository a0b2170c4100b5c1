import { firstNotBefore, lastAtOrBelow } from './sorted';

/** A run of addresses, with what is there and what was there before. */
interface Span<T> {
  start: number;
  end: number;
  latest: Layer<T>;
}

interface Layer<T> {
  value: T;
  since: number;
  /** How many additions came before it. */
  serial: number;
  earlier: Layer<T> | null;
  /** How many lie under it, and one of those to skip to. A JIT can put thousands of things at one address in turn. */
  depth: number;
  farEarlier: Layer<T> | null;
}

/** Two skips of one length in a row are followed by one over both, so that any layer is reached in logarithmic time. */
function layerOver<T>(earlier: Layer<T>, { value, since, serial }: Layer<T>): Layer<T> {
  const far = earlier.farEarlier;
  const areAlike = far?.farEarlier && earlier.depth - far.depth === far.depth - far.farEarlier.depth;
  return { value, since, serial, earlier, depth: earlier.depth + 1, farEarlier: areAlike ? far.farEarlier : earlier };
}

function isLater<T>(layer: Layer<T> | null, time: number, additions: number): boolean {
  return layer !== null && (layer.since > time || layer.serial >= additions);
}

/** What was mapped at each address at each time. Additions must come in time order. */
export class MemoryHistory<T> {
  /** Sorted and not overlapping. */
  private spans: Span<T>[] = [];
  /** When each addition came. */
  private readonly times: number[] = [];
  /** What lies under its own spans: the first `additions` of another history. */
  private inherited: { history: MemoryHistory<T>; additions: number } | null = null;

  get isEmpty(): boolean {
    return this.spans.length === 0 && !this.inherited;
  }

  /** A history that starts as this one and then goes its own way. Nothing is copied. */
  fork(): MemoryHistory<T> {
    const child = new MemoryHistory<T>();
    const additions = this.times.length;
    child.inherited = additions > 0 ? { history: this, additions } : this.inherited;
    return child;
  }

  add(start: number, end: number, value: T, since: number): void {
    if (!(start < end)) return;
    const serial = this.times.push(since) - 1;
    const { spans } = this;
    const first = this.firstEndingAfter(start);
    const pieces: Span<T>[] = [];
    const fresh = { value, since, serial, earlier: null, depth: 0, farEarlier: null };
    let next = first;
    let covered = start;
    for (; next < spans.length && spans[next].start < end; next++) {
      const old = spans[next];
      if (old.start < start) pieces.push({ ...old, end: start });
      if (old.start > covered) pieces.push({ start: covered, end: old.start, latest: fresh });
      covered = Math.min(old.end, end);
      const latest = old.latest.value === value ? old.latest : layerOver(old.latest, fresh);
      pieces.push({ start: Math.max(old.start, start), end: covered, latest });
      if (old.end > end) pieces.push({ ...old, start: end });
    }
    if (covered < end) pieces.push({ start: covered, end, latest: fresh });
    // Too many pieces would overflow the arguments of splice.
    if (pieces.length < 1000) spans.splice(first, next - first, ...pieces);
    else this.spans = spans.slice(0, first).concat(pieces, spans.slice(next));
  }

  find(address: number, time: number): T | undefined {
    let found = this.findOwn(address, time, this.times.length);
    for (let under = this.inherited; under && found === undefined; under = under.history.inherited) {
      found = under.history.findOwn(address, time, under.additions);
    }
    return found;
  }

  /** How many additions had come since the fork. Between two times with the same count, nothing changed. */
  additionsBy(time: number): number {
    const { times } = this;
    return times.length === 0 || times[times.length - 1] <= time ? times.length : lastAtOrBelow(times, time) + 1;
  }

  private findOwn(address: number, time: number, additions: number): T | undefined {
    const span = this.spans[this.firstEndingAfter(address)];
    if (!span || span.start > address) return undefined;
    let layer: Layer<T> | null = span.latest;
    while (isLater(layer, time, additions)) {
      layer = isLater(layer!.farEarlier, time, additions) ? layer!.farEarlier : layer!.earlier;
    }
    return layer?.value;
  }

  /** Whether anything was added in this range since the fork. */
  overlaps(start: number, end: number): boolean {
    return this.spans[this.firstEndingAfter(start)]?.start < end;
  }

  /** The last thing added at each address since the fork, in address order. One that was split comes once for each piece. */
  latest(): T[] {
    return this.spans.map((span) => span.latest.value);
  }

  private firstEndingAfter(address: number): number {
    return firstNotBefore(this.spans.length, (at) => this.spans[at].end <= address);
  }
}
