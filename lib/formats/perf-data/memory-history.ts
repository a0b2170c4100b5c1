import { firstNotBefore } from '@/lib/base/sorted';
/** A run of addresses, with what is there and what was there before. Never changed, so forks can share it. */
interface Span<T> {
  start: number;
  end: number;
  latest: Layer<T>;
}

interface Layer<T> {
  value: T;
  since: number;
  earlier: Layer<T> | null;
}

/** What was mapped at each address at each time. Additions must come in time order. */
export class MemoryHistory<T> {
  /** Sorted and not overlapping. */
  private spans: Span<T>[] = [];
  private shared = false;

  get isEmpty(): boolean {
    return this.spans.length === 0;
  }

  /** A history that starts as this one and then goes its own way. */
  fork(): MemoryHistory<T> {
    const child = new MemoryHistory<T>();
    child.spans = this.spans;
    child.shared = this.shared = true;
    return child;
  }

  add(start: number, end: number, value: T, since: number): void {
    if (!(start < end)) return;
    if (this.shared) this.spans = this.spans.slice();
    this.shared = false;
    const { spans } = this;
    const first = this.firstEndingAfter(start);
    const pieces: Span<T>[] = [];
    const fresh = { value, since, earlier: null };
    let next = first;
    let covered = start;
    for (; next < spans.length && spans[next].start < end; next++) {
      const old = spans[next];
      if (old.start < start) pieces.push({ ...old, end: start });
      if (old.start > covered) pieces.push({ start: covered, end: old.start, latest: fresh });
      covered = Math.min(old.end, end);
      const latest = old.latest.value === value ? old.latest : { value, since, earlier: old.latest };
      pieces.push({ start: Math.max(old.start, start), end: covered, latest });
      if (old.end > end) pieces.push({ ...old, start: end });
    }
    if (covered < end) pieces.push({ start: covered, end, latest: fresh });
    // Too many pieces would overflow the arguments of splice.
    if (pieces.length < 1000) spans.splice(first, next - first, ...pieces);
    else this.spans = spans.slice(0, first).concat(pieces, spans.slice(next));
  }

  find(address: number, time: number): T | undefined {
    const span = this.spans[this.firstEndingAfter(address)];
    if (!span || span.start > address) return undefined;
    let layer: Layer<T> | null = span.latest;
    while (layer && layer.since > time) layer = layer.earlier;
    return layer?.value;
  }

  /** Whether anything was ever added in this range. */
  overlaps(start: number, end: number): boolean {
    return this.spans[this.firstEndingAfter(start)]?.start < end;
  }

  /** The last thing added at each address, in address order. One that was split comes once for each piece. */
  latest(): T[] {
    return this.spans.map((span) => span.latest.value);
  }

  private firstEndingAfter(address: number): number {
    return firstNotBefore(this.spans.length, (at) => this.spans[at].end <= address);
  }
}
